# frozen_string_literal: true

require_relative "values"

module Larder
  # One call of Cache#fetch. The library decides who computes, who waits and for how long.
  class Fetch
    CURRENT = :larder_fetch

    # The durations are ttl, stale, lease and timeout.
    def initialize(handle, key, *durations)
      @outer = current
      @state = Native::Fetch.start(handle, key, @outer, *durations)
    end

    # After an error the waiters compute side by side. After any other exit, one takes over.
    def run(&block)
      value = await
      Values::UNREADABLE.equal?(value) ? store(compute(&block)) : value
    rescue StandardError
      failed = true
      raise
    ensure
      @state.give_up(failed)
    end

    private

    # Returns UNREADABLE if this caller must compute. After a second value that does not decode it
    # does so with no lease, or callers would queue for results that none of them can read.
    def await
      2.times do
        found = @state.await or break
        value = Values.load(*found)
        return value unless Values::UNREADABLE.equal?(value)

        @state.reject
      end
      Values::UNREADABLE
    end

    def compute
      self.current = @state
      yield
    ensure
      self.current = @outer
    end

    def store(value)
      flags = Native.flags_for(value)
      @state.store(Values.dump(value, flags), flags)
      value
    rescue NotStoredError => e
      Log.failure("a computed value was not cached", e)
      value
    end

    # The innermost fetch that a wait here would hold up. Without a scheduler, a wait stops all the
    # thread's fibers, such as an Enumerator's.
    def current
      Fiber.current_scheduler ? Thread.current[CURRENT] : Thread.current.thread_variable_get(CURRENT)
    end

    def current=(state)
      if Fiber.current_scheduler
        Thread.current[CURRENT] = state
      else
        Thread.current.thread_variable_set(CURRENT, state)
      end
    end
  end
end
