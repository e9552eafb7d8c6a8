# frozen_string_literal: true

module Larder
  # Warnings of failures that callers do not see. No key is logged, as one may be a secret.
  module Log
    INTERVAL = 60

    @logged_at = {}

    class << self
      # Logs at most one error of a class a minute, and tells whether this was it. The class is
      # what counts, since the text may differ for every value.
      def failure(outcome, error)
        now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
        return false if now - @logged_at.fetch(error.class, -INTERVAL) < INTERVAL

        @logged_at[error.class] = now
        write("#{outcome}: #{error.class}: #{error.message[0, 1000].inspect} (logged once a minute)")
        true
      end

      def unreadable(error)
        failure("a value no longer decodes, and counts as a miss", error)
      end

      # Kernel#warn would say nothing under `ruby -W0`.
      def to_stderr(message)
        $stderr.write("larder: #{message}\n")
      end

      private

      def write(message)
        logger = ::ActiveSupport::Cache::Store.logger if defined?(::ActiveSupport::Cache::Store)
        logger ||= ::Rails.logger if defined?(::Rails.logger)
        logger ? logger.error("larder: #{message}") : to_stderr(message)
      end
    end
  end
end
