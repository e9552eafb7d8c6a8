# frozen_string_literal: true

require_relative "coordination"
require_relative "handles"
require_relative "values"

module Larder
  # A cache that every process of the machine may open by name. Threads may share one, and a forked
  # child may keep using it.
  #
  # Keys are Strings or Symbols. Strings, Integers and Floats are stored plainly, and other values
  # with Marshal. Durations are seconds.
  class Cache
    include Coordination

    # The name or the absolute path, or nil for an anonymous cache.
    attr_reader :name

    # A +name+ of nil makes an anonymous cache, which only forked children share.
    def initialize(name, **options)
      @name = name.nil? ? nil : Options.cache_name(name)
      options = Options.parse(options)
      @handle = Handles.attach(@name, options)
      # The handle may be of a cache that has been removed since.
      @handle.info if options[:read_only] || options[:create] == Native::CREATE_NEVER
    end

    # Stops using the cache, which stays. Closing the process's last Cache releases its locks.
    def close
      handle = @handle
      @handle = Handles::CLOSED
      Handles.detach(handle)
    end

    # Returns +default+ if the key is absent, or its value no longer decodes.
    def get(key, default = nil)
      stored, flags = @handle.read(key)
      flags ? decode(key, stored, flags) { default } : default
    end

    # As get, and removes the key in the same step.
    def take(key, default = nil)
      stored, flags = @handle.take(key)
      flags ? decode(key, stored, flags) { default } : default
    end

    # Returns the value and a token for cas, or nil.
    def get_with_token(key)
      stored, flags, _, token = @handle.read_token(key)
      [decode(key, stored, flags) { return nil }, token] if flags
    end

    def set(key, value, ttl: nil)
      put(key, value, ttl, nil)
    end

    # Stores only if the key is absent, and tells whether it did.
    def add(key, value, ttl: nil)
      put(key, value, ttl, :absent)
    end

    # Stores only if the key is present, and tells whether it did.
    def replace(key, value, ttl: nil)
      put(key, value, ttl, :present)
    end

    # Stores only if the key has not been written since get_with_token, and tells whether it did.
    def cas(key, value, token, ttl: nil)
      put(key, value, ttl, Integer(token))
    end

    def [](key) = get(key)

    def []=(key, value)
      set(key, value)
    end

    # Adds an Integer or a Float atomically. A missing key counts as 0, and only then does +ttl+ apply.
    def incr(key, amount = 1, ttl: nil)
      @handle.incr(key, amount, ttl)
    rescue NotIntegerError
      raise unless amount.is_a?(Integer) && @handle.peek(key)&.first.is_a?(Float)

      @handle.incr(key, amount.to_f, ttl)
    end

    def decr(key, amount = 1, ttl: nil) = incr(key, -amount, ttl: ttl)

    def exist?(key) = @handle.exist?(key)

    # Tells whether the key was there.
    def delete(key) = @handle.delete(key)

    # Returns the seconds left, which are infinite with no expiry, or nil if the key is absent.
    def ttl(key) = @handle.ttl(key)

    # Gives the key a new lifetime, or none with nil. Tells whether it is there.
    def touch(key, ttl) = @handle.touch(key, ttl)

    # Returns the values of those keys that have one. Each read is atomic; the batch is not.
    def get_many(keys)
      keys.each_with_object({}) do |key, found|
        value = get(key, Values::UNREADABLE)
        found[key] = value unless Values::UNREADABLE.equal?(value)
      end
    end

    # Yields each key that starts with +prefix+. It is binary unless it is valid UTF-8.
    def each_key(prefix = "")
      return enum_for(:each_key, prefix) unless block_given?

      start = prefix.to_s.b
      @handle.scan do |key|
        yield key.force_encoding(Encoding::UTF_8).valid_encoding? ? key : key.b if key.start_with?(start)
      end
      self
    end

    # Scans the whole cache, and returns how many keys it removed.
    def delete_prefix(prefix) = @handle.delete_prefix(prefix)

    def clear = @handle.clear

    # The counters and gauges that `larder stat` shows.
    def stats = @handle.stats

    # The cache's settings, and those that are pending.
    def info = @handle.info

    def inspect = "#<#{self.class} #{name.inspect}>"

    private

    # A copy is one more user of the handle.
    def initialize_copy(_original)
      Handles.retain(@handle)
    end

    def put(key, value, ttl, condition)
      flags = Native.flags_for(value)
      @handle.put(key, Values.dump(value, flags), flags, ttl, nil, condition)
    end

    # Yields if the value no longer decodes, and removes it so that every call finds the key absent.
    def decode(key, stored, flags)
      return stored unless flags == Native::MARSHAL

      value = Values.load(stored, flags)
      return value unless Values::UNREADABLE.equal?(value)

      discard(key, stored)
      yield
    end

    def discard(key, unreadable)
      stored, _, _, token = @handle.read_token(key)
      @handle.delete_if(key, token) if stored == unreadable
    rescue NotStoredError, ReadOnlyError
      nil
    end
  end
end
