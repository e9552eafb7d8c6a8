# frozen_string_literal: true

require "active_support"
require "active_support/cache"
require "active_support/duration"
require "active_support/notifications"
# With it, Marshal finds classes through Rails 6's classic autoloader.
require "active_support/core_ext/marshal" if ActiveSupport::VERSION::MAJOR < 7

require "larder"
require_relative "../../larder/store/counters"
require_relative "../../larder/store/entries"
require_relative "../../larder/store/items"
require_relative "../../larder/store/keys"
require_relative "../../larder/store/settings"
require_relative "../../larder/store/shortcuts"

module ActiveSupport
  module Cache
    # Rails' cache in shared memory, one for all the workers of a machine.
    #
    #   config.cache_store = :larder_store, "pages", { size: "32M" }
    class LarderStore < Store
      include Larder::Store::Counters
      include Larder::Store::Entries
      include Larder::Store::Keys
      include Larder::Store::Shortcuts

      def self.supports_cache_versioning? = true

      # Takes Rails' options, those of Larder::Cache, and +error_handler+ as RedisCacheStore does.
      def initialize(name = nil, options = nil, **keywords)
        @settings = Larder::Store::Settings.new(name, { **options.to_h, **keywords })
        @custom_coder = @settings.custom_coder?
        super(@settings.for_rails)
        @items = Larder::Store::Items.new(@settings)
      end

      # The same cache as a Larder::Cache, for its locks, rate limits and fetch.
      def larder
        @larder ||= @settings.open_cache
      end

      # Takes a Regexp, or a glob as RedisCacheStore does. Scans the whole cache.
      def delete_matched(matcher, options = nil)
        prefix = namespace_key("", merged_options(options))
        instrument(:delete_matched, matcher) { @items.delete_matched(prefix, matcher) }
      end

      # Removes the keys in the namespace or, if there is none, all keys.
      def clear(options = nil)
        @items.clear(namespace_key("", merged_options(options)))
      end

      # Does nothing, as writes reuse the space of expired entries first.
      def cleanup(_options = nil); end

      # The counters and gauges that `larder stat` shows.
      def stats = larder.stats

      # A local cache is no faster than larder, so requests get none, and a store pays for Rails'
      # module only once it is asked for one.
      def with_local_cache(&block)
        extend Strategy::LocalCache
        @has_local_cache = true
        with_local_cache(&block)
      end

      def inspect = "#<#{self.class} #{@settings.name.inspect} options=#{options.inspect}>"

      private

      def read_entry(key, **options)
        deserialize_entry(read_serialized_entry(key, **options), **options)
      end

      def read_serialized_entry(key, **) = @items.read(key)

      def write_entry(key, entry, **options)
        item = item_for(entry, options)
        item ? write_serialized_entry(key, item, **options) : false
      end

      # The entry's own date decides. Rails asks for longer when it extends an expired one.
      def write_serialized_entry(key, item, expires_in: nil, **options)
        date = item.last
        store(key, item, date && [date - Time.now.to_f, expires_in.to_f].max, options)
      end

      # An entry outlasts its expiry by the time that race_condition_ttl may still serve it.
      def store(key, item, seconds, options)
        seconds += options[:race_condition_ttl].to_f if seconds && !options[:raw]
        return @items.write(key, item, seconds) unless options[:unless_exist]

        @items.add(key, item, seconds) { |found| live_entry(found, nil, options).nil? }
      end

      def delete_entry(key, **) = @items.delete(key)
    end
  end
end
