"""A Django cache backend that keeps its keys in Redis or Valkey, and reads them through larder.

    CACHES = {"default": {
        "BACKEND": "larder.django_near.LarderNearCache", "LOCATION": "pages",
        "OPTIONS": {"upstream": "redis://db.example:6379/0", "size": "32M", "owner": "www-data"},
    }}

Values are stored as Django's own RedisCache stores them, so the two can share a server.
"""

import functools
import itertools
import math
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import redis
import redis.lock
from asgiref.sync import sync_to_async
from django.core.cache.backends.base import DEFAULT_TIMEOUT
from django.core.exceptions import ImproperlyConfigured

from . import _failures
from ._django_patterns import KeyPattern
from ._django_redis import check_conditions
from ._near import NearCache, pipelined
from ._threads import raise_if_it_needs_a_thread, without_hop
from ._types import Key, Name
from .django import Backend
from .errors import UnreadableError, raise_unreadable

_PICKLE_PROTOCOL = 5
_ABSENT = object()
_LONGEST_MS = 2**62  # The server refuses a deadline that overflows.
_ITERSIZE = 1000  # How many keys the server examines, or deletes, in one round trip.

# Gives the sum as text, since Lua's numbers are doubles, or nothing if the key is absent.
_INCREMENT = """
if redis.call('EXISTS', KEYS[1]) == 0 then return false end
redis.call('INCRBY', KEYS[1], ARGV[1])
return redis.call('GET', KEYS[1])
"""
_SWAP = """
return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL')
"""
_DELETE_IF_EQUAL = """
return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1])
"""


@functools.cache
def _client(upstream: str | Callable[[], Any]) -> Any:
    """Return the process's one client. Django makes a backend for each thread or greenlet."""
    return redis.Redis.from_url(upstream) if isinstance(upstream, str) else upstream()


def _dumps(value: object) -> bytes:
    if type(value) is int and value.bit_length() <= 64:
        return b"%d" % value
    return pickle.dumps(value, _PICKLE_PROTOCOL)


def _loads(data: bytes) -> Any:
    if not data.startswith(pickle.PROTO):
        return int(data)
    try:
        return pickle.loads(data)
    except MemoryError:
        raise
    except Exception as cause:
        raise_unreadable(data, cause)


class _Lock(redis.lock.Lock):  # type: ignore[misc]
    """A lock on the server. It is a key there, of which has_key() may have kept a copy."""

    near: NearCache

    def release(self) -> None:
        with self.near.writing(self.name):
            super().release()


