# frozen_string_literal: true

module Larder
  module Store
    # An entry that has been read. The fields are those of Rails' Entry, whose constructor would read
    # the clock or compress.
    #
    # Rails 6.1's format leaves a compressed value to be decoded at each use. Here that is done once,
    # and if it fails the entry matches no version, which every method of Rails takes for a miss.
    class ReadEntry < ActiveSupport::Cache::Entry
      # A coder gives nil for what it cannot read.
      def self.from(coded)
        return unless coded
        return new(coded.value, coded.version, coded.expires_at) unless coded.send(:compressed?)

        new(coded.instance_variable_get(:@value), coded.version, coded.expires_at, compressed: true)
      end

      def initialize(value, version, expires_at, compressed: false) # rubocop:disable Lint/MissingSuper
        @value = value
        @version = version
        @created_at = 0.0
        @expires_in = expires_at
        @compressed = true if compressed
      end

      def readable?
        return true unless compressed?

        Values.decoding(false) do
          @value = value
          remove_instance_variable(:@compressed)
        end
      end

      def mismatched?(version) = super || !readable?
    end

    # Rails' entries as items, and back. A string or a number is stored plainly, so that it can be
    # incremented, and other languages can read it. The coder has the rest: what has a version,
    # what is to be compressed, and everything if the application has chosen its own.
    module Entries
      CODER_TAKES_OPTIONS = ActiveSupport::VERSION::MAJOR >= 7
      COMPRESS_THRESHOLD = 1024

      private

      # Returns nil for an entry that Rails would extend, but that no longer decodes.
      def item_for(entry, options)
        entry = rewritable(entry) if entry.is_a?(ReadEntry)
        return unless entry
        return raw_item(entry) if options[:raw]

        plain_item(entry, options) || coded_item(entry, options)
      end

      def rewritable(read)
        return unless read.readable?

        ActiveSupport::Cache::Entry.new(read.value, version: read.version).tap { _1.expires_at = read.expires_at }
      end

      def raw_item(entry)
        value = entry.value
        value = String.new(value.to_s) unless value.is_a?(Integer)
        flags = Native.flags_for(value)
        [value, flags == Native::MARSHAL ? Native::BYTES : flags, entry.expires_at]
      end

      # Rails 6.1 compresses an entry as it makes it, and says so only in private.
      def plain_item(entry, options)
        return if @custom_coder || entry.version || entry.send(:compressed?)

        value = entry.value
        flags = Native.flags_for(value)
        [value.dup, flags, entry.expires_at] unless flags == Native::MARSHAL || needs_coder?(value, options)
      end

      # A plain number that outlasts its expiry could be incremented after it.
      def needs_coder?(value, options)
        value.is_a?(Numeric) ? options[:race_condition_ttl] : compresses?(value, options)
      end

      def compresses?(stored, options)
        stored.is_a?(String) && stored.bytesize >= (options[:compress_threshold] || COMPRESS_THRESHOLD) &&
          options.fetch(:compress, true)
      end

      # With `coder: nil`, an entry is its own payload.
      def coded_item(entry, options)
        payload = serialize_entry(entry, **options)
        return [payload, Native::CODED_ENTRY, entry.expires_at] if payload.is_a?(String)

        [Marshal.dump(payload), Native::MARSHALED_ENTRY, entry.expires_at]
      end

      # Rails' local cache calls this too, for the result of an increment.
      def serialize_entry(entry, **options)
        return raw_item(entry) if options[:raw]

        CODER_TAKES_OPTIONS ? super : super(entry)
      end

      # The local cache may keep the item, so the entry gets a String of its own.
      def deserialize_entry(item, raw: false, **)
        return unless item

        stored, flags, date = item
        return ReadEntry.new(stored.to_s.dup, nil, date) if raw

        Values.decoding(nil) do
          next ReadEntry.from(super(stored)) if flags == Native::CODED_ENTRY
          next ReadEntry.from(super(Marshal.load(stored))) if flags == Native::MARSHALED_ENTRY

          ReadEntry.new(flags == Native::MARSHAL ? Marshal.load(stored) : stored.dup, nil, date)
        end
      end

      def live_entry(item, version, options)
        entry = deserialize_entry(item, raw: options[:raw])
        entry if entry && !entry.expired? && !entry.mismatched?(version)
      end
    end
  end
end
