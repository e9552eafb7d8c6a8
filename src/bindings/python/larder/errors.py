"""An exception for each failure in <larder.h>. The message names the cause and the remedy."""

import pickle
from typing import NoReturn


class Error(Exception):
    """Any failure of the cache. Raised directly when a system call fails."""


class NotStoredError(Error):
    """The cache works, but could not take this write. The key is as it was."""


class FullError(NotStoredError):
    """There is no free space, and the policy may evict nothing."""


class BusyError(NotStoredError):
    """Stopped writers blocked this write for a second."""


class TooBigError(NotStoredError, ValueError):
    """The key or the value is over its limit."""


class WrongTypeError(Error, TypeError):
    """The key holds another type than the call works on."""


class NotIntegerError(Error, ValueError):
    """The value is not a decimal integer of 64 bits or, for incrbyfloat(), a decimal number."""


class IntegerOverflowError(Error, OverflowError):
    """The result would not fit in 64 bits."""


class CorruptError(Error):
    """The file is damaged, or is not a cache."""


class InvalidError(Error, ValueError):
    """A name, an option or an argument is not valid."""


class NoCacheError(Error):
    """There is no cache of that name."""


class DeniedError(Error):
    """No permission, or the file is another user's."""


class ReadOnlyError(Error):
    """A write through a read-only Cache."""


class NoMemoryError(Error):
    """The file system, the cgroup or the heap is exhausted."""


class IncompatibleError(Error):
    """The cache has another layout version."""


class LockError(Error, ValueError):
    """A lock could not be acquired in time, or was used without being acquired."""


class LockNotOwnedError(LockError):
    """The lock has been lost: its timeout has passed, or the cache was removed."""


class WaitTimeoutError(Error, TimeoutError):
    """A fetch has waited for another caller's result for as long as its timeout allows."""


class ConflictError(Error):
    """The key has changed during a transaction. Let it propagate, and the steps run again."""


class UnreadableError(Error, pickle.UnpicklingError):
    """The value can no longer be unpickled, as after its class has moved."""

    pickled: bytes


def raise_unreadable(pickled: bytes | bytearray, cause: Exception) -> NoReturn:
    """Raise the exception that stands for any failure to unpickle."""
    error = UnreadableError(f"a cached value can no longer be unpickled: {cause!r}")
    error.pickled = bytes(pickled)
    raise error from cause


# The numbers of enum larder_status are fixed.
_BY_STATUS: dict[int, type[Error]] = {
    3: FullError,
    4: BusyError,
    5: TooBigError,
    6: WrongTypeError,
    7: NotIntegerError,
    8: IntegerOverflowError,
    9: CorruptError,
    12: InvalidError,
    13: NoCacheError,
    14: DeniedError,
    15: ReadOnlyError,
    16: NoMemoryError,
    17: IncompatibleError,
    19: LockNotOwnedError,
    20: ConflictError,
}


def for_status(status: int) -> type[Error]:
    """Return the exception that stands for a status of the C library."""
    return _BY_STATUS.get(status, Error)
