# frozen_string_literal: true

module Larder
  # Any failure of the cache. Its message names the cause and the remedy.
  class Error < StandardError; end

  # The cache works, but could not take this write. The key is as it was.
  class NotStoredError < Error; end

  # There is no free space, and the policy may evict nothing.
  class FullError < NotStoredError; end

  # Stopped writers blocked this write for a second.
  class BusyError < NotStoredError; end

  # The key or the value is over its limit.
  class TooBigError < NotStoredError; end

  # The key holds another type than the call works on.
  class WrongTypeError < Error; end

  # The value to add to is not a decimal number.
  class NotIntegerError < Error; end

  # The sum would not fit in 64 bits.
  class OverflowError < Error; end

  # The file is damaged, or is not a cache.
  class CorruptError < Error; end

  # A name or an option is not valid.
  class InvalidError < Error; end

  # There is no cache of that name.
  class NoCacheError < Error; end

  # No permission, or the file is another user's.
  class DeniedError < Error; end

  # A write to a cache that was opened read-only.
  class ReadOnlyError < Error; end

  # The file system or the cgroup has too little memory for the cache.
  class NoSpaceError < Error; end

  # The cache has another layout version.
  class IncompatibleError < Error; end

  # The Cache has been closed.
  class ClosedError < Error; end

  # A lock, or another caller's result, did not come in time.
  class TimeoutError < Error; end

  # The lock has been released, its ttl has passed, or the cache was removed.
  class LockLostError < Error; end
end
