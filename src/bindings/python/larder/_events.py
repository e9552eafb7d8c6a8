"""Notifications of expirations and evictions."""

import functools
from typing import Any, NamedTuple

from . import _native, _waits
from ._types import Duration

# The numbers of enum larder_event_kind and enum larder_type are fixed.
_KINDS = {1: "expired", 2: "evicted", 3: "lost", 4: "reset"}
_TYPES = dict(enumerate(["string", "hash", "list", "set", "zset"]))


class Event(NamedTuple):
    """What happened to a key, or a notice that events were missed."""

    kind: str  # "expired", "evicted", "lost", or "reset" if the cache has been replaced.
    key: bytes  # Empty for "lost" and "reset".
    cursor: int  # Give this to events() to resume after this event.
    type: str | None  # What the key held: "string", "hash", "list", "set" or "zset".
    time: float  # When it expired or was evicted, in seconds since 1970.
    lost: int  # For "lost": how many events were missed.


class Events:
    """An iterator of events, for `for` or `async for`, and for one thread at a time.

    It stops when the timeout passes with no event, and may then be iterated again.
    """

    def __init__(self, cache: _native.Base, cursor: int, timeout: Duration, passive: bool) -> None:
        seconds = _waits.seconds_to_wait(timeout)
        self._subscription = _native.Subscription(cache, cursor, passive)
        step: _waits.Step[tuple[Any, ...]] = functools.partial(self._subscription.step, cache)
        self._waiting = cache, self._subscription, step, seconds

    @property
    def cursor(self) -> int:
        """The cursor after the last event, or where the events began."""
        return self._subscription.cursor()

    def __iter__(self) -> "Events":
        return self

    def __next__(self) -> Event:
        if (fields := _waits.repeat(*self._waiting)) is None:
            raise StopIteration
        return _event(fields)

    def __aiter__(self) -> "Events":
        return self

    async def __anext__(self) -> Event:
        if (fields := await _waits.arepeat(*self._waiting)) is None:
            raise StopAsyncIteration
        return _event(fields)


def _event(fields: Any) -> Event:
    kind, key, cursor, held, time_ms, lost = fields
    about_a_key = _KINDS[kind] in ("expired", "evicted")
    held = _TYPES.get(held) if about_a_key else None
    return Event(_KINDS[kind], key, cursor, held, time_ms / 1000, lost)


class Subscribing(_native.Base):
    """The part of Cache that reads its event ring."""

    def events(self, cursor: int = 0, timeout: Duration = None, *, passive: bool = False) -> Events:
        """Return the cache's expirations and evictions, as they happen. It needs an events_size.

        Args:
            cursor: Resume after the event that has this cursor. 0 starts from now, and 1 from the
                first event that the cache ever had.
            timeout: Stop after this long with no event. 0 does not wait, and None has no limit.
            passive: Do not remove keys as they expire. Their events then come late.
        """
        return Events(self, cursor, timeout, passive)

    def aevents(
        self, cursor: int = 0, timeout: Duration = None, *, passive: bool = False
    ) -> Events:
        """As events(), for `async for`."""
        return Events(self, cursor, timeout, passive)
