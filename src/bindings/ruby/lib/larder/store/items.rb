# frozen_string_literal: true

module Larder
  module Store
    # A store's calls on its cache. An item is [stored value, flags, date of expiry].
    #
    # As in RedisCacheStore, a failure of the cache goes to the error handler, and the call then
    # returns as if it had missed.
    class Items
      # Rails tells a failure from a refusal since 7.2.
      NOT_WRITTEN = ActiveSupport.version >= Gem::Version.new("7.2.a") ? nil : false
      BRIEFEST = 0.001
      PREFIX_GLOB = /\A[^*?\[\\]*\*\z/

      # Only a bad option raises. A cache that this process cannot open may be one that its workers
      # can, once they have their own user, so each call tries again.
      def initialize(settings)
        @settings = settings
        handle
        settings.warn_unless_it_fits
      rescue InvalidError
        raise
      rescue Error => e
        Log.to_stderr(e.message)
      end

      def read(key)
        (@handle || handle).read(key)
      rescue Error => e
        failed(:read_entry, e, nil)
      end

      # A write that is refused removes the older value, which is out of date.
      def write(key, item, seconds)
        put(key, item, seconds, nil)
      rescue Error => e
        delete(key) if e.is_a?(NotStoredError)
        failed(:write_entry, e, NOT_WRITTEN)
      end

      # Stores if the key is absent, or holds an item that the block takes for dead.
      def add(key, item, seconds)
        until put(key, item, seconds, :absent)
          found = handle.peek(key) or next
          return false unless yield found

          *current, token = handle.read_token(key)
          handle.delete_if(key, token) if current == found
        end
        true
      rescue Error => e
        failed(:write_entry, e, NOT_WRITTEN)
      end

      # The block adds to a number that the cache cannot, such as one with a version.
      def count(operation, key, delta, seconds)
        begin
          (@handle || handle).incr(key, delta, seconds && ttl(seconds))
        rescue NotIntegerError => e
          update(key) { yield(_1) or raise e } or retry
        end
      rescue Error => e
        failed(operation, e, nil)
      end

      def delete(key)
        handle.delete(key)
      rescue Error => e
        failed(:delete_entry, e, false)
      end

      # Matches what follows the prefix, and returns how many keys it removed.
      def delete_matched(prefix, matcher)
        return handle.delete_prefix(prefix.b + matcher.chop.b) if matcher.is_a?(String) && matcher.match?(PREFIX_GLOB)

        delete_if(prefix.b, &matching(matcher))
      rescue Error => e
        failed(:delete_matched, e, nil)
      end

      def clear(prefix)
        prefix.empty? ? handle.clear : handle.delete_prefix(prefix)
        true
      rescue Error => e
        failed(:clear, e, nil)
      end

      private

      def handle
        @handle ||= @settings.open_handle
      end

      def put(key, (stored, flags, date), seconds, condition)
        (@handle || handle).put(key, stored, flags, seconds && ttl(seconds), date, condition)
      end

      # The block gives a result and a new item, or :absent to have the old one removed. Returns the
      # result if that item was stored.
      def update(key)
        *found, token = handle.read_token(key)
        return unless token

        result, item = yield found
        return put(key, item, item.last ? item.last - Time.now.to_f : lifetime_of(key), token) && result if item

        handle.delete_if(key, token)
        nil
      end

      def lifetime_of(key) = handle.ttl(key)&.then { _1 if _1.finite? }

      # In Rails, a lifetime of 0 is over at once.
      def ttl(seconds)
        seconds > BRIEFEST ? seconds : BRIEFEST
      end

      def delete_if(prefix)
        removed = 0
        handle.scan do |key|
          next unless key.start_with?(prefix)

          name = key.byteslice(prefix.bytesize..).force_encoding(Encoding::UTF_8).scrub
          removed += 1 if yield(name) && handle.delete(key)
        end
        removed
      end

      # fnmatch takes no NUL, so a character that no pattern has stands for it.
      def matching(matcher)
        case matcher
        when Regexp then ->(name) { matcher.match?(name) }
        when String then ->(name) { File.fnmatch?(matcher, name.tr("\0", "\uFFFD"), File::FNM_DOTMATCH) }
        else raise ArgumentError, "delete_matched takes a Regexp or a glob, not #{matcher.inspect}"
        end
      end

      def failed(method, exception, returning)
        @settings.error_handler&.call(method: method, returning: returning, exception: exception)
        returning
      end
    end
  end
end
