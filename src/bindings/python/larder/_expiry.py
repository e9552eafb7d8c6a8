"""Expiring a key on a condition or at a date. Names, arguments and results follow redis-py."""

import math
from datetime import datetime, timedelta

from . import _native
from ._types import Key

_AT = 16  # LARDER_EXPIRE_AT


class Expiring(_native.Strings):
    """The part of Cache that sets deadlines as Redis does."""

    def expire(
        self, name: Key, time: float | timedelta,
        nx: bool = False, xx: bool = False, gt: bool = False, lt: bool = False,
    ) -> bool:
        """Make a key expire in `time` seconds, or remove it if that is 0 or less.

        Tell whether the key was there and the conditions held: nx, that it has no expiry; xx, that
        it has one; gt, that it would expire later; lt, that it would expire sooner.
        """
        seconds = time.total_seconds() if isinstance(time, timedelta) else time
        return self._expire(name, _milliseconds(seconds), _conditions(nx, xx, gt, lt))

    def expireat(
        self, name: Key, when: float | datetime,
        nx: bool = False, xx: bool = False, gt: bool = False, lt: bool = False,
    ) -> bool:
        """As expire(), at a datetime or at a number of seconds since 1970."""
        seconds = when.timestamp() if isinstance(when, datetime) else when
        return self._expire(name, _milliseconds(seconds), _conditions(nx, xx, gt, lt) | _AT)


def _milliseconds(seconds: float) -> int:
    if seconds is None or not math.isfinite(seconds):
        raise ValueError(f"{seconds!r} is no time: to end a key's expiry, use touch(key, None)")
    return math.ceil(seconds * 1000)


def _conditions(nx: bool, xx: bool, gt: bool, lt: bool) -> int:
    """Return the flags of larder_expire()."""
    return bool(nx) | bool(xx) << 1 | bool(gt) << 2 | bool(lt) << 3
