# frozen_string_literal: true

require_relative "fetch"

module Larder
  # The result of Cache#rate_limit. Times are seconds from now.
  Verdict = Struct.new(:allowed, :remaining, :retry_after, :refill) do
    alias_method :allowed?, :allowed
  end

  # The part of Cache with which workers take turns: fetches, locks and rate limits.
  module Coordination
    TIMED_OUT = Object.new.freeze
    private_constant :TIMED_OUT

    # Returns the key's value, or stores the block's result. Of all the callers that miss the key at
    # once, one runs the block. The others wait or, if the old value expired at most +stale+ seconds
    # ago, get that. One takes over if its process dies, or after +lease+ seconds (30 by default).
    # A caller that has waited for +timeout+ seconds raises TimeoutError.
    def fetch(key, ttl: nil, stale: nil, lease: nil, timeout: nil)
      raise ArgumentError, "fetch needs a block that computes the value; get only reads" unless block_given?

      Fetch.new(@handle, key, ttl, stale, lease, timeout).run { yield key }
    end

    # Waits for a lock, for at most +timeout+ seconds, and holds it while the block runs. With no
    # block, it returns the Lock. The lock is free again after +ttl+ seconds, or if this process dies.
    def lock(name, ttl: nil, timeout: nil, &block)
      result = @handle.lock(name, ttl, timeout, TIMED_OUT, &block)
      raise TimeoutError, "the lock is held: try later, or raise timeout" if TIMED_OUT.equal?(result)

      result
    end

    # As lock, but returns nil at once if the lock is held.
    def try_lock(name, ttl: nil, &block)
      @handle.lock(name, ttl, 0, nil, &block)
    end

    # Tells whether any process holds the lock.
    def locked?(name)
      @handle.locked?(name)
    end

    # Counts a request, unless that would make over +limit+ within the last +period+ seconds.
    # A +cost+ of 0 only asks. Give each limit its own key.
    def rate_limit(key, limit:, period:, cost: 1)
      Verdict.new(*@handle.rate_limit(key, limit, period, cost))
    end
  end
end
