"""A cache backend for Django 3.2 to 6.0.

    CACHES = {"default": {
        "BACKEND": "larder.django.LarderCache",
        "LOCATION": "pages",
        "OPTIONS": {"size": "32M", "owner": "www-data"},
    }}
"""

import functools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache, default_key_func
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from . import _backend, _django_checks, _django_outages, _failures, _fetch, _mappings, _settings
from ._cache import Cache
from ._django_patterns import KeyPattern
from ._django_redis import DjangoRedisMethods, check_conditions
from ._glob import matcher
from ._locks import Lock
from ._native import join_key
from ._settings import Options
from ._threads import raise_if_it_needs_a_thread, without_hop
from ._types import Key, Name
from .errors import Error, UnreadableError


class Backend(DjangoRedisMethods):
    """The settings and keys of a backend with a larder cache."""

    # The OPTIONS that are not Cache's. Django's own backends cull by the first two, and here the
    # size is the only limit.
    _other_options: tuple[str, ...] = "MAX_ENTRIES", "CULL_FREQUENCY", "IGNORE_EXCEPTIONS"
    # The errors that IGNORE_EXCEPTIONS covers.
    _outages: tuple[type[Exception], ...] = (Error,)

    def __init__(self, location: Name, params: Mapping[str, Any]) -> None:
        super().__init__(params)
        # Django would silently make it 300 seconds.
        if isinstance(timeout := params.get("TIMEOUT"), timedelta):
            self.default_timeout = timeout.total_seconds()
        self._options = self._cache_options(location, params)
        self._location = location
        self._cache: Cache | None = None
        self._has_stock_keys = all(
            getattr(type(self), hook, None) is getattr(BaseCache, hook, None)
            for hook in ("make_key", "validate_key")
        )
        if _ignores_exceptions(params):
            _django_outages.ignore(self, str(location), self._outages)

    @classmethod
    def _cache_options(cls, location: object, params: Mapping[str, Any]) -> Options:
        """Check an alias's settings, and return its arguments for Cache."""
        if not location or not isinstance(location, (str, os.PathLike)):
            raise ImproperlyConfigured(
                'In CACHES, larder needs a name for the cache, such as "LOCATION": "mysite". '
                "Choose one that no other site on this machine uses."
            )
        given = params.get("OPTIONS", {})
        try:
            return _settings.cache_options(
                {name: given[name] for name in given if name.upper() not in cls._other_options}
            )
        except ValueError as error:
            raise ImproperlyConfigured(f"In CACHES, {error}") from None

    @property
    def larder(self) -> Cache:
        """The cache itself, which is opened on first use and created by the first write."""
        if self._cache is None:
            self._cache = _settings.open_cache(self._location, self._options, self._peers)
        return self._cache

    def _peers(self) -> list[Options]:
        aliases = _aliases_by_file().get(_mappings.file_of(self._location), {})
        return [options for _, options in aliases.values()]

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
        return _backend.seconds(self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout)


def _ignores_exceptions(params: Mapping[str, Any]) -> bool:
    options = {name.upper(): value for name, value in params.get("OPTIONS", {}).items()}
    default = settings.configured and getattr(settings, "DJANGO_REDIS_IGNORE_EXCEPTIONS", False)
    choice = options.get("IGNORE_EXCEPTIONS", default)
    if isinstance(choice, str):  # Even "False" would count as true.
        raise ImproperlyConfigured(f"IGNORE_EXCEPTIONS must be True or False, not {choice!r}")
    return bool(choice)


def _aliases_by_file() -> dict[str, dict[str, tuple[Name, Options]]]:
    """Return the name and options of each of larder's aliases in CACHES, by file and alias."""
    found: dict[str, dict[str, tuple[Name, Options]]] = {}
    for alias, params in (settings.CACHES if settings.configured else {}).items():
        try:
            kind, location = import_string(params["BACKEND"]), params["LOCATION"]
            if isinstance(kind, type) and issubclass(kind, Backend):
                options = kind._cache_options(location, params)
                found.setdefault(_mappings.file_of(location), {})[alias] = location, options
        except (KeyError, ImportError, ImproperlyConfigured):
            continue  # Using that alias raises the error. The others still work.
    return found


def _check_caches(**unused: object) -> list[Any]:
    return list(_django_checks.check_caches(_aliases_by_file()))


_django_checks.register(_check_caches)


def _scan(step: Callable[[int], tuple[int, bytes] | None], pattern: KeyPattern) -> Iterator[bytes]:
    matches, cursor = matcher(pattern.glob), 0
    while found := step(cursor):
        cursor, key = found
        if matches(key):
            yield key


