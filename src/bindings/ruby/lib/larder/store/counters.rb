# frozen_string_literal: true

module Larder
  module Store
    # Counting, which is atomic across workers. A missing key counts as 0, and only then does
    # +expires_in+ apply. A failure gives nil.
    module Counters
      # Every throttled request comes here, so the usual call is not split up.
      # rubocop:disable Metrics/AbcSize, Metrics/CyclomaticComplexity, Metrics/PerceivedComplexity
      def increment(name, amount = 1, options = nil)
        seconds = options ? lifetime_alone(options) : @options[:expires_in]&.to_f
        return count(:increment, name, amount, options) if
          (options && !seconds) || amount.is_a?(Hash) || logger ||
          ActiveSupport::Notifications.notifier.listening?("cache_increment.active_support")

        name = normalize_key(name) if @options[:namespace] || !Native.short_text?(name, @longest_key)
        @items.count(:increment, name, amount, seconds) { |found| sum_with(found, amount, @options) }
      end
      # rubocop:enable Metrics/AbcSize, Metrics/CyclomaticComplexity, Metrics/PerceivedComplexity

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
        instrument(operation, key, amount: amount) do
          @items.count(operation, key, delta, options[:expires_in]&.to_f) { |found| sum_with(found, delta, options) }
        end
      end

      # For an item that is no plain integer: :absent, nil if it is no number, or the sum and its item.
      def sum_with(found, delta, options)
        entry = live_entry(found, options[:version]&.to_param, {}) or return :absent
        return unless entry.value.is_a?(Numeric)

        sum = ActiveSupport::Cache::Entry.new(entry.value + delta, version: entry.version)
        sum.expires_at = entry.expires_at
        [sum.value, item_for(sum, options.except(:raw))]
      end
    end
  end
end
