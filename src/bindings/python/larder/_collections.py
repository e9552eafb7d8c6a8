"""The methods on hashes, lists and sets that take options. They follow redis-py."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Literal, TypeVar, overload

from . import _glob, _native
from ._types import Key, Keys, Member, key_bytes, listed

T = TypeVar("T", bytes, tuple[bytes, bytes], tuple[bytes, float])
F = TypeVar("F", bound=Member)  # A Mapping's keys are invariant.

_SCAN_STEP = 512


class Collections(_native.Collections):
    """Members are given as str, bytes, memoryview, int or float, and come back as bytes."""

    def hset(
        self,
        name: Key,
        key: Member | None = None,
        value: Member | None = None,
        mapping: Mapping[F, Member] | None = None,
        items: Iterable[Member] | None = None,
    ) -> int:
        """Set a field, and any in a mapping or in items, in one step. Return how many are new.

        items holds fields and values in turn.
        """
        if mapping is None and items is None:
            return self._hset(name, key, value)
        pairs: list[object] = list(items or ())
        if len(pairs) % 2:
            raise ValueError("items ends with a field: give each field a value")
        if key is not None or value is not None:
            pairs += key, value
        return self._hset(name, *pairs, *chain.from_iterable(mapping.items() if mapping else ()))

    def hmget(
        self, name: Key, keys: Member | Iterable[Member], *args: Member
    ) -> list[bytes | None]:
        """Return the value of each field, or None, as of one instant."""
        return self._hmget(name, *listed(keys), *args)

    def hincrby(self, name: Key, key: Member, amount: int = 1) -> int:
        """Add to a field's value, which is 0 if it is absent, and return the sum."""
        return self._hincrby(name, key, amount)

    def hgetall(self, name: Key) -> dict[bytes, bytes]:
        """Return the whole hash, as of one instant."""
        return dict(self._hgetall(name))

    @overload
    def lpop(self, name: Key, count: None = None) -> bytes | None: ...

    @overload
    def lpop(self, name: Key, count: int) -> list[bytes] | None: ...

    def lpop(self, name: Key, count: int | None = None) -> Any:
        """Remove and return the first element, or a list of up to count. None if there are none."""
        return _pop(self._lpop, name, count)

    @overload
    def rpop(self, name: Key, count: None = None) -> bytes | None: ...

    @overload
    def rpop(self, name: Key, count: int) -> list[bytes] | None: ...

    def rpop(self, name: Key, count: int | None = None) -> Any:
        """As lpop(), from the end."""
        return _pop(self._rpop, name, count)

    def linsert(self, name: Key, where: str, refvalue: Member, value: Member) -> int:
        """Insert "before" or "after" refvalue. Return the length, or -1 if a list lacks that."""
        if where.lower() not in ("before", "after"):
            raise ValueError(f"where must be 'before' or 'after', not {where!r}")
        return self._linsert(name, where.lower() == "after", refvalue, value)

    @overload
    def spop(self, name: Key, count: None = None) -> bytes | None: ...

    @overload
    def spop(self, name: Key, count: int) -> list[bytes]: ...

    def spop(self, name: Key, count: int | None = None) -> Any:
        """Remove and return a random member or None, or a list of up to count."""
        return _pop(self._spop, name, count)

    @overload
    def srandmember(self, name: Key, number: None = None) -> bytes | None: ...

    @overload
    def srandmember(self, name: Key, number: int) -> list[bytes]: ...

    def srandmember(self, name: Key, number: int | None = None) -> Any:
        """As spop(), but remove nothing. A negative number gives that many, which may repeat."""
        if number is None:
            return _pop(self._srandmember, name, None)
        return self._srandmember(name, number)

    def sinter(self, keys: Keys, *args: Key) -> set[bytes]:
        """Return the members that are in every set. Not atomic across keys."""
        return self._sinter(*_some(keys, args))

    def sunion(self, keys: Keys, *args: Key) -> set[bytes]:
        """Return the members that are in any set. Not atomic across keys."""
        return self._sunion(*_some(keys, args))

    def sdiff(self, keys: Keys, *args: Key) -> set[bytes]:
        """Return the members that are in the first set and no other. Not atomic across keys."""
        return self._sdiff(*_some(keys, args))

    @overload
    def hscan_iter(
        self, name: Key, match: Key | None = None, count: int | None = None,
        no_values: Literal[False] | None = None,
    ) -> Iterator[tuple[bytes, bytes]]: ...

    @overload
    def hscan_iter(
        self, name: Key, match: Key | None = None, count: int | None = None,
        *, no_values: Literal[True],
    ) -> Iterator[bytes]: ...

    def hscan_iter(
        self, name: Key, match: Key | None = None, count: int | None = None,
        no_values: bool | None = None,
    ) -> Any:
        """Yield fields and values in constant memory. A field that lasts comes exactly once.

        Args:
            match: Yield only the fields that match this pattern, as in Redis.
            count: About how many to read at a time.
            no_values: Yield the fields alone.
        """
        pairs = walk(self._hscan, name, match, count)
        return (field for field, _ in pairs) if no_values else pairs

    def sscan_iter(
        self, name: Key, match: Key | None = None, count: int | None = None
    ) -> Iterator[bytes]:
        """As hscan_iter(), for a set's members."""
        return walk(self._sscan, name, match, count)

    def lscan_iter(
        self, name: Key, match: Key | None = None, count: int | None = None
    ) -> Iterator[bytes]:
        """As hscan_iter(), for a list's elements. It keeps its place through pushes and pops."""
        return walk(self._lscan, name, match, count)


def _some(keys: Keys, more: tuple[Key, ...]) -> list[Key]:
    if not (every := [*listed(keys), *more]):
        raise ValueError("there are no keys: give one or more")
    return every


def checked(count: int) -> int:
    """Return a number of members, unless it is negative."""
    if count < 0:
        raise ValueError(f"count must be 0 or more, not {count}")
    return count


def _pop(
    method: Callable[[Key, int], list[bytes] | None], name: Key, count: int | None
) -> list[bytes] | bytes | None:
    if count is not None:
        return method(name, checked(count))
    members = method(name, 1)
    return members[0] if members else None


def walk(
    step: Callable[[Key, int, int], tuple[int, list[T]]],
    name: Key,
    match: Key | None,
    count: int | None,
) -> Iterator[T]:
    """Yield what the steps of a scan give."""
    matches = None if match is None else _glob.matcher(key_bytes(match))
    cursor = 0
    while True:
        cursor, members = step(name, cursor, checked(count or _SCAN_STEP))
        if matches:
            members = [m for m in members if matches(m if isinstance(m, bytes) else m[0])]
        yield from members
        if not cursor:
            return