class LarderCache(Backend):
    """LOCATION is the cache's name, and OPTIONS are the other arguments of larder.Cache."""

    def get(self, key: object, default: Any = None, version: int | None = None) -> Any:
        full = self._key(key, version)
        try:
            return (self._cache or self.larder).get(full, default)
        except UnreadableError as error:
            raise_if_it_needs_a_thread(error)
            _failures.discard_unreadable(self.larder, full, error)
            return default

    def set(
        self,
        key: object,
        value: object,
        timeout: Any = DEFAULT_TIMEOUT,
        version: int | None = None,
        nx: bool = False,
        xx: bool = False,
    ) -> bool:
        """Tell whether it was stored. With nx the key must be absent, and with xx present."""
        full, seconds = self._key(key, version), self.get_backend_timeout(timeout)
        if nx or xx:
            check_conditions(nx, xx)
            return (_backend.add if nx else _backend.replace)(self.larder, full, value, seconds)
        return _backend.store(self._cache or self.larder, full, value, seconds)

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
        read_again = functools.partial(self.get, key, version=version)
        full = self._key(key, version)
        return _fetch.fetch(self.larder, full, default, seconds, if_lost=read_again)

    def touch(
        self, key: object, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        seconds = self.get_backend_timeout(timeout)
        if seconds is not None and seconds <= 0:
            return self.delete(key, version)
        return self.larder.touch(self._key(key, version), seconds)

    def incr(
        self,
        key: object,
        delta: Any = 1,
        version: int | None = None,
        ignore_key_check: bool = False,
    ) -> Any:
        """Atomic across workers, for any kind of number. The key keeps its TTL.

        With ignore_key_check, an absent key becomes delta, with no expiry.
        """
        full = self._key(key, version)
        while (total := _backend.increase(self.larder, full, delta)) is None:
            if not ignore_key_check:
                raise ValueError(f"Key '{key}' not found")
            if self.larder.add(full, delta):
                return delta
        return total

    def has_key(self, key: object, version: int | None = None) -> bool:
        """A lock that is held counts, as it is a key to django-redis."""
        full = self._key(key, version)
        return _backend.exists(self.larder, full) or self.larder.lock(full).locked()

    def pttl(self, key: object, version: int | None = None) -> int | None:
        seconds = self.larder.ttl(self._key(key, version)) or 0
        return None if seconds == math.inf else round(seconds * 1000)

    def delete(self, key: object, version: int | None = None) -> bool:
        return self.larder.delete(self._key(key, version))

    def delete_many(self, keys: Iterable[Any], version: int | None = None) -> int:
        """Return how many were there."""
        return sum(bool(self.delete(key, version=version)) for key in keys)

    def clear(self) -> None:
        self.larder.clear()

    def lock(
        self,
        key: object,
        version: int | None = None,
        timeout: float | None = None,
        sleep: float = 0.1,
        **options: Any,
    ) -> Lock:
        """Return a lock for this machine's workers. The options are those of Cache.lock()."""
        return self.larder.lock(self._key(key, version), timeout=timeout, sleep=sleep, **options)

    def _matching(self, pattern: KeyPattern, itersize: int | None) -> Iterator[bytes]:
        return _scan(self.larder._scan, pattern)

    def _delete_matching(self, pattern: KeyPattern, itersize: int | None) -> int:
        """Cancel the leases too, so that no get_or_set() that has begun stores its result."""
        if pattern.prefix:
            return self.larder.delete_prefix(pattern.prefix)
        return self.larder.delete_many(_scan(self.larder._scan_with_leases, pattern))

    # Django builds its other async methods from these.

    async def aget(self, key: object, default: Any = None, version: int | None = None) -> Any:
        return await without_hop(self.get, key, default, version)

    async def aget_many(self, keys: Iterable[Any], version: int | None = None) -> Any:
        return await without_hop(self.get_many, list(keys), version)

    async def aset(
        self,
        key: object,
        value: object,
        timeout: Any = DEFAULT_TIMEOUT,
        version: int | None = None,
        **conditions: bool,
    ) -> bool:
        store = functools.partial(self.set, **conditions)
        return await without_hop(store, key, value, timeout, version)

    async def aadd(
        self, key: object, value: object, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        return await without_hop(self.add, key, value, timeout, version)

    async def aset_many(
        self, data: Mapping[Any, object], timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> list[Any]:
        return await without_hop(self.set_many, data, timeout, version)

    async def atouch(
        self, key: object, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        return await without_hop(self.touch, key, timeout, version)

    async def aincr(
        self, key: object, delta: Any = 1, version: int | None = None, **options: bool
    ) -> Any:
        return await without_hop(functools.partial(self.incr, **options), key, delta, version)

    async def ahas_key(self, key: object, version: int | None = None) -> bool:
        return await without_hop(self.has_key, key, version)

    async def adelete(self, key: object, version: int | None = None) -> bool:
        return await without_hop(self.delete, key, version)

    async def aclear(self) -> None:
        await without_hop(self.clear)

    async def aget_or_set(
        self, key: object, default: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> Any:
        """As get_or_set(). A callable default runs in a thread, so it may use the database."""
        if not callable(default):
            return await without_hop(self.get_or_set, key, default, timeout, version)
        seconds = self.get_backend_timeout(timeout)
        if seconds is not None and seconds <= 0:
            return await sync_to_async(self.get_or_set)(key, default, timeout, version)

        async def compute() -> Any:
            return await sync_to_async(default)()

        read_again = functools.partial(self.get, key, version=version)
        full = self._key(key, version)
        return await _fetch.afetch(self.larder, full, compute, seconds, if_lost=read_again)
