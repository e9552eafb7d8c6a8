# frozen_string_literal: true

module Larder
  module Store
    # Marshal's bytes for a value, which load as that value. With it, a coder dumps nothing twice.
    class Dumped
      def self._load(bytes) = Marshal.load(bytes)

      def initialize(bytes)
        @bytes = bytes
      end

      def _dump(_depth) = @bytes
    end

    # Rails' way through a call takes many times as long as the cache does, mostly to build an event
    # and an entry. These skip that while nobody subscribes to the event or logs it.
    module Shortcuts
      EVENTS = Hash.new { |events, operation| events[operation] = -"cache_#{operation}.active_support" }

      # These two are not split up, as they are quick enough for each method call to show.
      # rubocop:disable Metrics/AbcSize, Metrics/CyclomaticComplexity, Metrics/PerceivedComplexity
      def read(name, options = nil)
        return super if @has_local_cache || observed?(:read)

        options = options ? merged_options(options) : @options
        item = @items.read(normalize_key(name, options)) or return
        stored, flags, date = item
        return live_entry(item, normalize_version(name, options), options)&.value if
          flags > Native::MARSHAL || options[:raw]
        return if date && date <= Time.now.to_f

        flags == Native::MARSHAL ? load_or_nil(stored) : stored
      end

      def write(name, value, options = nil)
        return super if @has_local_cache || @custom_coder || observed?(:write)

        seconds = options && lifetime_alone(options)
        merged = options && !seconds ? (options = merged_options(options)) : @options
        return super if merged[:raw] || merged[:expires_at] || normalize_version(name, merged)

        flags = Native.flags_for(value)
        stored = flags == Native::MARSHAL ? Marshal.dump(value) : value
        return super(name, flags == Native::MARSHAL ? Dumped.new(stored) : value, options) if
          needs_coder?(stored, merged)

        seconds ||= merged[:expires_in]&.to_f
        store(normalize_key(name, merged), [stored, flags, seconds && (Time.now.to_f + seconds)], seconds, merged)
      end
      # rubocop:enable Metrics/AbcSize, Metrics/CyclomaticComplexity, Metrics/PerceivedComplexity

      private

      # Returns the seconds, if a valid lifetime is all that a call gives. Rails need not then merge
      # its options, which from 7.0 takes longer than the rest of the call.
      def lifetime_alone(given)
        lifetime = given[:expires_in] if given.size == 1
        lifetime = lifetime.value if lifetime.instance_of?(ActiveSupport::Duration)
        lifetime if (lifetime.is_a?(Integer) || lifetime.is_a?(Float)) && lifetime.positive?
      end

      def load_or_nil(stored)
        value = Values.load(stored, Native::MARSHAL)
        value unless Values::UNREADABLE.equal?(value)
      end

      def observed?(operation)
        ActiveSupport::Notifications.notifier.listening?(EVENTS[operation]) || (logger&.debug? && !silence?)
      end

      def instrument(operation, key, options = nil)
        return super if observed?(operation)

        yield({}) if block_given?
      end
    end
  end
end
