"""What the frameworks' backends have in common.

Here a timeout is seconds or None for no expiry, and 0 or less expires at once. A write that the
cache cannot take returns False, as no framework expects an exception.
"""

import hashlib
from datetime import timedelta
from typing import Any

from . import _failures, _native
from ._cache import Cache
from ._threads import raise_if_it_needs_a_thread
from ._types import Key, key_bytes
from .errors import NotIntegerError, NotStoredError, UnreadableError, WrongTypeError

_ABSENT = object()


def seconds(timeout: Any) -> float | None:
    """Return a timeout as a number. It may be a timedelta, or text from the environment."""
    if timeout is None or type(timeout) is int:
        return timeout
    if isinstance(timeout, timedelta):
        return timeout.total_seconds()
    try:
        return float(timeout)
    except (TypeError, ValueError) as error:
        message = f"a timeout must be seconds, a timedelta or None, not {timeout!r}"
        raise type(error)(message) from None


def fit_key(key: str) -> Key:
    """Return a key that is within the limit. Frameworks make keys of URLs, of any length."""
    encoded = key_bytes(key)
    # Only shortened keys have the full length, so no other can be mistaken for one.
    if len(encoded) < _native.KEY_MAX:
        return key
    digest = hashlib.sha256(encoded).hexdigest().encode()
    return encoded[: _native.KEY_MAX - len(digest)] + digest


def _forget(cache: Cache, key: Key, error: Exception) -> bool:
    """After a failed set, remove the older value. A refusal gives False, and the rest raise."""
    cache.delete(key)
    if not isinstance(error, NotStoredError):
        raise error
    _failures.log_not_stored(cache, error)
    return False


def store(cache: Cache, key: Key, value: object, timeout: float | None) -> bool:
    """Set a key. If that fails, remove it: the older value is out of date."""
    if timeout is not None and timeout <= 0:
        cache.delete(key)
        return True
    try:
        cache.set(key, value, timeout)
    except Exception as error:
        return _forget(cache, key, error)
    return True


def exists(cache: Cache, key: Key) -> bool:
    """Tell whether get() would find a value. That takes unpickling it."""
    try:
        return cache.peek(key, _ABSENT) is not _ABSENT
    except WrongTypeError:
        return True
    except UnreadableError as error:
        raise_if_it_needs_a_thread(error)
        _failures.discard_unreadable(cache, key, error)
        return False


def add(cache: Cache, key: Key, value: object, timeout: float | None) -> bool:
    """Set a key if it is absent, or its value can no longer be unpickled."""
    if timeout is not None and timeout <= 0:
        return not exists(cache, key)
    try:
        if cache.add(key, value, timeout):
            return True
        return not exists(cache, key) and cache.add(key, value, timeout)
    except NotStoredError as error:
        _failures.log_not_stored(cache, error)
        return False


def replace(cache: Cache, key: Key, value: object, timeout: float | None) -> bool:
    """Set a key if it is present. If that fails, remove it, as store() does."""
    if timeout is not None and timeout <= 0:
        return cache.delete(key)
    try:
        return cache.replace(key, value, timeout)
    except Exception as error:
        return _forget(cache, key, error)


def increase(cache: Cache, key: Key, delta: Any) -> Any:
    """Add to a number of any type atomically, keeping its TTL. Return None if it is absent."""
    if isinstance(delta, int):
        try:
            return cache._incr_int(key, delta)
        except (NotIntegerError, OverflowError):
            pass
    try:
        while found := cache.get_with_token(key):
            value, token = found
            total = value + delta
            if cache.cas(key, total, token, keep_ttl=True):
                return total
    except UnreadableError as error:
        _failures.discard_unreadable(cache, key, error)
    return None
