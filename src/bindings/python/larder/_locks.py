"""Locks, with the interface of redis-py's, and rate limits."""

import functools
import sys
import threading
from contextlib import suppress
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from . import _native, _waits
from ._mappings import Mapping
from ._types import Duration, Key, key_bytes
from .errors import LockError, NotStoredError


class Lock:
    """A lock that one process of the machine holds at a time. Cache.lock() makes one.

    It is not re-entrant. Use it with `with`, with `async with`, or through its methods.
    """

    def __init__(
        self,
        cache: "Locking",
        name: Key,
        timeout: Duration,
        blocking: bool,
        blocking_timeout: Duration,
        thread_local: bool,
        raise_on_release_error: bool,
    ) -> None:
        self.name = name
        self.timeout = timeout
        self.blocking = blocking
        self.blocking_timeout = blocking_timeout
        self.raise_on_release_error = raise_on_release_error
        self._cache = cache
        self._local: Any = threading.local() if thread_local else SimpleNamespace()
        # A loop's tasks share _local, and one of them may outlast its hold.
        self._task_fences: WeakKeyDictionary[object, int] | None = None

    @property
    def fence(self) -> int | None:
        """A number above that of every earlier holder, or None unless the lock is acquired."""
        if self._task_fences:
            with suppress(RuntimeError, TypeError, KeyError):  # This is no task that acquired it.
                return self._task_fences[sys.modules["asyncio"].current_task()]
        return getattr(self._local, "fence", None)

    def acquire(
        self,
        sleep: float | None = None,
        blocking: bool | None = None,
        blocking_timeout: Duration = None,
    ) -> bool:
        """Take the lock, and tell whether that worked. The arguments override the lock's own."""
        return self._keep(_waits.repeat(*self._attempt(blocking, blocking_timeout)))

    async def aacquire(
        self,
        sleep: float | None = None,
        blocking: bool | None = None,
        blocking_timeout: Duration = None,
    ) -> bool:
        """As acquire(), for asyncio. If it is cancelled, it has not taken the lock."""
        fence = await _waits.arepeat(*self._attempt(blocking, blocking_timeout))
        if fence is not None:
            self._task_fences = self._task_fences or WeakKeyDictionary()
            self._task_fences[import_module("asyncio").current_task()] = fence
        return self._keep(fence)

    def release(self) -> None:
        """Release the lock. Raise LockNotOwnedError if it has been lost since it was acquired."""
        fence = self._acquired("release")
        self._forget(fence)  # First, as the next holder may be a thread that shares _local.
        try:
            self._cache._unlock(self.name, fence)
        except NotStoredError:
            self._local.fence = fence
            raise

    def extend(self, additional_time: Duration, replace_ttl: bool = False) -> bool:
        """Add to the time that the lock has left or, with replace_ttl, replace that time."""
        fence = self._acquired("extend")
        if not self.timeout:
            raise LockError("this lock has no timeout, so it needs no extending")
        self._cache._extend_lock(self.name, fence, additional_time, not replace_ttl)
        return True

    def reacquire(self) -> bool:
        """Give the lock its whole timeout again."""
        return self.extend(self.timeout, replace_ttl=True)

    def locked(self) -> bool:
        """Tell whether anyone holds the lock."""
        return self._cache._lock_holder(self.name) is not None

    def owned(self) -> bool:
        """Tell whether the lock was acquired through this object, and is still held."""
        return self._cache._lock_holder(self.name) == (self.fence, True)

    def __enter__(self) -> "Lock":
        return self._entered(self.acquire())

    def __exit__(self, *exception: object) -> None:
        try:
            self.release()
        except LockError:
            if self.raise_on_release_error:
                raise

    async def __aenter__(self) -> "Lock":
        return self._entered(await self.aacquire())

    async def __aexit__(self, *exception: object) -> None:
        self.__exit__()

    def __repr__(self) -> str:
        return f"{self._cache!r}.lock({self.name!r})"

    def _attempt(
        self, blocking: bool | None, timeout: Duration
    ) -> tuple["Locking", object, _waits.Step[int], float]:
        """Return the arguments of _waits.repeat()."""
        if not (self.blocking if blocking is None else blocking):
            timeout = 0
        elif timeout is None:
            timeout = self.blocking_timeout
        cache = self._cache
        cache._mapping.has_locks = True
        return (
            cache,
            (cache._mapping, "lock", key_bytes(self.name)),
            functools.partial(cache._lock, self.name, self.timeout or None),
            _waits.seconds_to_wait(timeout, "blocking_timeout"),
        )

    def _keep(self, fence: int | None) -> bool:
        if fence is not None:
            self._local.fence = fence
        return fence is not None

    def _forget(self, fence: int) -> None:
        if getattr(self._local, "fence", None) == fence:
            self._local.fence = None
        if fences := self._task_fences:
            for task in [task for task, held in fences.items() if held == fence]:
                del fences[task]

    def _acquired(self, verb: str) -> int:
        if (fence := self.fence) is None:
            raise LockError(
                f"cannot {verb} a lock that is not acquired: acquire it first or, to {verb} it in "
                "another thread, make it with thread_local=False"
            )
        return fence

    def _entered(self, acquired: bool) -> "Lock":
        if not acquired:
            raise LockError("the lock is held: try later, or wait longer with blocking_timeout")
        return self


class Verdict(NamedTuple):
    """The result of Cache.rate_limit(). It is true if the request is allowed."""

    allowed: bool
    remaining: int  # How much more would be allowed now.
    retry_after: float  # Seconds until a refused cost is allowed: math.inf if it is over the limit.
    refill: float  # Seconds until `remaining` next rises, or 0 if nothing is counted.

    def __bool__(self) -> bool:
        return self.allowed


class Locking(_native.Locks):
    """The part of Cache that has locks and rate limits."""

    _mapping: Mapping

    def lock(
        self,
        name: Key,
        timeout: Duration = None,
        sleep: float = 0.1,
        blocking: bool = True,
        blocking_timeout: Duration = None,
        thread_local: bool = True,
        raise_on_release_error: bool = True,
    ) -> Lock:
        """Return a lock, not yet acquired. It is never evicted, and passes on if its holder dies.

        Args:
            name: Locks have names of their own, apart from the keys.
            timeout: The lock's lifetime. With None, it lasts as long as its holder.
            sleep: Ignored, as a waiter is woken and does not poll.
            blocking: Whether acquiring waits for the lock.
            blocking_timeout: How long it waits. None has no limit.
            thread_local: Only the thread that acquired the lock may release it.
            raise_on_release_error: Whether leaving a `with` block raises if the lock was lost.
        """
        return Lock(
            self, name, timeout, blocking, blocking_timeout, thread_local, raise_on_release_error
        )

    def rate_limit(self, key: Key, limit: int, period: Duration, cost: int = 1) -> Verdict:
        """Count a request, unless that would make over `limit` within the last `period` seconds.

        The window slides, and a refused request is not counted. A cost of 0 counts nothing, and
        asks whether one request would be allowed. Give each limit its own key.
        """
        return Verdict(*self._rate_limit(key, limit, period, cost))
