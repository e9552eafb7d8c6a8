"""Cache: opening and closing, and the operations that are built on the native ones."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import CoroutineType, GeneratorType
from typing import Any, NoReturn, TypeVar

from . import _mappings, _native, _waits
from ._collections import Collections
from ._events import Subscribing
from ._expiry import Expiring
from ._locks import Locking
from ._memoize import Memoizing
from ._queues import Queues
from ._sorted_sets import SortedSets
from ._types import (
    Duration,
    Key,
    Name,
    Size,
    absolute,
    bytes_or_text,
    is_off,
    key_bytes,
    size_or_off,
)
from .errors import InvalidError

T = TypeVar("T")
K = TypeVar("K", bound=Key)
CacheT = TypeVar("CacheT", bound="Cache")

_ABSENT = object()


def _permissions(mode: int | str | None) -> int | None:
    if isinstance(mode, str) and re.fullmatch(r"\s*(0o?)?[0-7]{3}\s*", mode):
        return int(mode, 8)
    # Refuse a mode that looks like octal typed as decimal: 440 is 0o670, which is group-writable.
    if isinstance(mode, str) or re.fullmatch(r"[46][046]{2}", str(mode)):
        raise InvalidError(f"{mode!r} is not a file's permissions; give them in octal, as 0o660")
    return mode


class Cache(
    Memoizing,
    Collections,
    SortedSets,
    Expiring,
    Locking,
    Queues,
    Subscribing,
    _native.Admin,
    _native.Near,
    _native.Transactions,
):
    """A cache that every process of the machine may open by name.

    Threads may share one, and a forked child may keep using it. Keys are str or bytes, of up to
    4,096 bytes. Values of type bytes, str, int and float are stored plainly, and others are
    pickled. Durations are seconds or timedeltas.

    Args:
        name: A name such as "pages", or a path. None makes an anonymous cache, which only forked
            children share.
        size: The ceiling, in bytes or as text such as "64M". A new cache gets 32M by default.
        policy: How to evict, such as "allkeys-lru". A new cache gets "adaptive" by default.
        events_size: How much of the ceiling to give to the ring of expiry and eviction events.
        compress_above: Longer values are compressed.
        disk: A file on a local disk, to which cold values of 1 KiB or more go instead of being
            evicted. "off" removes the file.
        disk_size: That file's size. A new one gets 1G by default.
        owner: "USER", "USER:GROUP" or ":GROUP": the owner of a new file, or of one to accept.
        mode: The file's permissions. A new cache gets 0o600 by default.
        create: If false, raise NoCacheError rather than create the cache.
        read_only: Never create, count or change anything.
    """

    _creation = _native.CREATE_IF_MISSING

    def __init__(
        self,
        name: Name | None,
        size: Size = None,
        *,
        policy: str | None = None,
        events_size: Size = None,
        compress_above: Size = None,
        disk: Name | None = None,
        disk_size: Size = None,
        owner: str | int | None = None,
        mode: int | str | None = None,
        create: bool = True,
        read_only: bool = False,
    ) -> None:
        options = {
            "size": bytes_or_text(size),
            "policy": policy,
            "events_size": bytes_or_text(events_size),
            "compress_above": bytes_or_text(compress_above),
            "disk": None if disk is None else b"off" if is_off(disk) else absolute(disk),
            "disk_size": size_or_off(disk_size),
            "owner": None if owner is None else str(owner),
            "mode": _permissions(mode),
        }
        given = {option: value for option, value in options.items() if value is not None}
        creation = self._creation if create else _native.CREATE_NEVER
        self._mapping = _mappings.attach(self, name, creation, read_only, given)
        if read_only or not create:
            self.info()  # The mapping may be of a cache that has been removed since.

    @property
    def name(self) -> str | None:
        """The name or the absolute path, or None for an anonymous cache."""
        return self._mapping.name

    def close(self) -> None:
        """Stop using the cache, which stays. Closing its last Cache unmaps it from the process."""
        _mappings.detach(self, self._mapping)

    def transaction(self, key: Key, steps: "Callable[[Cache], T]") -> T:
        """Call steps(t), and publish its changes to the key all at once. Return what it returns.

        `t` has the methods of a Cache, for this key and this thread alone. If steps() raises, the
        key is unchanged. If another writer changes the key meanwhile, steps() runs again, so it
        should have no other effects.
        """
        with _waits.turn((self._mapping, key_bytes(key))):
            return self._transact(key, steps)

    def _transact(self, key: Key, steps: "Callable[[Cache], T]") -> T:
        view = _View(self, key)
        try:
            while True:
                try:
                    result = steps(view)
                except Exception:
                    if view._rollback():
                        raise
                    continue
                if isinstance(result, (CoroutineType, GeneratorType)):
                    result.close()
                    raise TypeError(
                        "a transaction's steps cannot be async or give a generator, which would "
                        "run too late: use a plain function"
                    )
                if view._commit():
                    return result
        finally:
            view._use(None)

    def get_many(self, keys: Iterable[K]) -> dict[K, Any]:
        """Return the values of those keys that have one. Each read is atomic; the batch is not."""
        return {key: value for key in keys if (value := self.get(key, _ABSENT)) is not _ABSENT}

    def set_many(self, values: Mapping[K, object], ttl: Duration = None) -> None:
        """Set several keys in order, stopping at the first failure."""
        for key, value in values.items():
            self.set(key, value, ttl)

    def delete_many(self, keys: Iterable[Key]) -> int:
        """Remove several keys, and return how many were there."""
        return sum(map(self.delete, keys))

    def decr(self, key: Key, delta: int = 1, ttl: Duration = None) -> int:
        """As incr(), but subtract."""
        return self.incr(key, -delta, ttl)

    def append(self, key: Key, value: str | bytes) -> int:
        """Add to the end of a str or bytes value, or create it. Return its length in bytes."""
        if not isinstance(value, str):
            return self._append(key, value)
        data = value.encode()
        # Try add() first, so that a new key is a str. The library would create it as bytes.
        return len(data) if self.add(key, data.decode()) else self._append(key, data)

    def keys(self, prefix: Key = "") -> Iterator[Key]:
        """Yield the keys that start with prefix, changing no counter or eviction order.

        A key that exists throughout the scan comes exactly once. It is a str, unless the prefix
        is bytes or the key is not UTF-8.
        """
        start = key_bytes(prefix)
        cursor = 0
        while found := self._scan(cursor):
            cursor, key = found
            if key.startswith(start):
                yield _text_if_valid(key) if isinstance(prefix, str) else key

    def __iter__(self) -> Iterator[Key]:
        return self.keys()

    def __contains__(self, key: Key) -> bool:
        return self.exists(key)

    def __getitem__(self, key: Key) -> Any:
        value = self.get(key, _ABSENT)
        if value is _ABSENT:
            raise KeyError(key)
        return value

    def __setitem__(self, key: Key, value: object) -> None:
        self.set(key, value)

    def __delitem__(self, key: Key) -> None:
        if not self.delete(key):
            raise KeyError(key)

    def __enter__(self: CacheT) -> CacheT:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle by name, so that multiprocessing can hand a Cache to a worker."""
        mapping = self._mapping
        if mapping.name is None:
            raise TypeError("only a forked child can share an anonymous Cache: give it a name")
        create = mapping.creation != _native.CREATE_NEVER
        options = dict(mapping.options, create=create, read_only=mapping.read_only)
        return functools.partial(type(self), mapping.name, **options), ()

    def __repr__(self) -> str:
        return f"larder.Cache({self.name!r})"


class _View(Cache):
    """A transaction's private version of one key."""

    def __init__(self, cache: Cache, key: Key) -> None:
        self._mapping = cache._mapping
        self._use(cache._begin(key))

    def close(self) -> None:
        """Do nothing. A transaction ends when its steps return."""

    def _raise_closed(self) -> NoReturn:
        raise InvalidError("the transaction is over: begin another, or use the Cache itself")

    def __reduce__(self) -> NoReturn:
        raise TypeError("a transaction cannot be pickled: pass the Cache itself")

    def __repr__(self) -> str:
        return f"<a transaction of {super().__repr__()}>"


def _text_if_valid(key: bytes) -> Key:
    try:
        return key.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return key
