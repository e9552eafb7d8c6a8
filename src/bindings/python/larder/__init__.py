"""One cache for all the processes of a machine, in a fixed-size shared arena.

    cache = larder.Cache("pages", size="32M")
    cache.set("k", value, ttl=30)
    cache.get("k")
    cache.fetch("k", compute, ttl=30)

larder.django, larder.flask, larder.limits and larder.dogpile hold the frameworks' backends.
"""

from . import _limits_hook, _native
from ._cache import Cache
from ._events import Event, Events
from ._locks import Lock, Verdict
from ._mappings import remove
from ._memoize import Memoized
from ._near import NearCache
from .errors import (
    BusyError,
    ConflictError,
    CorruptError,
    DeniedError,
    Error,
    FullError,
    IncompatibleError,
    IntegerOverflowError,
    InvalidError,
    LockError,
    LockNotOwnedError,
    NoCacheError,
    NoMemoryError,
    NotIntegerError,
    NotStoredError,
    ReadOnlyError,
    TooBigError,
    UnreadableError,
    WaitTimeoutError,
    WrongTypeError,
)

__version__ = _native.VERSION

_limits_hook.install()

__all__ = [
    "BusyError",
    "Cache",
    "ConflictError",
    "CorruptError",
    "DeniedError",
    "Error",
    "Event",
    "Events",
    "FullError",
    "IncompatibleError",
    "IntegerOverflowError",
    "InvalidError",
    "Lock",
    "LockError",
    "LockNotOwnedError",
    "Memoized",
    "NearCache",
    "NoCacheError",
    "NoMemoryError",
    "NotIntegerError",
    "NotStoredError",
    "ReadOnlyError",
    "TooBigError",
    "UnreadableError",
    "Verdict",
    "WaitTimeoutError",
    "WrongTypeError",
    "remove",
]
