"""The methods that django-redis adds to Django's, as far as both backends build them alike."""

import functools
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.core.cache.backends.base import BaseCache

from ._django_patterns import KeyPattern


class DjangoRedisMethods(BaseCache, ABC):  # type: ignore[misc]
    """A pattern is as in Redis's KEYS, and covers one KEY_PREFIX and one version."""

    @abstractmethod
    def pttl(self, key: object, version: int | None = None) -> int | None:
        """Return the milliseconds left, None for no expiry, or 0 if the key is absent."""

    @abstractmethod
    def _matching(self, pattern: KeyPattern, itersize: int | None) -> Iterator[bytes]:
        """Yield the stored keys that match."""

    @abstractmethod
    def _delete_matching(self, pattern: KeyPattern, itersize: int | None) -> int:
        """Remove the keys that match, and return how many had a value."""

    def ttl(self, key: object, version: int | None = None) -> int | None:
        """As pttl(), to the nearest second."""
        left = self.pttl(key, version)
        return None if left is None else (left + 500) // 1000

    def persist(self, key: object, version: int | None = None) -> bool:
        """Remove the key's expiry, and tell whether it had one."""
        return bool(self.pttl(key, version) and self.touch(key, None, version))

    def expire(self, key: object, timeout: Any, version: int | None = None) -> bool:
        """As touch()."""
        return bool(self.touch(key, timeout, version))

    def pexpire(self, key: object, timeout: float | timedelta, version: int | None = None) -> bool:
        """As expire(), in milliseconds."""
        seconds = timeout if isinstance(timeout, timedelta) else timeout / 1000
        return self.expire(key, seconds, version)

    def expire_at(self, key: object, when: float | datetime, version: int | None = None) -> bool:
        """Make the key expire at a datetime or a Unix time. One in the past removes it."""
        moment = when.timestamp() if isinstance(when, datetime) else when
        return self.expire(key, moment - time.time(), version)

    def pexpire_at(self, key: object, when: float | datetime, version: int | None = None) -> bool:
        """As expire_at(), in milliseconds."""
        return self.expire_at(key, when if isinstance(when, datetime) else when / 1000, version)

    def iter_keys(
        self, search: str, itersize: int | None = None, *, version: int | None = None
    ) -> Iterator[str]:
        """Yield the keys that match a pattern. It scans the whole cache."""
        pattern = self._pattern(search, version)
        yield from map(pattern.original, self._matching(pattern, itersize))

    def keys(self, search: str, version: int | None = None) -> list[str]:
        """Return the keys that match a pattern, each once."""
        return list(dict.fromkeys(self.iter_keys(search, version=version)))

    def delete_pattern(
        self,
        pattern: str,
        version: int | None = None,
        prefix: str | None = None,
        *,
        itersize: int | None = None,
    ) -> int:
        """Remove the keys that match a pattern, and return how many. `prefix` replaces KEY_PREFIX.

        It is not atomic, so a key that is written meanwhile may survive.
        """
        return self._delete_matching(self._pattern(pattern, version, prefix), itersize)

    def _pattern(self, pattern: str, version: int | None, prefix: str | None = None) -> KeyPattern:
        number = self.version if version is None else version
        if prefix is None:
            return KeyPattern(pattern, functools.partial(self.make_key, version=number))
        return KeyPattern(pattern, lambda key: str(self.key_func(key, prefix, number)))


def check_conditions(nx: bool, xx: bool) -> None:
    """Refuse a set() that could never store."""
    if nx and xx:
        raise ValueError("nx needs the key to be absent, and xx present: give only one of them")
