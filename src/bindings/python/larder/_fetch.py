"""One computation per missing key.

The library is only ever asked for a lease without waiting, and the pauses are taken here. So a
waiter holds no GIL, hears Ctrl-C, and yields to other greenlets or tasks.
"""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from . import _native
from ._mappings import Mapping
from ._types import Duration, Key, key_bytes
from .errors import BusyError, FullError, NotStoredError

T = TypeVar("T")

_FIRST_PAUSE = 0.0002
_LONGEST_PAUSE = 0.02

# The keys that this thread, greenlet or task is computing. It must not wait for itself.
_computing: ContextVar[frozenset[tuple[Mapping, bytes]]] = ContextVar(
    "larder.computing", default=frozenset()
)


class Fetching(_native.Reads, _native.Writes):
    """The part of Cache that computes missing values."""

    _mapping: Mapping

    def fetch(
        self,
        key: Key,
        compute: Callable[[], T],
        ttl: Duration = None,
        *,
        stale: Duration = None,
        lease: Duration = None,
    ) -> T:
        """Return the key's value, or call compute() and store its result for ttl seconds.

        Of all the processes that miss the key at once, one computes it. The others wait or, if
        the old value expired at most `stale` seconds ago, get that. One of them takes over if
        compute() raises, if its process dies, or after `lease` seconds (30 by default).

        A write or delete of the key meanwhile wins. The caller then gets its own result, which
        is not stored; so it does if the cache cannot take it.
        """
        pause = _FIRST_PAUSE
        while True:
            status, found = self._claim(key, lease, stale)
            if status == _native.OK:
                return cast(T, found)
            if status == _native.MISS:
                with self._holding(key, found, ttl) as store:
                    return store(compute())
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def afetch(
        self,
        key: Key,
        compute: Callable[[], Awaitable[T]],
        ttl: Duration = None,
        *,
        stale: Duration = None,
        lease: Duration = None,
    ) -> T:
        """As fetch(), for asyncio: await compute(), and let other tasks run while waiting."""
        import asyncio  # Here, as it would triple the time that importing larder takes.

        pause = _FIRST_PAUSE
        while True:
            status, found = self._claim(key, lease, stale)
            if status == _native.OK:
                return cast(T, found)
            if status == _native.MISS:
                with self._holding(key, found, ttl) as store:
                    return store(await compute())
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    def _claim(self, key: Key, lease: Duration, stale: Duration) -> tuple[int, Any]:
        """As _lease(), but (MISS, None) tells the caller to compute with no lease."""
        try:
            status, found = self._lease(key, lease, stale)
        except (FullError, BusyError):
            return _native.MISS, None
        if status == _native.EXISTS and (self._mapping, key_bytes(key)) in _computing.get():
            return _native.MISS, None
        return status, found

    @contextmanager
    def _holding(
        self, key: Key, token: int | None, ttl: Duration
    ) -> Iterator[Callable[[T], T]]:
        """Give a function that stores the result, and end the lease whatever happens."""

        def store(value: T) -> T:
            nonlocal token
            if token is not None:
                with suppress(NotStoredError):
                    self._fill(key, value, token, ttl)
                    token = None
            return value

        outer = _computing.set(_computing.get() | {(self._mapping, key_bytes(key))})
        try:
            _native.check_ttl(ttl)  # Before the work that a bad one would waste.
            yield store
        finally:
            if token is not None:
                with suppress(NotStoredError):
                    self._release(key, token)
            _computing.reset(outer)
