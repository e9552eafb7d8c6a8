# frozen_string_literal: true

module Larder
  module Store
    # Counting, which is atomic across workers. A missing key counts as 0, and only then does
    # +expires_in+ apply. A failure gives nil.
    module Counters
      # Every throttled request comes here, so the usual call is not split up.
      # rubocop:disable Metrics/CyclomaticComplexity, Metrics/PerceivedComplexity
      def increment(name, amount = 1, options = nil)
        seconds = options ? lifetime_alone(options) : @options[:expires_in]&.to_f
        return count(:increment, name, amount, options) if
          (options && !seconds) || amount.is_a?(Hash) || logger ||
          ActiveSupport::Notifications.notifier.listening?("cache_increment.active_support")

        name = normalize_key(name) if @options[:namespace] || !Native.short_text?(name, @longest_key)
        @items.count(:increment, name, amount, seconds)
      end
      # rubocop:enable Metrics/CyclomaticComplexity, Metrics/PerceivedComplexity

      def decrement(name, amount = 1, options = nil)
        count(:decrement, name, amount, options)
      end

      private

      # Options may come in place of the amount.
      def count(operation, name, amount, options)
        return count(operation, name, 1, amount) if amount.is_a?(Hash)

        options = merged_options(options)
        key = normalize_key(name, options)
        delta = operation == :decrement ? -amount : amount
        instrument(operation, key, amount: amount) { @items.count(operation, key, delta, options[:expires_in]&.to_f) }
      end
    end
  end
end
