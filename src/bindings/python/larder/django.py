"""A cache backend for Django 3.2 to 6.0.

    CACHES = {"default": {
        "BACKEND": "larder.django.LarderCache", "LOCATION": "pages", "OPTIONS": {"size": "32M"},
    }}
"""

import os
import sys
from collections.abc import Mapping
from typing import Any

from asgiref.sync import sync_to_async
from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache, default_key_func
from django.core.exceptions import ImproperlyConfigured

from . import _backend
from ._cache import Cache
from ._native import join_key
from ._types import Key, Name

# Django's own backends cull by these. Here the size is the only limit.
_IGNORED_OPTIONS = ("MAX_ENTRIES", "CULL_FREQUENCY")


def _project_name() -> str:
    module = os.environ.get("DJANGO_SETTINGS_MODULE", "settings")
    path = getattr(sys.modules.get(module), "__file__", None) or sys.argv[0]
    return _backend.default_name(f"django-{module}", path)


class Backend(BaseCache):  # type: ignore[misc]
    """The settings and keys of a backend with a larder cache."""

    def __init__(self, location: Name, params: Mapping[str, Any]) -> None:
        super().__init__(params)
        given = params.get("OPTIONS", {})
        try:
            self._options = _backend.cache_options(
                {name: given[name] for name in given if name not in _IGNORED_OPTIONS}
            )
        except ValueError as error:
            raise ImproperlyConfigured(f"In CACHES, {error}") from None
        self._location = location or _project_name()
        self._cache: Cache | None = None
        self._has_stock_keys = all(
            getattr(type(self), hook, None) is getattr(BaseCache, hook, None)
            for hook in ("make_key", "validate_key")
        )

    @property
    def larder(self) -> Cache:
        """The cache itself.

        It is opened on first use. Every management command makes the backends, and one that is
        run as root must not create a cache that the workers could not open.
        """
        if self._cache is None:
            self._cache = Cache(self._location, **self._options)
        return self._cache

    def _key(self, key: object, version: int | None) -> Key:
        # Django's hooks take longer than the lookup, so do without them where they would only
        # join three strings and find nothing to warn of.
        if self.key_func is default_key_func and self._has_stock_keys:
            plain = join_key(self.key_prefix, self.version if version is None else version, key)
            if plain:
                return plain
        full = self.make_key(key, version=version)
        self.validate_key(full)
        return _backend.fit_key(full)

    def get_backend_timeout(self, timeout: Any = DEFAULT_TIMEOUT) -> float | None:
        """Return seconds from now, or None for no expiry."""
        seconds: float | None = self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout
        return seconds


class LarderCache(Backend):
    """LOCATION is the cache's name, and OPTIONS are the other arguments of larder.Cache."""

    def get(self, key: object, default: Any = None, version: int | None = None) -> Any:
        return (self._cache or self.larder).get(self._key(key, version), default)

    def set(
        self, key: object, value: object, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> None:
        seconds = self.get_backend_timeout(timeout)
        _backend.store(self._cache or self.larder, self._key(key, version), value, seconds)

    def add(
        self, key: object, value: object, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        seconds = self.get_backend_timeout(timeout)
        return _backend.add(self.larder, self._key(key, version), value, seconds)

    def set_many(
        self, data: Mapping[Any, object], timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> list[Any]:
        """Return the keys that could not be stored."""
        seconds = self.get_backend_timeout(timeout)
        return [
            key
            for key, value in data.items()
            if not _backend.store(self.larder, self._key(key, version), value, seconds)
        ]

    def get_or_set(
        self, key: object, default: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> Any:
        """Of all the workers that miss the key at once, only one calls a callable default."""
        seconds = self.get_backend_timeout(timeout)
        if not callable(default) or (seconds is not None and seconds <= 0):
            return super().get_or_set(key, default, timeout, version)
        return self.larder.fetch(self._key(key, version), default, seconds)

    def touch(
        self, key: object, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        seconds = self.get_backend_timeout(timeout)
        if seconds is not None and seconds <= 0:
            return self.delete(key, version)
        return self.larder.touch(self._key(key, version), seconds)

    def incr(self, key: object, delta: Any = 1, version: int | None = None) -> Any:
        """Atomic across workers, for any kind of number. The key keeps its TTL."""
        total = _backend.increase(self.larder, self._key(key, version), delta)
        if total is None:
            raise ValueError(f"Key '{key}' not found")
        return total

    def has_key(self, key: object, version: int | None = None) -> bool:
        return self.larder.exists(self._key(key, version))

    def delete(self, key: object, version: int | None = None) -> bool:
        return self.larder.delete(self._key(key, version))

    def clear(self) -> None:
        self.larder.clear()

    # Django runs the other async methods through those above. These it would build from get and
    # set, and so lose what is promised there.

    async def aincr(self, key: object, delta: Any = 1, version: int | None = None) -> Any:
        return await sync_to_async(self.incr)(key, delta, version)

    async def aset_many(
        self, data: Mapping[Any, object], timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> list[Any]:
        failed: list[Any] = await sync_to_async(self.set_many)(data, timeout, version)
        return failed

    async def aget_or_set(
        self, key: object, default: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> Any:
        seconds = self.get_backend_timeout(timeout)
        if not callable(default) or (seconds is not None and seconds <= 0):
            return await sync_to_async(self.get_or_set)(key, default, timeout, version)
        # Waiting in sync_to_async() would hold up the one thread that it runs everything in.
        return await self.larder.afetch(self._key(key, version), sync_to_async(default), seconds)
