"""Waiting for a lease, a lock, an element or an event, in a thread, a greenlet or a task.

A wait alternates steps and sleeps. A step never blocks, and runs in the caller. So a caller that
is interrupted or cancelled has taken nothing. A sleep blocks on a futex and changes nothing, so
greenlets and tasks hand it to a helper thread.

Those of one event loop that wait for the same subject share a sleep. Joining one is safe: it began
before the joiner's step, so whatever that step missed ends it.
"""

import math
import os
import sys
import time
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import timedelta
from importlib import import_module
from types import BuiltinFunctionType
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from . import _native
from ._types import Duration

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

T = TypeVar("T")

# Takes b"", or what the last step returned, or None if the caller will not sleep. Returns the
# result or, while there is none, bytes to sleep on (None for None).
Step = Callable[[bytes | None], T | bytes | None]

_THREADS_MAX = 256  # With more subjects than this at once, the rest use timers.
_OVERDUE = 1.0  # Seconds. A sleep is much shorter, unless a fork has left its thread behind.

# The sleeps on helper threads, by event loop and subject.
_sleeps: dict[tuple[object, Hashable], Any] = {}
_turns: "WeakValueDictionary[tuple[object, Hashable], Any]" = WeakValueDictionary()
_executor: "ThreadPoolExecutor | None" = None


def _forget_threads() -> None:
    global _executor
    _executor = None
    _sleeps.clear()


os.register_at_fork(after_in_child=_forget_threads)


def seconds_to_wait(timeout: Duration, name: str = "timeout") -> float:
    """Return a timeout as a number, which is infinite for None."""
    if timeout is None:
        return math.inf
    seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
    if not hasattr(seconds, "__float__"):
        raise TypeError(f"{name} must be seconds, a timedelta or None, not {timeout!r}")
    if not seconds >= 0:
        raise ValueError(f"{name} must be 0 seconds or more, or None, not {timeout!r}")
    return float(seconds)


def _gevent_hub() -> Any:
    """Return this thread's hub, if the caller is a greenlet that can yield to one."""
    hubs = sys.modules.get("gevent._hub_local")
    hub = hubs.get_hub_if_exists() if hubs else None
    return None if hub is None or hub is sys.modules["gevent"].getcurrent() else hub


def turn(subject: Hashable) -> AbstractContextManager[object]:
    """Return what makes a thread's greenlets take turns at a subject.

    Otherwise one could block their thread waiting for another's writer priority.
    """
    if (hub := _gevent_hub()) is None:
        return nullcontext()
    lock: AbstractContextManager[object] = import_module("gevent.lock").RLock()
    lock = _turns.setdefault((hub, subject), lock)
    return lock


def _is_patched() -> bool:
    """Tell whether a library of green threads, such as gevent or eventlet, has patched Python."""
    return not isinstance(time.sleep, BuiltinFunctionType)


def _sleep_in_helper(cache: _native.Base, shared: tuple[object, Hashable], wait: bytes) -> None:
    with suppress(ValueError):  # The Cache is closed, as the next step will say.
        cache._sleep(wait, None)
    _sleeps.pop(shared, None)


def _sleep_in_greenlet(
    hub: Any, cache: _native.Base, subject: Hashable, wait: bytes, seconds: float
) -> None:
    shared = hub, subject
    if (done := _sleeps.get(shared)) is None:
        if len(_sleeps) >= _THREADS_MAX:
            sys.modules["gevent"].sleep(min(_native.pause(wait), seconds))
            return
        # The hub's own pool is small, and resolves names. A forked child has no threads.
        if getattr(hub, "larder_pid", None) != os.getpid():
            hub.larder_pid = os.getpid()
            hub.larder_pool = import_module("gevent.threadpool").ThreadPool(_THREADS_MAX, hub)
        done = _sleeps[shared] = import_module("gevent.event").Event()
        try:
            task = hub.larder_pool.spawn(_sleep_in_helper, cache, shared, wait)
        except BaseException:
            _sleeps.pop(shared, None)
            raise
        task.rawlink(lambda _: done.set())
    done.wait(min(seconds, _OVERDUE))


def sleep(cache: _native.Base, subject: Hashable, wait: bytes, seconds: float = math.inf) -> None:
    """Sleep until the step that gave `wait` is worth repeating, or for `seconds` at most."""
    if (hub := _gevent_hub()) is not None:
        _sleep_in_greenlet(hub, cache, subject, wait, seconds)
    elif _is_patched():
        time.sleep(min(_native.pause(wait), seconds))
    else:
        cache._sleep(wait, seconds)


def _start_sleep(loop: Any, cache: _native.Base, subject: Hashable, wait: bytes) -> Any:
    """Return a future of the loop that a helper thread completes, or None if none is to be had."""
    global _executor
    if len(_sleeps) >= _THREADS_MAX or _is_patched():
        return None
    shared = loop, subject
    done = _sleeps[shared] = loop.create_future()

    def run() -> None:
        _sleep_in_helper(cache, shared, wait)
        with suppress(RuntimeError):  # The loop is closed.
            loop.call_soon_threadsafe(done.set_result, None)

    try:
        if _executor is None:
            from concurrent.futures import ThreadPoolExecutor

            _executor = ThreadPoolExecutor(_THREADS_MAX, "larder-sleep")
        _executor.submit(run)
    except RuntimeError:  # The interpreter is exiting, or may start no more threads.
        _sleeps.pop(shared, None)
        return None
    return done


async def asleep(
    cache: _native.Base, subject: Hashable, wait: bytes, seconds: float = math.inf
) -> None:
    """As sleep(), for asyncio."""
    import asyncio  # Here, as it would triple the time that importing larder takes.

    loop = asyncio.get_running_loop()
    if done := _sleeps.get((loop, subject)) or _start_sleep(loop, cache, subject, wait):
        await asyncio.wait([done], timeout=seconds if seconds < _OVERDUE else None)
    else:
        await asyncio.sleep(min(_native.pause(wait), seconds))


def repeat(cache: _native.Base, subject: Hashable, step: Step[T], seconds: float) -> T | None:
    """Repeat a step until it has a result. Return None if that takes longer than `seconds`."""
    deadline = time.monotonic() + seconds
    found = step(b"" if seconds else None)
    while isinstance(found, bytes):
        if (left := deadline - time.monotonic()) <= 0:
            return None
        sleep(cache, subject, found, left)
        found = step(found)
    return found


async def arepeat(
    cache: _native.Base, subject: Hashable, step: Step[T], seconds: float
) -> T | None:
    """As repeat(), for asyncio."""
    deadline = time.monotonic() + seconds
    found = step(b"" if seconds else None)
    while isinstance(found, bytes):
        if (left := deadline - time.monotonic()) <= 0:
            return None
        await asleep(cache, subject, found, left)
        found = step(found)
    return found
