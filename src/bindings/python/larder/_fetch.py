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


def _longer(pause: float) -> float:
    return min(pause * 2, _LONGEST_PAUSE) or _FIRST_PAUSE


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
        pause = 0.0
        while not (claim := self._claim(key, lease, stale)):
            time.sleep(pause := _longer(pause))
        if claim[0] == _native.OK:
            return cast(T, claim[1])
        with self._holding(key, claim[1], ttl) as store:
            return store(compute())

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

        pause = 0.0
        while not (claim := self._claim(key, lease, stale)):
            await asyncio.sleep(pause := _longer(pause))
        if claim[0] == _native.OK:
            return cast(T, claim[1])
        with self._holding(key, claim[1], ttl) as store:
            return store(await compute())

    def _claim(self, key: Key, lease: Duration, stale: Duration) -> tuple[int, Any] | None:
        """Return (OK, value), (MISS, token), or None to wait. With no token, compute unleased."""
        try:
            status, found = self._lease(key, lease, stale)
        except (FullError, BusyError):
            return _native.MISS, None
        if status != _native.EXISTS:
            return status, found
        return (_native.MISS, None) if (self._mapping, key_bytes(key)) in _computing.get() else None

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
