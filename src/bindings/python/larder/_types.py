"""The kinds of argument that the package shares."""

import os
from datetime import timedelta
from typing import TypeAlias

Key: TypeAlias = str | bytes
Duration: TypeAlias = float | timedelta | None
Size: TypeAlias = float | str | None
Name: TypeAlias = str | os.PathLike[str]
Member: TypeAlias = str | bytes | int | float
Bound: TypeAlias = float | str  # Text is as in Redis: "-inf", or "(5" to leave 5 out.
Scored: TypeAlias = list[tuple[bytes, float]]


def key_bytes(key: Key) -> bytes:
    """Return a key as the cache stores it."""
    return key.encode("utf-8", "surrogatepass") if isinstance(key, str) else key


def bytes_or_text(size: Size) -> Size:
    """Return a size as the library parses it."""
    return int(size) if isinstance(size, float) else size
