"""A storage for the `limits` package, 2.8 to 5.8, and so for Flask-Limiter.

    import larder
    limiter = flask_limiter.Limiter(get_remote_address, storage_uri="larder://limits?size=8M")
"""

import functools
import math
import sys
import time
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from limits.errors import ConfigurationError
from limits.storage import MovingWindowSupport, Storage

from . import _backend, _settings
from ._cache import Cache
from ._types import Key
from .errors import Error

_PREFIX = "limits:"
# Each strategy has its own keys, so that editing the strategy does not meet another's values.
_FIXED, _MOVING, _SLIDING = _STRATEGIES = "fixed:", "moving:", "sliding:"

# limits 4.1 added the sliding window counter. Older releases count time in whole seconds.
_SlidingSupport: Any = getattr(sys.modules["limits.storage"], "SlidingWindowCounterSupport", object)
_timestamp: Any = int if _SlidingSupport is object else float


class _Windows(NamedTuple):
    """A sliding window counter. It is stored as two counts, which expire a window after the
    current one ends, so its TTL is its only clock."""

    previous: int
    current: int
    left: float  # The seconds until the current window ends.
    is_stored: bool  # The stored TTL is that of the current window.


def _windows(view: Any, key: Key, expiry: int) -> _Windows:
    counts, ttl = view.get(key), view.ttl(key)
    if counts is None or ttl is None:
        return _Windows(0, 0, expiry, False)
    previous, current = map(int, counts.split())
    # The TTL is rounded up to a millisecond, and limits takes a whole window for one that is over.
    ttl = min(ttl, 2 * expiry) - 0.0005
    if ttl > expiry:
        return _Windows(previous, current, ttl - expiry, True)
    return _Windows(current, 0, ttl, False)


def _key(strategy: str, key: str) -> Key:
    return _backend.fit_key(f"{_PREFIX}{strategy}{key}")


class LarderStorage(Storage, MovingWindowSupport, _SlidingSupport):  # type: ignore[misc]
    """Counts each request in one atomic step, so a limit is exact across workers.

    Args:
        uri: larder://NAME or larder:///PATH. Its query may hold options.
        wrap_exceptions: Raise limits' StorageError in place of a larder.Error.
        options: The other arguments of larder.Cache.
    """

    STORAGE_SCHEME = ["larder"]

    def __init__(self, uri: str, wrap_exceptions: bool = False, **options: Any) -> None:
        parts = urlsplit(uri)
        if bool(parts.netloc) == bool(parts.path.strip("/")):
            raise ConfigurationError(
                f"{uri!r} does not name a cache: use larder://NAME or larder:///PATH, with a name "
                "that no other site on this machine uses"
            )
        self._name = unquote(parts.netloc or parts.path)
        try:
            self._options = _settings.cache_options(dict(parse_qsl(parts.query)) | options)
        except ValueError as error:
            raise ConfigurationError(str(error)) from None
        super().__init__(uri, wrap_exceptions=wrap_exceptions)

    @functools.cached_property
    def larder(self) -> Cache:
        """The cache itself, which is opened on first use and created by the first write."""
        return _settings.open_cache(self._name, self._options, peers=list)

    @property
    def base_exceptions(self) -> type[Exception]:
        return Error

    def check(self) -> bool:
        try:
            self.larder.exists(_PREFIX)
        except Error:
            return False
        return True

    def clear(self, key: str) -> None:
        self.larder.delete_many(_key(strategy, key) for strategy in _STRATEGIES)

    def reset(self) -> int:
        """Remove every limit's counts, and no other key."""
        return self.larder.delete_prefix(_PREFIX)

    # The fixed window.

    def incr(  # type: ignore[override]
        self, key: str, expiry: int, amount: int = 1, *, elastic_expiry: bool = False
    ) -> int:
        full = _key(_FIXED, key)
        count = self.larder.incr(full, amount, expiry)
        if elastic_expiry:
            self.larder.touch(full, expiry)
        return count

    def get(self, key: str) -> int:
        return int(self.larder.get(_key(_FIXED, key), 0))

    def get_expiry(self, key: str) -> Any:
        return _timestamp(time.time() + (self.larder.ttl(_key(_FIXED, key)) or 0))

    # The moving window.

    def acquire_entry(self, key: str, limit: int, expiry: int, amount: int = 1) -> bool:
        if amount == 0:
            return True  # To rate_limit(), a cost of 0 asks about a cost of 1.
        full = _key(_MOVING, key)
        return self.larder.rate_limit(full, limit=limit, period=expiry, cost=amount).allowed

    def get_moving_window(self, key: str, limit: int, expiry: int) -> tuple[Any, int]:
        """Return when the oldest request that still counts was made, and how many count."""
        verdict = self.larder.rate_limit(_key(_MOVING, key), limit=limit, period=expiry, cost=0)
        count = limit - verdict.remaining
        age = expiry - verdict.refill if count else 0
        return _timestamp(time.time() - age), count

    # The sliding window counter.

    def acquire_sliding_window_entry(
        self, key: str, limit: int, expiry: int, amount: int = 1
    ) -> bool:
        full = _key(_SLIDING, key)

        def count(view: Any) -> bool:
            previous, current, left, is_stored = _windows(view, full, expiry)
            if math.floor(previous * left / expiry) + current + amount > limit:
                return False
            counts = f"{previous} {current + amount}"
            view.set(full, counts, None if is_stored else left + expiry, keep_ttl=is_stored)
            return True

        return self.larder.transaction(full, count)

    def get_sliding_window(self, key: str, expiry: int) -> tuple[int, float, int, float]:
        """Return the previous window's count and the seconds that it still counts for, then the
        same for the current window."""
        full = _key(_SLIDING, key)
        previous, current, left, _ = self.larder.transaction(
            full, lambda view: _windows(view, full, expiry)
        )
        return previous, left if previous else 0.0, current, left + expiry if current else 0.0

    def clear_sliding_window(self, key: str, expiry: int) -> None:
        self.larder.delete(_key(_SLIDING, key))
