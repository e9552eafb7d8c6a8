"""A backend for dogpile.cache 1.1 to 1.5, which finds it by the package's entry point.

    region = make_region().configure(
        "larder", expiration_time=60, arguments={"name": "pages", "size": "32M"}
    )
"""

import functools
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from dogpile.cache.api import NO_VALUE, CacheBackend  # type: ignore[import]

from . import _backend, _failures, _settings
from ._cache import Cache
from ._locks import Lock
from .errors import LockError, NotStoredError, UnreadableError


class Mutex:
    """One key's lock. A region's threads share it, and any of them may release it."""

    def __init__(self, make_lock: Callable[[], Lock]) -> None:
        self._make_lock = make_lock
        # One for each acquire() that is yet to be released. There are several if a lock was lost.
        self._acquired: deque[Lock] = deque()

    def acquire(self, wait: bool = True) -> bool:
        lock = self._make_lock()
        # If the cache has no space for the lock, computing the value twice beats failing.
        with suppress(NotStoredError):
            if not lock.acquire(blocking=wait):
                return False
        self._acquired.append(lock)
        return True

    def release(self) -> None:
        # The value has been computed, so a lock that was lost meanwhile is no reason to fail.
        with suppress(LockError):
            self._acquired.popleft().release()

    def locked(self) -> bool:
        return self._make_lock().locked()


class LarderBackend(CacheBackend):  # type: ignore[misc]
    """Of all the workers that find a value missing or expired, one computes it.

    Its arguments are those of larder.Cache, of which `name` is required, and:
        expiration_time: When the cache drops a value. It should be longer than the region's, so
            that the old value can be served while the new one is computed. None is no expiry.
        lock_timeout: How long a live worker may keep the others waiting. None is no limit.
    """

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        options = dict(arguments)
        self._name = options.pop("name", None)
        if not self._name:
            raise ValueError(
                'larder needs a name for the cache, such as arguments={"name": "mysite"}. '
                "Choose one that no other site on this machine uses."
            )
        self._ttl = _backend.seconds(options.pop("expiration_time", None)) or None
        self._lock_timeout = _backend.seconds(options.pop("lock_timeout", None)) or None
        self._options: dict[str, Any] = {}
        # Programs pass every backend's arguments to whichever is chosen, so this is no error.
        for option, value in options.items():
            try:
                self._options |= _settings.cache_options({option: value})
            except ValueError as error:
                message = f"{error}, name, expiration_time, lock_timeout. It is ignored."
                warnings.warn(message, RuntimeWarning, stacklevel=3)

    @functools.cached_property
    def larder(self) -> Cache:
        """The cache itself, which is opened on first use and created by the first write."""
        return _settings.open_cache(self._name, self._options, peers=list)

    def has_lock_timeout(self) -> bool:
        return self._lock_timeout is not None

    def get_mutex(self, key: str) -> Mutex:
        name = _backend.fit_key(key)
        return Mutex(lambda: self.larder.lock(name, timeout=self._lock_timeout, thread_local=False))

    def get(self, key: str) -> Any:
        full = _backend.fit_key(key)
        try:
            return self.larder.get(full, NO_VALUE)
        except UnreadableError as error:
            _failures.discard_unreadable(self.larder, full, error)
            return NO_VALUE

    def get_multi(self, keys: Iterable[str]) -> list[Any]:
        return [self.get(key) for key in keys]

    def set(self, key: str, value: object) -> None:
        _backend.store(self.larder, _backend.fit_key(key), value, self._ttl)

    def set_multi(self, mapping: Mapping[str, object]) -> None:
        for key, value in mapping.items():
            self.set(key, value)

    def delete(self, key: str) -> None:
        self.larder.delete(_backend.fit_key(key))

    def delete_multi(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.delete(key)
