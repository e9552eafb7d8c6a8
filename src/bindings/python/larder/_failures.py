"""Failures that become a miss, where the caller can compute the value again.

Each kind is logged once per cache and process. No key is logged, as one may be a session's secret.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

from ._types import Key
from .errors import NotStoredError, ReadOnlyError, TooBigError, UnreadableError

if TYPE_CHECKING:
    from ._fetch import Fetching

_SUBJECTS_MAX = 100  # An exception's text may differ for every value.


def _warn_once(cache: "Fetching", subject: str, message: str) -> None:
    logged, mine = cache._mapping.logged, object()
    if len(logged) < _SUBJECTS_MAX and logged.setdefault(subject, mine) is mine:
        import logging  # Here, as it would double the time that importing larder takes.

        logging.getLogger("larder").warning("%r: %s (This is logged once.)", cache, message)


def log_not_stored(cache: "Fetching", error: NotStoredError) -> None:
    """Log a value that is too big. Other refusals are temporary, and show in the counters."""
    if isinstance(error, TooBigError):
        _warn_once(cache, "too big", f"a value was not cached: {error}.")


def log_unreadable(cache: "Fetching", error: UnreadableError) -> None:
    """Log a value that cannot be unpickled, once for each cause."""
    _warn_once(cache, str(error), f"{error}. It counts as a miss.")


def discard_unreadable(cache: "Fetching", key: Key, error: UnreadableError) -> None:
    """Log and remove a value that cannot be unpickled, so that every call finds the key absent."""
    log_unreadable(cache, error)
    with suppress(NotStoredError, ReadOnlyError):
        cache._delete_if_equal(key, error.pickled)
