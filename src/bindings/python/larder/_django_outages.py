"""IGNORE_EXCEPTIONS: while the cache is unavailable, reads miss and writes do nothing.

The guards go on the one backend that asks for them, so that the others pay nothing.
"""

import functools
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from asgiref.sync import sync_to_async

_LOG_INTERVAL = 60
_logged_at: dict[tuple[str, type], float] = {}


def _default(key: object, default: Any = None, version: object = None) -> Any:
    return default


def _nothing(*args: object, **options: object) -> None:
    return None


# What each method returns in an outage, given its arguments. The other methods are built on these,
# apart from lock(): nobody may go on as if they held a lock.
_FALLBACKS: dict[str, Callable[..., Any]] = {
    "get": _default,
    "get_many": lambda *args, **options: {},
    "has_key": lambda *args, **options: False,
    "pttl": lambda *args, **options: 0,
    "set_many": lambda data, *args, **options: list(data),
    **dict.fromkeys(("set", "add", "touch", "incr", "clear"), _nothing),
    **dict.fromkeys(("delete", "delete_many", "delete_pattern"), _nothing),
}


class _Ignoring(AbstractContextManager[None]):
    """Logs and suppresses the errors that mean an outage."""

    def __init__(self, location: str, outages: tuple[type[Exception], ...]) -> None:
        self._location = location
        self._outages = outages

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        # An error that is also one of these is the caller's mistake.
        mistakes = ValueError, TypeError, OverflowError
        if not isinstance(error, self._outages) or isinstance(error, mistakes):
            return False
        subject, now = (self._location, type(error)), time.monotonic()
        if now - _logged_at.get(subject, -math.inf) >= _LOG_INTERVAL:
            _logged_at[subject] = now
            # redis-py begins a pipeline's error with the command, whose key may be a secret.
            cause = str(error).rpartition("of pipeline caused error: ")[2]
            logging.getLogger("larder").warning(
                "%s: ignoring %s: %s (This is logged once a minute.)",
                self._location, type(error).__name__, cause,
            )
        return True


class _Once:
    """The default of get_or_set(), which an outage halfway must not make run twice."""

    def __init__(self, default: Any) -> None:
        self._pending = default if callable(default) else None
        self._value = default
        self._error: Exception | None = None

    def __call__(self) -> Any:
        if self._pending is not None:
            compute, self._pending = self._pending, None
            try:
                self._value = compute()
            except Exception as error:
                self._error = error
        if self._error is not None:
            raise self._error
        return self._value


def _call(
    ignoring: _Ignoring, method: Any, fallback: Callable[..., Any], /, *args: Any, **options: Any
) -> Any:
    with ignoring:
        return method(*args, **options)
    return fallback(*args, **options)


def _iter_keys(ignoring: _Ignoring, method: Any, /, *args: Any, **options: Any) -> Iterator[str]:
    with ignoring:
        yield from method(*args, **options)


def _get_or_set(
    ignoring: _Ignoring, method: Any, /, key: object, default: Any, *args: Any, **options: Any
) -> Any:
    once = _Once(default)
    with ignoring:
        return method(key, once if callable(default) else default, *args, **options)
    return once()


async def _aget(ignoring: _Ignoring, method: Any, /, *args: Any, **options: Any) -> Any:
    with ignoring:
        return await method(*args, **options)
    return _default(*args, **options)


async def _aget_or_set(
    ignoring: _Ignoring, method: Any, /, key: object, default: Any, *args: Any, **options: Any
) -> Any:
    once = _Once(default)
    with ignoring:
        return await method(key, once if callable(default) else default, *args, **options)
    return await sync_to_async(once)()


_GUARDS: dict[str, Callable[..., Any]] = {
    "iter_keys": _iter_keys,
    "get_or_set": _get_or_set,
    "aget": _aget,
    "aget_or_set": _aget_or_set,
}


def ignore(backend: object, location: str, outages: tuple[type[Exception], ...]) -> None:
    """Guard a backend's methods against these errors."""
    ignoring = _Ignoring(location, outages)
    for name, fallback in _FALLBACKS.items():
        setattr(backend, name, functools.partial(_call, ignoring, getattr(backend, name), fallback))
    for name, guard in _GUARDS.items():
        if hasattr(backend, name):  # Django 3.2 has no async methods of its own.
            setattr(backend, name, functools.partial(guard, ignoring, getattr(backend, name)))
