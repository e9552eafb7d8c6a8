"""NearCache: a redis-py client's strings, read through a cache that `larder follow` updates."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ._cache import Cache
from ._types import Name

Ticket = tuple[int, int]

# With these error handlers, encoding a decoded value gives the server's exact bytes back.
_LOSSLESS = ("strict", "surrogateescape", "surrogatepass")


def _write(command: str) -> Callable[..., Any]:
    """Return a method for a command that changes the one key that it is given first."""

    def method(self: "NearCache", name: Any, *args: Any, **options: Any) -> Any:
        try:
            return getattr(self.client, command)(name, *args, **options)
        finally:
            self.invalidate(name)

    method.__name__ = command
    method.__doc__ = f"As the client's {command}(), and drop the local copy."
    return method


def pipelined(client: Any, queue: Callable[[Any], None], raise_on_error: bool = True) -> Any:
    """Return the replies to the commands that queue() puts in a pipeline. It may run twice."""

    def attempt() -> Any:
        with client.pipeline(transaction=False) as pipeline:
            queue(pipeline)
            return pipeline.execute(raise_on_error=raise_on_error)

    try:
        return attempt()
    except Exception:
        if not hasattr(client, "nodes_manager"):
            raise
    # Refresh the cluster's nodes: in redis-py 4.3, a pipeline keeps retrying a dead primary.
    client.nodes_manager.initialize()
    return attempt()


def _check(client: Any) -> None:
    if inspect.iscoroutinefunction(client.execute_command):
        raise TypeError("NearCache needs a blocking client, not one from redis.asyncio")
    pool = getattr(client, "connection_pool", None)
    # Clients and versions of redis-py have different attributes for reading from replicas.
    if (
        getattr(client, "read_from_replicas", False)
        or getattr(client, "load_balancing_strategy", None)
        or not getattr(pool, "is_master", True)
    ):
        raise ValueError(
            "this client reads from replicas, and a value that one has yet to replace could stay "
            "cached for good: give NearCache a client that reads from primaries"
        )


class NearCache:
    """Serves a server's strings from this machine's memory, for all its workers at once.

    Its methods take and return what the client's do. A read goes to the server unless the key is
    cached, and a key is cached only while `larder follow` follows it. A write goes to the server,
    and drops the local copy.

    Args:
        cache: A Cache, or the name of one.
        client: A redis.Redis or redis.RedisCluster for the very server that is followed.
        options: With a name, the other arguments of Cache, such as size.
    """

    def __init__(self, cache: Cache | Name, client: Any, **options: Any) -> None:
        if isinstance(cache, Cache) and options:
            raise TypeError("options go with a cache's name, not with an open Cache")
        _check(client)
        self.client = client
        self.cache = cache if isinstance(cache, Cache) else Cache(cache, **options)
        if self.cache._mapping.read_only:
            raise ValueError("NearCache stores and drops copies: open the cache without read_only")

        self._encoder = client.get_encoder()
        self._database = int(client.get_connection_kwargs().get("db") or 0)
        link = self.cache.link()
        if link and link["database"] != self._database:
            warnings.warn(
                f"nothing will be cached: the client reads database {self._database}, but the "
                f"cache follows {link['upstream']}. Give both the same database.",
                RuntimeWarning,
                stacklevel=2,
            )

    def get(self, name: Any) -> Any:
        """Return the key's value, or None."""
        found = self._look_up(name)
        if isinstance(found, bytes):
            return self._encoder.decode(found)
        return self._ask_server(name, found)

    def _look_up(self, name: Any) -> bytes | Ticket | None:
        """Return the local copy, or else what _ask_server() needs. Never blocks."""
        return self.cache._near_get(self._key(name), self._database)

    def _ask_server(self, name: Any, ticket: Ticket | None) -> Any:
        key = self._key(name)
        if ticket is None:
            return self.client.get(key)

        [value] = self._read_through({key: ticket})
        if isinstance(value, Exception):
            raise value
        return value

    def mget(self, keys: Any, *more: Any) -> list[Any]:
        """Return each key's value or None, asking the server once for those that are not cached.

        The keys are not read at one instant, and in a cluster they may be in any slots.
        """
        names = [keys] if isinstance(keys, (str, bytes, memoryview, int, float)) else keys
        wanted = [self._key(name) for name in (*names, *more)]
        local = {key: self.cache._near_get(key, self._database) for key in dict.fromkeys(wanted)}
        missing = {key: found for key, found in local.items() if not isinstance(found, bytes)}

        values: dict[bytes, Any] = dict(local)
        for key, value in zip(missing, self._read_through(missing) if missing else ()):
            # To MGET, a key of another type is absent.
            if isinstance(value, Exception) and "WRONGTYPE" not in str(value):
                raise value
            values[key] = None if isinstance(value, Exception) else value
        return [self._encoder.decode(values[key]) for key in wanted]

    set = _write("set")
    setex = _write("setex")
    psetex = _write("psetex")
    setnx = _write("setnx")
    getset = _write("getset")
    getdel = _write("getdel")
    getex = _write("getex")
    append = _write("append")
    incr = _write("incr")
    incrby = _write("incrby")
    incrbyfloat = _write("incrbyfloat")
    decr = _write("decr")
    decrby = _write("decrby")
    expire = _write("expire")
    pexpire = _write("pexpire")
    expireat = _write("expireat")
    pexpireat = _write("pexpireat")
    persist = _write("persist")

    def mset(self, mapping: Mapping[Any, Any]) -> Any:
        """As the client's mset(), and drop the local copies."""
        with self.writing(*mapping) as client:
            return client.mset(mapping)

    def delete(self, *names: Any) -> Any:
        """As the client's delete(), and drop the local copies."""
        with self.writing(*names) as client:
            return client.delete(*names)

    @contextmanager
    def writing(self, *names: Any) -> Iterator[Any]:
        """Give the client for any other write to these keys, and drop their copies afterwards.

        They are dropped even after an exception, as a write that timed out may have succeeded.
        """
        try:
            yield self.client
        finally:
            self.invalidate(*names)

    def invalidate(self, *names: Any) -> None:
        """Drop the local copies now, without waiting for the follower to."""
        for name in names:
            self.cache._invalidate(self._key(name))

    def _key(self, name: Any) -> bytes:
        return bytes(self._encoder.encode(name))

    def _read_through(self, tickets: Mapping[bytes, Ticket | None]) -> list[Any]:
        """Return each key's value, None or error, and end every ticket.

        GET and PTTL need no MULTI: a change between them invalidates the ticket like any other.
        """

        def queue(pipeline: Any) -> None:
            for key, ticket in tickets.items():
                pipeline.get(key)
                if ticket:
                    pipeline.pttl(key)

        answers = [(None, 0)] * len(tickets)
        try:
            replies = iter(pipelined(self.client, queue, raise_on_error=False))
            answers = [(next(replies), next(replies) if held else 0) for held in tickets.values()]
        finally:
            self._fill(tickets, answers)
        return [value for value, _ in answers]

    def _fill(
        self, tickets: Mapping[bytes, Ticket | None], answers: Iterable[tuple[Any, Any]]
    ) -> None:
        for (key, ticket), (value, pttl) in zip(tickets.items(), answers):
            if isinstance(value, str) and self._encoder.encoding_errors in _LOSSLESS:
                value = self._encoder.encode(value)
            if ticket and isinstance(value, bytes) and isinstance(pttl, int):
                self.cache._near_fill(key, ticket, value, pttl)
            elif ticket:
                self.cache._near_fill(key, ticket, None, 0)
