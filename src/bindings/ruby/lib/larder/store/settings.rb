# frozen_string_literal: true

module Larder
  # The parts of ActiveSupport::Cache::LarderStore.
  module Store
    # A store's name and options, checked at start-up, and sorted into Rails' and the cache's.
    class Settings
      RAILS_OPTIONS = (ActiveSupport::Cache::UNIVERSAL_OPTIONS | %i[raw skip_nil version]).freeze
      NUMBERS = %i[expires_in expire_in expired_in race_condition_ttl compress_threshold].freeze

      LOG_AND_REPORT = lambda do |method:, returning:, exception:|
        logged = Log.failure("#{method} failed, and returned #{returning.inspect}", exception)
        reporter = ActiveSupport.try(:error_reporter) if logged
        reporter&.report(exception, handled: true, severity: :warning)
      end

      attr_reader :name, :error_handler, :for_rails

      def initialize(name, options)
        raise InvalidError, 'the store needs a name: config.cache_store = :larder_store, "pages"' unless name

        @name = Options.cache_name(name)
        options = Options.by_name(options, [*Options::SHARED, :error_handler, *RAILS_OPTIONS])
        @for_rails = options.slice(*RAILS_OPTIONS)
        # Created by the first write, so that a command that only boots Rails leaves nothing behind.
        @for_cache = options.slice(*Options::SHARED).merge(create: :on_write)
        @error_handler = options.fetch(:error_handler, LOG_AND_REPORT)
        check_values
      end

      def custom_coder?
        %i[coder serializer compressor].any? { |option| for_rails.key?(option) }
      end

      def open_cache = Cache.new(name, **@for_cache)

      def open_handle = Handles.attach(name, Options.parse(@for_cache))

      # Only a warning, since an image is often built with the settings of a larger machine.
      def warn_unless_it_fits
        file = Options.file_of(name)
        size = Options.parse(@for_cache).fetch(:size, Native::SIZE_DEFAULT)
        return if File.exist?(file) || (free = Native.free_space(File.dirname(file))) >= size

        Log.to_stderr("cannot create #{file}: it needs #{size >> 20}M, and #{free >> 20}M is free; lower size, " \
                      "or enlarge that file system (in Docker, with --shm-size)")
      rescue SystemCallError => e
        Log.to_stderr("cannot create #{file}: #{e.message}; make that folder, or choose another name")
      end

      private

      def check_values
        for_rails.slice(*NUMBERS).compact.each do |option, value|
          next if value.is_a?(Numeric) && value >= 0

          unit = option == :compress_threshold ? "bytes" : "seconds"
          raise InvalidError, "#{option}: #{value.inspect} is not valid; give a number of #{unit}"
        end
        return if error_handler.nil? || error_handler.respond_to?(:call)

        raise InvalidError, "error_handler: give a lambda that takes method:, returning: and exception:"
      end
    end
  end
end
