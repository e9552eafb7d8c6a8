"""Blocking pops. Names, arguments and results follow redis-py."""

import functools
import math
from typing import Any, TypeAlias

from . import _native, _waits
from ._mappings import Mapping
from ._types import Duration, Keys, key_bytes, listed

Popped: TypeAlias = tuple[bytes, bytes] | None
PoppedWithScore: TypeAlias = tuple[bytes, bytes, float] | None

_LEFT, _RIGHT, _MIN, _MAX = range(4)  # The numbers of enum larder_pop are fixed.


class Queues(_native.Queues):
    """The part of Cache that waits for members. A pop that is cancelled has taken nothing."""

    _mapping: Mapping

    def blpop(self, keys: Keys, timeout: Duration = 0) -> Popped:
        """Pop from the left of the first list that has an element, and return its key and that.

        If none has, wait. Return None after `timeout` seconds, where 0 and None have no limit.
        """
        return _waits.repeat(*self._popping(keys, _LEFT, timeout))

    def brpop(self, keys: Keys, timeout: Duration = 0) -> Popped:
        """As blpop(), from the right."""
        return _waits.repeat(*self._popping(keys, _RIGHT, timeout))

    def bzpopmin(self, keys: Keys, timeout: Duration = 0) -> PoppedWithScore:
        """As blpop(), for sorted sets. Return the key, its lowest member and the score."""
        return _waits.repeat(*self._popping(keys, _MIN, timeout))

    def bzpopmax(self, keys: Keys, timeout: Duration = 0) -> PoppedWithScore:
        """As bzpopmin(), for the highest member."""
        return _waits.repeat(*self._popping(keys, _MAX, timeout))

    async def ablpop(self, keys: Keys, timeout: Duration = 0) -> Popped:
        """As blpop(), for asyncio."""
        return await _waits.arepeat(*self._popping(keys, _LEFT, timeout))

    async def abrpop(self, keys: Keys, timeout: Duration = 0) -> Popped:
        """As brpop(), for asyncio."""
        return await _waits.arepeat(*self._popping(keys, _RIGHT, timeout))

    async def abzpopmin(self, keys: Keys, timeout: Duration = 0) -> PoppedWithScore:
        """As bzpopmin(), for asyncio."""
        return await _waits.arepeat(*self._popping(keys, _MIN, timeout))

    async def abzpopmax(self, keys: Keys, timeout: Duration = 0) -> PoppedWithScore:
        """As bzpopmax(), for asyncio."""
        return await _waits.arepeat(*self._popping(keys, _MAX, timeout))

    def _popping(
        self, keys: Keys, end: int, timeout: Duration
    ) -> tuple["Queues", object, _waits.Step[Any], float]:
        """Return the arguments of _waits.repeat()."""
        names = tuple(map(key_bytes, listed(keys)))
        step = functools.partial(self._bpop, names, end)
        seconds = _waits.seconds_to_wait(timeout) or math.inf
        return self, (self._mapping, "pop", names), step, seconds
