"""Patterns over the keys of a Django alias, whose stored keys also hold a prefix and a version."""

import re
from collections.abc import Callable

from django.core.exceptions import ImproperlyConfigured

from ._types import key_bytes

# Marks the ends of a pattern on its way through a key function. Digits survive quoting and a
# change of case.
_MARK = "730418629513"
_SPECIAL = re.compile(rb"[\\*?\[]")


class KeyPattern:
    """A pattern as in Redis's KEYS, with what make_key() puts around a key.

    Attributes:
        glob: The pattern for stored keys.
        prefix: If it matches just the stored keys that start with some bytes, those. Else None.
    """

    def __init__(self, pattern: str, make_key: Callable[[str], str]) -> None:
        parts = key_bytes(make_key(f"{_MARK}{pattern}{_MARK}")).split(_MARK.encode())
        if len(parts) < 3:
            raise ImproperlyConfigured(
                "In CACHES, KEY_FUNCTION hides the keys, as a hash does, so no pattern can match "
                "them. Remove it: larder takes keys of any length."
            )
        self._head, own, self._tail = parts[0], _MARK.encode().join(parts[1:-1]), parts[-1]
        self.glob = _quote(self._head) + own + _quote(self._tail)
        is_prefix = own.endswith(b"*") and not _SPECIAL.search(own[:-1]) and not self._tail
        self.prefix = self._head + own[:-1] if is_prefix else None

    def original(self, stored: bytes) -> str:
        """Return a matching key as the application spells it."""
        return stored.removeprefix(self._head).removesuffix(self._tail).decode(errors="replace")


def _quote(literal: bytes) -> bytes:
    return _SPECIAL.sub(rb"\\\g<0>", literal)
