"""Where a memoized function's results are stored.

Arguments may carry extras, such as a model's annotations or the value of a cached_property. These
may decide the result, so they are part of its key. Yet forget() is often given the same object
with other extras, and must then remove the results for all of them, without a scan:

    NAME()CORE                     the result for arguments with no extras
    NAME(generation)CORE           a random word, which forget() deletes
    NAME()CORE.GENERATION.WHOLE    a result for arguments with extras

CORE and WHOLE are digests of the arguments without and with their extras. A generation never
recurs, so losing one, as to eviction, only causes misses.
"""

import os
from contextlib import suppress
from datetime import timedelta

from ._fetch import Fetching
from ._types import Duration
from .errors import NotStoredError

Digests = tuple[str, str | None]

# Seconds by which a generation outlasts its results, to cover the time that computing one takes.
_MARGIN = 600


class ResultKeys:
    """The keys of one function."""

    def __init__(self, cache: Fetching, name: str, ttl: Duration, stale: Duration) -> None:
        self._cache = cache
        self._results = f"{name}()"
        self._generations = f"{name}(generation)"
        self._lifetime = None if ttl is None else _seconds(ttl) + _seconds(stale) + _MARGIN

    def key(self, digests: Digests) -> str:
        """Return the key of a call's result."""
        core, whole = digests
        if whole is None:
            return self._results + core
        return f"{self._results}{core}.{self._generation(core)}.{whole}"

    def renew(self, digests: Digests) -> None:
        """Keep the generation for as long as the result that is about to be computed."""
        core, whole = digests
        if whole is not None and self._lifetime is not None:
            with suppress(NotStoredError):
                self._cache.touch(self._generations + core, self._lifetime)

    def forget(self, digests: Digests) -> bool:
        """Forget the results for these arguments with any extras. Tell whether there were any."""
        core, whole = digests
        if whole is not None and (generation := self._cache.get(self._generations + core)):
            # Free this one's memory now. The others become unreachable, and expire or are evicted.
            self._cache.delete(f"{self._results}{core}.{generation}.{whole}")
        had_extras = self._cache.delete(self._generations + core)
        return self._cache.delete(self._results + core) or had_extras

    def forget_all(self) -> int:
        """Remove every result, and return how many."""
        return self._cache.delete_prefix(self._results)

    def _generation(self, core: str) -> object:
        key = self._generations + core
        while (generation := self._cache.get(key)) is None:
            generation = os.urandom(8).hex()
            try:
                if self._cache.add(key, generation, self._lifetime):
                    break
            except NotStoredError:
                break
        return generation


def _seconds(duration: Duration) -> float:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration or 0
