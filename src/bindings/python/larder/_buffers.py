"""Pickles whose large buffers, such as a NumPy array's, are stored out of band.

A get then copies the value into a bytearray, and the arrays are views of that. The layout is the
pickle and each buffer, all padded to _ALIGNMENT, then their lengths, then how many those are.
"""

import pickle
import struct
from typing import Any

_ALIGNMENT = 64
_NUMBER = struct.Struct("<Q")


def pack(pickled: bytes, buffers: list[memoryview]) -> bytes:
    """Return the stored form of a pickle and its buffers."""
    parts: list[bytes | memoryview] = [pickled, *buffers]
    padded = [piece for part in parts for piece in (part, bytes(-len(part) % _ALIGNMENT))]
    return b"".join([*padded, *map(_NUMBER.pack, [*map(len, parts), len(parts)])])


def unpack(stored: bytearray) -> Any:
    """Return the object that pack() was given. Its buffers share the bytearray's memory."""
    whole, parts, start = memoryview(stored), [], 0
    (count,) = _NUMBER.unpack(whole[-_NUMBER.size:])
    for (length,) in _NUMBER.iter_unpack(whole[-_NUMBER.size * (count + 1):-_NUMBER.size]):
        parts.append(whole[start:start + length])
        start += length + -length % _ALIGNMENT
    return pickle.loads(parts[0], buffers=parts[1:])
