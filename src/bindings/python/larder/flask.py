"""A backend for Flask-Caching, with the interface of cachelib.

    app.config["CACHE_TYPE"] = "larder.flask.LarderCache"
    app.config["CACHE_OPTIONS"] = {"name": "pages", "size": "32M"}
"""

import pickle
from collections.abc import Mapping, Sequence
from typing import Any, cast

from flask import Flask
from flask_caching.backends.base import BaseCache

from . import _backend
from ._cache import Cache
from ._types import Key, Name
from .errors import NotStoredError


class LarderCache(BaseCache):
    """A timeout of None is default_timeout, and 0 is no expiry.

    Args:
        name: The cache's name. None makes an anonymous cache, which only forked children share.
        key_prefix: Goes before every key. If there is one, clear() removes only such keys.
        options: The other arguments of larder.Cache.
    """

    def __init__(
        self,
        name: Name | None = None,
        default_timeout: int = 300,
        key_prefix: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(default_timeout)  # type: ignore[no-untyped-call]
        self.key_prefix = key_prefix or ""
        self._name = name
        self._options = _backend.cache_options(options)
        # An anonymous cache must exist before the fork. A named one waits for its first use, so
        # that a command run as root does not create a cache that the workers could not open.
        self._cache = Cache(None, **self._options) if name is None else None

    @classmethod
    def factory(
        cls, app: Flask, config: Mapping[str, Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> "LarderCache":
        """Make the backend from an application's settings. Flask-Caching calls this."""
        defaults = {"key_prefix": config["CACHE_KEY_PREFIX"]}
        if not args:
            defaults["name"] = _backend.default_name(f"flask-{app.name}", app.root_path)
        return cls(*args, **defaults | {name.lower(): value for name, value in kwargs.items()})

    @property
    def larder(self) -> Cache:
        """The cache itself."""
        if self._cache is None:
            self._cache = Cache(self._name, **self._options)
        return self._cache

    def _key(self, key: str) -> Key:
        return _backend.fit_key(f"{self.key_prefix}{key}")

    def _seconds(self, timeout: int | None) -> float | None:
        return self._normalize_timeout(timeout) or None

    def get(self, key: str) -> Any:
        try:
            return self.larder.get(self._key(key))
        except pickle.UnpicklingError:
            return None

    def set(self, key: str, value: Any, timeout: int | None = None) -> bool:
        return _backend.store(self.larder, self._key(key), value, self._seconds(timeout))

    def add(self, key: str, value: Any, timeout: int | None = None) -> bool:
        return _backend.add(self.larder, self._key(key), value, self._seconds(timeout))

    def has(self, key: str) -> bool:
        return self.larder.exists(self._key(key))

    def delete(self, key: str) -> bool:
        return self.larder.delete(self._key(key))

    def delete_many(self, *keys: str) -> list[str]:
        """Return the keys that were there. An absent one is no error, so the rest still go."""
        return [key for key in keys if self.delete(key)]

    def clear(self) -> bool:
        if self.key_prefix:
            self.larder.delete_prefix(self.key_prefix)
        else:
            self.larder.clear()
        return True

    def inc(self, key: str, delta: int = 1) -> int | None:
        """Atomic across workers. A new key gets default_timeout, which later calls do not move."""
        full = self._key(key)
        try:
            while (total := _backend.increase(self.larder, full, delta)) is None:
                if self.larder.add(full, delta, self._seconds(None)):
                    return delta
            return cast(int, total)
        except NotStoredError:
            return None

    def dec(self, key: str, delta: int = 1) -> int | None:
        return self.inc(key, -delta)
