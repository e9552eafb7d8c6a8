"""One computation per missing key.

The library decides who computes, who waits and for how long. The sleeps are taken here, so that a
waiter holds no GIL, responds to Ctrl-C, and yields to other greenlets or tasks.
"""

import math
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any, Optional, TypeVar

from . import _failures, _native, _waits
from ._mappings import Mapping
from ._threads import without_hop
from ._types import Duration, Key, key_bytes
from .errors import NotStoredError, UnreadableError, WaitTimeoutError

T = TypeVar("T")
IfLost = Optional[Callable[[T], T]]

# The innermost fetch that this thread, greenlet or task is computing.
_computing: ContextVar[_native.Fetch | None] = ContextVar("larder.computing", default=None)


def _step(cache: "Fetching", state: _native.Fetch) -> tuple[int, Any]:
    try:
        return state.step()
    except UnreadableError as error:
        _failures.log_unreadable(cache, error)
    # Reject the value and retry once. If the next is unreadable too, compute without a lease, or
    # callers would queue for results that none of them can read.
    return _step(cache, state) if state.reject() == 1 else (_native.MISS, None)


def _subject(cache: "Fetching", key: Key) -> object:
    return cache._mapping, "lease", key_bytes(key)


def _time_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise WaitTimeoutError(
            "another caller is still computing the value: raise timeout, or accept a stale value"
        )
    return left


def _store(cache: "Fetching", state: _native.Fetch, value: T, if_lost: IfLost[T]) -> T:
    try:
        if state.store(value):
            return value
    except NotStoredError as error:
        _failures.log_not_stored(cache, error)
    return if_lost(value) if if_lost else value


def fetch(
    cache: "Fetching",
    key: Key,
    compute: Callable[[], T],
    ttl: Duration,
    stale: Duration = None,
    lease: Duration = None,
    if_lost: IfLost[T] = None,
    timeout: Duration = None,
) -> T:
    """As Cache.fetch(). A result that is not stored passes through if_lost()."""
    state, outer = _native.Fetch(cache, key, ttl, stale, lease, _computing.get(), False), None
    deadline = math.inf if timeout is None else time.monotonic() + _waits.seconds_to_wait(timeout)
    try:
        while (found := _step(cache, state))[0] == _native.EXISTS:
            _waits.sleep(state, _subject(cache, key), found[1], _time_left(deadline))
        if found[0] == _native.OK:
            value: T = found[1]
            return value
        outer = _computing.set(state)
        return _store(cache, state, compute(), if_lost)
    except BaseException as error:
        state.give_up(isinstance(error, Exception))
        raise
    finally:
        if outer:
            _computing.reset(outer)


async def afetch(
    cache: "Fetching",
    key: Key,
    compute: Callable[[], Awaitable[T]],
    ttl: Duration,
    stale: Duration = None,
    lease: Duration = None,
    if_lost: IfLost[T] = None,
    timeout: Duration = None,
) -> T:
    """As fetch(), for asyncio."""
    state, outer = _native.Fetch(cache, key, ttl, stale, lease, _computing.get(), True), None
    deadline = math.inf if timeout is None else time.monotonic() + _waits.seconds_to_wait(timeout)
    try:
        while (found := _step(cache, state))[0] == _native.EXISTS:
            await _waits.asleep(state, _subject(cache, key), found[1], _time_left(deadline))
        if found[0] == _native.OK:
            value: T = found[1]
            return value
        outer = _computing.set(state)
        return await without_hop(_store, cache, state, await compute(), if_lost)
    except BaseException as error:
        state.give_up(isinstance(error, Exception))
        raise
    finally:
        if outer:
            _computing.reset(outer)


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
        timeout: Duration = None,
    ) -> T:
        """Return the key's value, or call compute() and store its result for ttl seconds.

        Of all the processes that miss the key at once, one computes it. The others wait or, if
        the old value expired at most `stale` seconds ago, get that. One of them takes over if its
        process dies, or after `lease` seconds (30 by default). If compute() raises or its result
        cannot be stored, they all compute in parallel. A caller that has waited for `timeout`
        seconds raises WaitTimeoutError.

        A write or delete of the key meanwhile wins. The caller then gets its own result, which
        is not stored. A value that can no longer be unpickled is computed again.
        """
        return fetch(self, key, compute, ttl, stale, lease, None, timeout)

    async def afetch(
        self,
        key: Key,
        compute: Callable[[], Awaitable[T]],
        ttl: Duration = None,
        *,
        stale: Duration = None,
        lease: Duration = None,
        timeout: Duration = None,
    ) -> T:
        """As fetch(), for asyncio: await compute(), and let other tasks run while waiting."""
        return await afetch(self, key, compute, ttl, stale, lease, None, timeout)
