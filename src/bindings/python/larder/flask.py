"""A backend for Flask-Caching, with the interface of cachelib.

    app.config["CACHE_TYPE"] = "larder.flask.LarderCache"
    app.config["CACHE_OPTIONS"] = {"name": "pages", "size": "32M", "owner": "www-data"}
"""

import weakref
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, TypeAlias, cast

from flask import Flask
from flask_caching.backends.base import BaseCache

from . import _backend, _failures, _mappings, _settings
from ._cache import Cache
from ._settings import Options
from ._types import Key, Name
from .errors import NotStoredError, UnreadableError

Timeout: TypeAlias = float | str | timedelta | None

# The backends, in the order in which they were made.
_backends: "weakref.WeakKeyDictionary[LarderCache, str]" = weakref.WeakKeyDictionary()


class LarderCache(BaseCache):
    """A timeout of None is default_timeout, and 0 is no expiry.

    Args:
        name: The cache's name, which is required.
        key_prefix: Goes before every key. If there is one, clear() removes only such keys.
        ignore_delete_many_errors: Flask-Caching gives it from 2.5 on. See delete_many().
        options: The other arguments of larder.Cache.
    """

    def __init__(
        self,
        name: Name | None = None,
        default_timeout: Timeout = 300,
        key_prefix: str | None = None,
        *,
        ignore_delete_many_errors: bool | None = None,
        **options: Any,
    ) -> None:
        if not name:
            raise ValueError(
                'larder needs a name for the cache, such as CACHE_OPTIONS = {"name": "mysite"}. '
                "Choose one that no other site on this machine uses."
            )
        super().__init__(_backend.seconds(default_timeout))  # type: ignore[no-untyped-call]
        self.ignore_delete_many_errors = ignore_delete_many_errors
        self.key_prefix = key_prefix or ""
        self._name = name
        self._options = _settings.cache_options(options)
        self._cache: Cache | None = None
        _backends[self] = _mappings.file_of(name)

    @classmethod
    def factory(
        cls, app: Flask, config: Mapping[str, Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> "LarderCache":
        """Make the backend from an application's settings. Flask-Caching calls this."""
        defaults = {"key_prefix": config["CACHE_KEY_PREFIX"]}
        return cls(*args, **defaults | {name.lower(): value for name, value in kwargs.items()})

    @property
    def larder(self) -> Cache:
        """The cache itself, which is opened on first use and created by the first write."""
        if self._cache is None:
            self._cache = _settings.open_cache(self._name, self._options, self._peers)
        return self._cache

    def _peers(self) -> list[Options]:
        return [peer._options for peer, file in _backends.copy().items() if file == _backends[self]]

    def _key(self, key: str) -> Key:
        return _backend.fit_key(f"{self.key_prefix}{key}")

    def _seconds(self, timeout: Timeout) -> float | None:
        return _backend.seconds(self.default_timeout if timeout is None else timeout) or None

    def get(self, key: str) -> Any:
        full = self._key(key)
        try:
            return self.larder.get(full)
        except UnreadableError as error:
            _failures.discard_unreadable(self.larder, full, error)
            return None

    def set(self, key: str, value: Any, timeout: Timeout = None) -> bool:
        return _backend.store(self.larder, self._key(key), value, self._seconds(timeout))

    def add(self, key: str, value: Any, timeout: Timeout = None) -> bool:
        return _backend.add(self.larder, self._key(key), value, self._seconds(timeout))

    def has(self, key: str) -> bool:
        return _backend.exists(self.larder, self._key(key))

    def delete(self, key: str) -> bool:
        return self.larder.delete(self._key(key))

    def delete_many(self, *keys: str) -> list[str]:
        """Return the keys that were deleted. An absent key does not stop the rest.

        From Flask-Caching 2.5 on, an absent key is listed as deleted. Before that, it is not.
        """
        absent_counts = self.ignore_delete_many_errors is not None
        return [key for key in keys if self.delete(key) or absent_counts]

    def clear(self) -> bool:
        if self.key_prefix:
            self.larder.delete_prefix(self.key_prefix)
        else:
            self.larder.clear()
        return True

    def inc(self, key: str, delta: int = 1) -> int | None:
        """Atomic across workers. A new key gets default_timeout, which later calls do not move."""
        full, seconds = self._key(key), self._seconds(None)
        try:
            while (total := _backend.increase(self.larder, full, delta)) is None:
                expires_at_once = seconds is not None and seconds < 0
                if expires_at_once or self.larder.add(full, delta, seconds):
                    return delta
            return cast(int, total)
        except NotStoredError:
            return None

    def dec(self, key: str, delta: int = 1) -> int | None:
        return self.inc(key, -delta)
