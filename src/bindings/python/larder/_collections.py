"""The methods on collections that take options. Names and arguments follow redis-py."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Literal, TypeVar, overload

from . import _native
from ._types import Bound, Key, Member, Scored

T = TypeVar("T")
F = TypeVar("F", bound=Member)  # A Mapping's keys are invariant.

_SCAN_STEP = 512


class Collections(_native.Collections):
    """Members are given as str, bytes, int or float, and come back as bytes."""

    def hset(
        self,
        key: Key,
        field: Member | None = None,
        value: Member | None = None,
        mapping: Mapping[F, Member] | None = None,
    ) -> int:
        """Set a field, those of a mapping, or both, in one step. Return how many are new."""
        pair = () if field is None and value is None and mapping is not None else (field, value)
        if mapping is None:
            return self._hset(key, *pair)
        return self._hset(key, *pair, *chain.from_iterable(mapping.items()))

    def hmget(
        self, key: Key, fields: Member | Iterable[Member], *more: Member
    ) -> list[bytes | None]:
        """Return the value of each field, or None, as of one instant."""
        if isinstance(fields, (str, bytes, int, float)):
            return self._hmget(key, fields, *more)
        return self._hmget(key, *fields, *more)

    def hincrby(self, key: Key, field: Member, amount: int = 1) -> int:
        """Add to a field's value, which is 0 if it is absent, and return the sum."""
        return self._hincrby(key, field, amount)

    def hgetall(self, key: Key) -> dict[bytes, bytes]:
        """Return the whole hash, as of one instant."""
        return dict(self._hgetall(key))

    @overload
    def lpop(self, key: Key, count: None = None) -> bytes | None: ...

    @overload
    def lpop(self, key: Key, count: int) -> list[bytes] | None: ...

    def lpop(self, key: Key, count: int | None = None) -> Any:
        """Remove and return the first element, or a list of up to count. None if there are none."""
        return _pop(self._lpop, key, count)

    @overload
    def rpop(self, key: Key, count: None = None) -> bytes | None: ...

    @overload
    def rpop(self, key: Key, count: int) -> list[bytes] | None: ...

    def rpop(self, key: Key, count: int | None = None) -> Any:
        """As lpop(), from the end."""
        return _pop(self._rpop, key, count)

    def linsert(self, key: Key, where: str, pivot: Member, element: Member) -> int:
        """Insert "before" or "after" pivot. Return the length, or -1 if a list has no pivot."""
        if where.lower() not in ("before", "after"):
            raise ValueError(f"where must be 'before' or 'after', not {where!r}")
        return self._linsert(key, where.lower() == "after", pivot, element)

    @overload
    def spop(self, key: Key, count: None = None) -> bytes | None: ...

    @overload
    def spop(self, key: Key, count: int) -> list[bytes]: ...

    def spop(self, key: Key, count: int | None = None) -> Any:
        """Remove and return a random member or None, or a list of up to count."""
        return _pop(self._spop, key, count)

    @overload
    def srandmember(self, key: Key, count: None = None) -> bytes | None: ...

    @overload
    def srandmember(self, key: Key, count: int) -> list[bytes]: ...

    def srandmember(self, key: Key, count: int | None = None) -> Any:
        """As spop(), but remove nothing. A negative count gives that many, which may repeat."""
        if count is None:
            return _pop(self._srandmember, key, None)
        return self._srandmember(key, count)

    def zadd(
        self,
        key: Key,
        mapping: Mapping[F, float],
        *,
        nx: bool = False,
        xx: bool = False,
        gt: bool = False,
        lt: bool = False,
        ch: bool = False,
    ) -> int:
        """Give members their scores in one step. Return how many are new, or with ch changed.

        nx only adds, and xx only changes. gt and lt change a score only upward or downward.
        """
        # The numbers are those of LARDER_ZADD_*.
        flags = bool(nx) | bool(xx) << 1 | bool(gt) << 2 | bool(lt) << 3 | bool(ch) << 4
        return self._zadd(key, flags, *chain.from_iterable(mapping.items()))

    def zincrby(self, key: Key, amount: float, member: Member) -> float:
        """Add to a member's score, which is 0 if it is absent, and return the sum."""
        return self._zincrby(key, member, amount)

    @overload
    def zrange(
        self, key: Key, start: int, stop: int, *, withscores: Literal[False] = False
    ) -> list[bytes]: ...

    @overload
    def zrange(self, key: Key, start: int, stop: int, *, withscores: Literal[True]) -> Scored: ...

    def zrange(self, key: Key, start: int, stop: int, *, withscores: bool = False) -> Any:
        """Return the members from start to stop, both included, counting from the lowest score."""
        return self._zrange(key, start, stop, False, withscores)

    @overload
    def zrevrange(
        self, key: Key, start: int, stop: int, *, withscores: Literal[False] = False
    ) -> list[bytes]: ...

    @overload
    def zrevrange(
        self, key: Key, start: int, stop: int, *, withscores: Literal[True]
    ) -> Scored: ...

    def zrevrange(self, key: Key, start: int, stop: int, *, withscores: bool = False) -> Any:
        """As zrange(), counting from the highest score."""
        return self._zrange(key, start, stop, True, withscores)

    @overload
    def zrangebyscore(
        self, key: Key, min: Bound, max: Bound, start: int = 0, num: int = -1,
        *, withscores: Literal[False] = False,
    ) -> list[bytes]: ...

    @overload
    def zrangebyscore(
        self, key: Key, min: Bound, max: Bound, start: int = 0, num: int = -1,
        *, withscores: Literal[True],
    ) -> Scored: ...

    def zrangebyscore(
        self, key: Key, min: Bound, max: Bound, start: int = 0, num: int = -1,
        *, withscores: bool = False,
    ) -> Any:
        """Return the members with scores from min to max: up to num, after skipping start."""
        return self._zrangebyscore(key, min, max, start, num, False, withscores)

    @overload
    def zrevrangebyscore(
        self, key: Key, max: Bound, min: Bound, start: int = 0, num: int = -1,
        *, withscores: Literal[False] = False,
    ) -> list[bytes]: ...

    @overload
    def zrevrangebyscore(
        self, key: Key, max: Bound, min: Bound, start: int = 0, num: int = -1,
        *, withscores: Literal[True],
    ) -> Scored: ...

    def zrevrangebyscore(
        self, key: Key, max: Bound, min: Bound, start: int = 0, num: int = -1,
        *, withscores: bool = False,
    ) -> Any:
        """As zrangebyscore(), from max down to min."""
        return self._zrangebyscore(key, min, max, start, num, True, withscores)

    def zpopmin(self, key: Key, count: int = 1) -> Scored:
        """Remove and return up to count members with the lowest scores, lowest first."""
        return self._zpopmin(key, _checked(count))

    def zpopmax(self, key: Key, count: int = 1) -> Scored:
        """Remove and return up to count members with the highest scores, highest first."""
        return self._zpopmax(key, _checked(count))

    def hscan_iter(self, key: Key) -> Iterator[tuple[bytes, bytes]]:
        """Yield fields and values in constant memory. A field that lasts comes exactly once."""
        return _walk(self._hscan, key)

    def sscan_iter(self, key: Key) -> Iterator[bytes]:
        """As hscan_iter(), for a set's members."""
        return _walk(self._sscan, key)

    def zscan_iter(self, key: Key) -> Iterator[tuple[bytes, float]]:
        """As hscan_iter(), for members and their scores, in no particular order."""
        return _walk(self._zscan, key)

    def lscan_iter(self, key: Key) -> Iterator[bytes]:
        """Yield a list's elements in constant memory, keeping its place through pushes and pops."""
        return _walk(self._lscan, key)


def _checked(count: int) -> int:
    if count < 0:
        raise ValueError(f"count must be 0 or more, not {count}")
    return count


def _pop(
    method: Callable[[Key, int], list[bytes] | None], key: Key, count: int | None
) -> list[bytes] | bytes | None:
    if count is not None:
        return method(key, _checked(count))
    members = method(key, 1)
    return members[0] if members else None


def _walk(step: Callable[[Key, int, int], tuple[int, list[T]]], key: Key) -> Iterator[T]:
    cursor = 0
    while True:
        cursor, members = step(key, cursor, _SCAN_STEP)
        yield from members
        if not cursor:
            return
