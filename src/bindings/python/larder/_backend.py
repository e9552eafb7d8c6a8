"""What the Django and Flask backends have in common.

Here a timeout is seconds or None for no expiry, and 0 or less expires at once. A write that the
cache cannot take is no error to either framework: it gives False.
"""

import hashlib
import inspect
import os
import re
from collections.abc import Mapping
from typing import Any

from . import _native
from ._cache import Cache
from ._types import Key, key_bytes
from .errors import NotIntegerError, NotStoredError

_OPTIONS = [option for option in inspect.signature(Cache).parameters if option != "name"]


def cache_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a framework's settings as arguments for Cache, whatever their letter case."""
    for option in given:
        if option.lower() not in _OPTIONS:
            raise ValueError(f"larder has no option {option!r}: use one of {', '.join(_OPTIONS)}")
    return {option.lower(): value for option, value in given.items()}


def default_name(application: str, path: str) -> str:
    """Return a cache name that an application's workers share, and no other application does."""
    label = re.sub(r"[^\w.-]", "_", application, flags=re.ASCII)[:100]
    identity = repr((application, os.path.abspath(path), os.geteuid()))
    return f"{label}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"


def fit_key(key: str) -> Key:
    """Return a key that is within the limit. Frameworks make keys of URLs, of any length."""
    whole = key_bytes(key)
    # Only shortened keys have the full length, so no other can be mistaken for one.
    if len(whole) < _native.KEY_MAX:
        return key
    digest = hashlib.sha256(whole).hexdigest().encode()
    return whole[: _native.KEY_MAX - len(digest)] + digest


def store(cache: Cache, key: Key, value: object, timeout: float | None) -> bool:
    """Set a key. If that fails, remove it: the older value is out of date."""
    if timeout is not None and timeout <= 0:
        cache.delete(key)
        return True
    try:
        cache.set(key, value, timeout)
    except NotStoredError:
        cache.delete(key)
        return False
    except Exception:
        cache.delete(key)
        raise
    return True


def add(cache: Cache, key: Key, value: object, timeout: float | None) -> bool:
    """Set a key if it is absent."""
    if timeout is not None and timeout <= 0:
        return not cache.exists(key)
    try:
        return cache.add(key, value, timeout)
    except NotStoredError:
        return False


def increase(cache: Cache, key: Key, delta: Any) -> Any:
    """Add to a number of any type atomically, keeping its TTL. Return None if it is absent."""
    if isinstance(delta, int):
        try:
            return cache._incr_int(key, delta)
        except (NotIntegerError, OverflowError):
            pass
    while found := cache.get_with_token(key):
        value, token = found
        total = value + delta
        if cache.cas(key, total, token, keep_ttl=True):
            return total
    return None
