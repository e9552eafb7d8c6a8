"""The kinds of argument that the package shares."""

import os
from collections.abc import Iterable
from datetime import timedelta
from typing import Any, TypeAlias

Key: TypeAlias = str | bytes
Keys: TypeAlias = Key | Iterable[Key]
Duration: TypeAlias = float | timedelta | None
Size: TypeAlias = float | str | None
Name: TypeAlias = str | os.PathLike[str]
Member: TypeAlias = str | bytes | bytearray | memoryview | int | float
Bound: TypeAlias = float | str | bytes  # Text is as in Redis: "-inf", or "(5" to leave 5 out.
Scored: TypeAlias = list[tuple[bytes, float]]


def key_bytes(key: Key) -> bytes:
    """Return a key as the cache stores it."""
    return key.encode("utf-8", "surrogatepass") if isinstance(key, str) else key


def listed(given: Any) -> Any:
    """Return the keys or members in an argument that is either one of them or several."""
    return (given,) if isinstance(given, (str, bytes, bytearray, memoryview, int, float)) else given


def bytes_or_text(size: Size) -> Size:
    """Return a size as the library parses it."""
    return int(size) if isinstance(size, float) else size


def is_off(setting: object) -> bool:
    """Tell whether a setting is False, or "off" in any letter case."""
    return setting is False or (isinstance(setting, str) and setting.strip().lower() == "off")


def size_or_off(size: Size) -> Size:
    """As bytes_or_text(), for a size that may be off."""
    return "off" if is_off(size) else bytes_or_text(size)


def absolute(path: Name | bytes) -> bytes:
    """Return a path that chdir() does not move. An empty one is left for the library to refuse."""
    given = os.fsencode(path)
    return os.path.join(os.getcwdb(), given) if given and not os.path.isabs(given) else given