class LarderNearCache(Backend):
    """LOCATION names the local cache, and OPTIONS are the other arguments of larder.Cache.

    OPTIONS["upstream"] is the server's URL, or a function that returns a redis-py client.
    """

    _other_options = *Backend._other_options, "UPSTREAM"
    _outages = *Backend._outages, redis.RedisError, redis.exceptions.RedisClusterException

    def __init__(self, location: Name, params: Mapping[str, Any]) -> None:
        options = {name.upper(): value for name, value in params.get("OPTIONS", {}).items()}
        self._upstream = options.get("UPSTREAM")
        if "://" in str(location) or not (
            isinstance(self._upstream, str) or callable(self._upstream)
        ):
            raise ImproperlyConfigured(
                "In CACHES, LarderNearCache takes the local cache's name as LOCATION, and the "
                "server's URL, or a function that returns a client, as OPTIONS['upstream']"
            )
        super().__init__(location, params)

    @functools.cached_property
    def near(self) -> NearCache:
        """The NearCache beneath, which is made on first use."""
        client = _client(self._upstream)
        if client.get_encoder().decode_responses:
            raise ImproperlyConfigured("In CACHES, upstream must not have decode_responses set")
        return NearCache(self.larder, client)

    def _milliseconds(self, timeout: Any) -> int | None:
        """Return None for no expiry, and 0 for at once."""
        seconds = self.get_backend_timeout(timeout)
        return None if seconds is None else math.ceil(min(max(seconds * 1000, 0), _LONGEST_MS))

    def _value(self, name: Key, data: bytes | None, default: Any) -> Any:
        try:
            return default if data is None else _loads(data)
        except UnreadableError as error:
            raise_if_it_needs_a_thread(error)
            self._discard(name, error)
            return default

    def _discard(self, name: Key, error: UnreadableError) -> None:
        """Remove a value that cannot be unpickled, or add() could never put another there."""
        _failures.log_unreadable(self.larder, error)
        with self.near.writing(name) as client:
            client.eval(_DELETE_IF_EQUAL, 1, name, error.pickled)

    def get(self, key: object, default: Any = None, version: int | None = None) -> Any:
        name = self._key(key, version)
        return self._value(name, self.near.get(name), default)

    async def aget(self, key: object, default: Any = None, version: int | None = None) -> Any:
        """Only a read that must ask the server goes to a thread."""
        name = self._key(key, version)
        found = self.near._look_up(name)
        if not isinstance(found, bytes):
            found = await sync_to_async(self.near._ask_server)(name, found)
        try:
            return default if found is None else await without_hop(_loads, found)
        except UnreadableError:
            return await sync_to_async(self._value)(name, found, default)

    def get_many(self, keys: Iterable[Any], version: int | None = None) -> dict[Any, Any]:
        names = {key: self._key(key, version) for key in keys}
        found = zip(names.items(), self.near.mget(names.values()))
        values = {key: self._value(name, data, _ABSENT) for (key, name), data in found}
        return {key: value for key, value in values.items() if value is not _ABSENT}

    def has_key(self, key: object, version: int | None = None) -> bool:
        return self.near.get(self._key(key, version)) is not None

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
        check_conditions(nx, xx)
        if nx:
            return self.add(key, value, timeout, version)
        if not xx:
            return not self.set_many({key: value}, timeout, version)
        name, lifetime = self._key(key, version), self._milliseconds(timeout)
        with self.near.writing(name) as client:
            if lifetime == 0:
                return bool(client.delete(name))
            return bool(client.set(name, _dumps(value), px=lifetime, xx=True))

    def set_many(
        self, data: Mapping[Any, object], timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> list[Any]:
        lifetime = self._milliseconds(timeout)
        if lifetime == 0:
            self._delete([self._key(key, version) for key in data])
            return []
        values = {self._key(key, version): _dumps(value) for key, value in data.items()}

        def queue(pipeline: Any) -> None:
            for name, value in values.items():
                pipeline.set(name, value, px=lifetime)

        with self.near.writing(*values) as client:
            pipelined(client, queue)
        return []

    def add(
        self, key: object, value: object, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        name, lifetime = self._key(key, version), self._milliseconds(timeout)
        with self.near.writing(name) as client:
            if lifetime == 0:
                return not client.exists(name)
            return bool(client.set(name, _dumps(value), px=lifetime, nx=True))

    def touch(
        self, key: object, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        name, lifetime = self._key(key, version), self._milliseconds(timeout)
        with self.near.writing(name) as client:
            if lifetime is None:
                return bool(client.persist(name) or client.exists(name))
            return bool(client.pexpire(name, lifetime))

    def pttl(self, key: object, version: int | None = None) -> int | None:
        left: int = self.near.client.pttl(self._key(key, version))
        return None if left == -1 else max(left, 0)

    def incr(
        self,
        key: object,
        delta: Any = 1,
        version: int | None = None,
        ignore_key_check: bool = False,
    ) -> Any:
        """Atomic across machines, for any kind of number. The key keeps its TTL.

        With ignore_key_check, an absent key becomes delta, with no expiry.
        """
        name = self._key(key, version)
        with self.near.writing(name) as client:
            while True:
                try:
                    if (total := _increase(client, name, delta)) is not None:
                        return total
                except UnreadableError as error:
                    self._discard(name, error)
                if not ignore_key_check:
                    raise ValueError(f"Key '{key}' not found")
                if client.set(name, _dumps(delta), nx=True):
                    return delta

    async def aincr(
        self, key: object, delta: Any = 1, version: int | None = None, **options: bool
    ) -> Any:
        """Atomic too. Django would build it from get and set."""
        return await sync_to_async(self.incr)(key, delta, version, **options)

    def delete(self, key: object, version: int | None = None) -> bool:
        return bool(self.near.delete(self._key(key, version)))

    def delete_many(self, keys: Iterable[Any], version: int | None = None) -> int:
        """Return how many were there."""
        return self._delete([self._key(key, version) for key in keys])

    def _delete(self, names: Sequence[Key]) -> int:
        return int(self.near.delete(*names)) if names else 0

    def lock(
        self,
        key: object,
        version: int | None = None,
        timeout: float | None = None,
        sleep: float = 0.1,
        **options: Any,
    ) -> Any:
        """Return a redis-py Lock, which is on the server and so holds across machines."""
        lock = _Lock(self.near.client, self._key(key, version), timeout, sleep, **options)
        lock.near = self.near
        return lock

    def _matching(self, pattern: KeyPattern, itersize: int | None) -> Iterator[bytes]:
        yield from self.near.client.scan_iter(match=pattern.glob, count=itersize or _ITERSIZE)

    def _delete_matching(self, pattern: KeyPattern, itersize: int | None) -> int:
        names, deleted = self._matching(pattern, itersize), 0
        while batch := list(itertools.islice(names, itersize or _ITERSIZE)):
            deleted += self._delete(batch)
        return deleted

    def clear(self) -> None:
        """Empty the server's whole database, as RedisCache does."""
        try:
            self.near.client.flushdb()
        finally:
            if self.larder.link():
                self.larder.clear()


def _increase(client: Any, name: Key, delta: Any) -> Any:
    """Return the key's new value, or None if it is absent."""
    if type(delta) is int:
        try:
            data = client.eval(_INCREMENT, 1, name, delta)
            return None if data is None else int(data)
        except redis.ResponseError as error:
            if "not an integer" not in str(error) and "overflow" not in str(error):
                raise
    while (data := client.get(name)) is not None:
        total = _loads(data) + delta
        if client.eval(_SWAP, 1, name, data, _dumps(total)):
            return total
    return None
