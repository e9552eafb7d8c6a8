"""One computation per missing key.

The library decides who computes, who waits and for how long. The pauses are taken here, so that a
waiter holds no GIL, hears Ctrl-C, and yields to other greenlets or tasks.
"""

import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from . import _failures, _native
from ._mappings import Mapping
from ._types import Duration, Key
from .errors import NotStoredError, UnreadableError

T = TypeVar("T")

# The innermost fetch that this thread, greenlet or task is computing.
_computing: ContextVar[_native.Fetch | None] = ContextVar("larder.computing", default=None)


async def _call(function: Callable[..., T], *args: object) -> T:
    return function(*args)


class Fetch:
    """One fetch of one key. Call run() or arun() once."""

    __slots__ = "_cache", "_key", "_durations", "_rejected", "stored"

    def __init__(
        self,
        cache: "Fetching",
        key: Key,
        ttl: Duration,
        stale: Duration = None,
        lease: Duration = None,
    ) -> None:
        self._cache = cache
        self._key = key
        self._durations = ttl, stale, lease
        self._rejected = False
        self.stored = True  # Whether the result is what the cache had, or has been given.

    def run(self, compute: Callable[[], T]) -> T:
        """Return the key's value, or compute()'s."""
        state = _native.Fetch(self._cache, self._key, *self._durations, _computing.get(), False)
        outer, failed = None, False
        try:
            while (found := self._step(state))[0] == _native.EXISTS:
                time.sleep(found[1])
            if found[0] == _native.OK:
                return cast(T, found[1])
            outer = _computing.set(state)
            return self._store(state, compute())
        except Exception:
            failed = True
            raise
        finally:
            state.end(failed)
            if outer:
                _computing.reset(outer)

    async def arun(
        self, compute: Callable[[], Awaitable[T]], call: Callable[..., Awaitable[T]] = _call
    ) -> T:
        """As run(), for asyncio. The result is pickled and stored through call(function, *args)."""
        state = _native.Fetch(self._cache, self._key, *self._durations, _computing.get(), True)
        outer, failed = None, False
        try:
            while (found := self._step(state))[0] == _native.EXISTS:
                import asyncio  # Here, as it would triple the time that importing larder takes.

                await asyncio.sleep(found[1])
            if found[0] == _native.OK:
                return cast(T, found[1])
            outer = _computing.set(state)
            return await call(self._store, state, await compute())
        except Exception:
            failed = True
            raise
        finally:
            state.end(failed)
            if outer:
                _computing.reset(outer)

    def _step(self, state: _native.Fetch) -> tuple[int, Any]:
        try:
            return state.step()
        except UnreadableError as error:
            _failures.log_unreadable(self._cache, error)
        if self._rejected:
            # Fresh results are unreadable too. Compute with no lease, or callers would queue.
            return _native.MISS, None
        self._rejected = True
        state.reject()
        return self._step(state)

    def _store(self, state: _native.Fetch, value: T) -> T:
        try:
            self.stored = state.store(value)
        except NotStoredError as error:
            self.stored = False
            _failures.log_not_stored(self._cache, error)
        return value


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
        the old value expired at most `stale` seconds ago, get that. One of them takes over if its
        process dies, or after `lease` seconds (30 by default). If compute() raises or its result
        cannot be stored, they all compute side by side.

        A write or delete of the key meanwhile wins. The caller then gets its own result, which
        is not stored. A value that can no longer be unpickled is computed again.
        """
        return Fetch(self, key, ttl, stale, lease).run(compute)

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
        return await Fetch(self, key, ttl, stale, lease).arun(compute)
