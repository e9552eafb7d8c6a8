"""The kinds of argument that the package shares."""

import os
from datetime import timedelta
from typing import TypeAlias

Key: TypeAlias = str | bytes
Duration: TypeAlias = float | timedelta | None
Size: TypeAlias = int | str | None
Name: TypeAlias = str | os.PathLike[str]


def key_bytes(key: Key) -> bytes:
    """Return a key as the cache stores it."""
    return key.encode("utf-8", "surrogatepass") if isinstance(key, str) else key
