"""The methods on sorted sets that take options. They follow redis-py."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any, TypeAlias

from . import _native
from ._collections import F, checked, walk
from ._types import Bound, Key, Member, Scored, key_bytes

Cast: TypeAlias = Callable[[float], Any]


class SortedSets(_native.Collections):
    """With withscores, a range is of (member, score), each score passed through score_cast_func."""

    def zadd(
        self,
        name: Key,
        mapping: Mapping[F, float],
        nx: bool = False,
        xx: bool = False,
        ch: bool = False,
        incr: bool = False,
        gt: bool = False,
        lt: bool = False,
    ) -> Any:
        """Give members their scores in one step. Return how many are new, or with ch changed.

        nx only adds, and xx only changes. gt and lt change a score only upward or downward.
        incr adds to one member's score, and returns the sum, or None if a condition fails.
        """
        # The numbers are those of LARDER_ZADD_*.
        flags = bool(nx) | bool(xx) << 1 | bool(gt) << 2 | bool(lt) << 3 | bool(ch) << 4
        if not incr:
            return self._zadd(name, flags, *chain.from_iterable(mapping.items()))
        if len(mapping) != 1:
            raise ValueError(f"incr takes one member, not {len(mapping)}")
        return self._zincrby(name, flags, *next(iter(mapping.items())))

    def zincrby(self, name: Key, amount: float, value: Member) -> float:
        """Add to a member's score, which is 0 if it is absent, and return the sum."""
        return self._zincrby(name, 0, value, amount)

    def zrank(
        self, name: Key, value: Member, withscore: bool = False, score_cast_func: Cast = float
    ) -> Any:
        """Return a member's index from the lowest score, or None. withscore gives [rank, score]."""
        if withscore:
            return _cast_rank(self._zrank_with_score(name, False, value), score_cast_func)
        return self._zrank(name, value)

    def zrevrank(
        self, name: Key, value: Member, withscore: bool = False, score_cast_func: Cast = float
    ) -> Any:
        """As zrank(), from the highest score."""
        if withscore:
            return _cast_rank(self._zrank_with_score(name, True, value), score_cast_func)
        return self._zrevrank(name, value)

    def zrange(
        self,
        name: Key,
        start: Bound,
        end: Bound,
        desc: bool = False,
        withscores: bool = False,
        score_cast_func: Cast = float,
        byscore: bool = False,
        bylex: bool = False,
        offset: int | None = None,
        num: int | None = None,
    ) -> list[Any]:
        """Return the members from start to end, both included, counting from the lowest score.

        Args:
            desc: Count from the highest score. With byscore or bylex, start is then the higher.
            byscore: start and end are scores, as for zrangebyscore().
            bylex: The scores are all equal, and start and end are members, as "[a", "(a", "-" or
                "+". This reads the whole set.
            offset, num: With byscore or bylex, skip `offset` members and return up to `num`.
        """
        if bylex and (byscore or withscores):
            raise ValueError("bylex goes with neither byscore nor withscores")
        low, high = (end, start) if desc else (start, end)
        if bylex:
            members = _between(self._zrange(name, 0, -1, False, False), low, high)
            return _limited(members[::-1] if desc else members, *_limits(offset, num))
        if byscore:
            found = self._zrangebyscore(name, low, high, *_limits(offset, num), desc, withscores)
        elif offset is None and num is None:
            found = self._zrange(name, start, end, desc, withscores)
        else:
            raise ValueError("offset and num need byscore or bylex: change start and end instead")
        return _cast(found, score_cast_func) if withscores else found

    def zrevrange(
        self, name: Key, start: int, end: int, withscores: bool = False,
        score_cast_func: Cast = float,
    ) -> list[Any]:
        """As zrange(), counting from the highest score."""
        return self.zrange(name, start, end, True, withscores, score_cast_func)

    def zrangebyscore(
        self, name: Key, min: Bound, max: Bound, start: int | None = None, num: int | None = None,
        withscores: bool = False, score_cast_func: Cast = float,
    ) -> list[Any]:
        """Return the members with scores from min to max: up to num, after skipping start."""
        found = self._zrangebyscore(name, min, max, *_limits(start, num), False, withscores)
        return _cast(found, score_cast_func) if withscores else found

    def zrevrangebyscore(
        self, name: Key, max: Bound, min: Bound, start: int | None = None, num: int | None = None,
        withscores: bool = False, score_cast_func: Cast = float,
    ) -> list[Any]:
        """As zrangebyscore(), from max down to min."""
        found = self._zrangebyscore(name, min, max, *_limits(start, num), True, withscores)
        return _cast(found, score_cast_func) if withscores else found

    def zpopmin(self, name: Key, count: int | None = None) -> Scored:
        """Remove and return the member with the lowest score, or up to count, lowest first."""
        return self._zpopmin(name, 1 if count is None else checked(count))

    def zpopmax(self, name: Key, count: int | None = None) -> Scored:
        """Remove and return the member with the highest score, or up to count, highest first."""
        return self._zpopmax(name, 1 if count is None else checked(count))

    def zscan_iter(
        self, name: Key, match: Key | None = None, count: int | None = None,
        score_cast_func: Cast = float,
    ) -> Iterator[tuple[bytes, Any]]:
        """As hscan_iter(), for members and their scores, in no particular order."""
        pairs = walk(self._zscan, name, match, count)
        return ((member, score_cast_func(score)) for member, score in pairs)


def _cast(pairs: list[Any], cast: Cast) -> list[Any]:
    return pairs if cast is float else [(member, cast(score)) for member, score in pairs]


def _cast_rank(found: tuple[int, float] | None, cast: Cast) -> list[Any] | None:
    return None if found is None else [found[0], cast(found[1])]


def _limits(offset: int | None, num: int | None) -> tuple[int, int]:
    return offset or 0, -1 if num is None else num


def _limited(members: list[bytes], offset: int, num: int) -> list[bytes]:
    return [] if offset < 0 else members[offset:None if num < 0 else offset + num]


def _between(members: list[bytes], low: Bound, high: Bound) -> list[bytes]:
    return members[_position(members, low, after=b"("):_position(members, high, after=b"[")]


def _position(members: list[bytes], bound: Bound, after: bytes) -> int:
    """Return where a bound falls. One that starts with `after` falls after its member."""
    text = key_bytes(bound) if isinstance(bound, (str, bytes)) else b""
    if text in (b"-", b"+"):
        return 0 if text == b"-" else len(members)
    if text[:1] not in (b"[", b"("):
        raise ValueError(f"{bound!r} is no bound for bylex: give '[member', '(member', '-' or '+'")
    return (bisect_right if text[:1] == after else bisect_left)(members, text[1:])
