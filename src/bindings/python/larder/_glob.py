"""Patterns as in Redis's KEYS. fnmatch has no backslash, and negates a class with another sign."""

import re
from collections.abc import Callable

# A class, which the end of the pattern may close, or else one byte, which may be quoted.
_ELEMENT = re.compile(rb"\[(\^?)((?:\\.|[^\]]-.|[^\]])*)\]?|\\?.", re.DOTALL)
_MEMBER = re.compile(rb"\\(.)|(.-.)|(.)", re.DOTALL)


def _class(negated: bool, members: bytes) -> bytes:
    allowed: set[int] = set()
    for member in map(b"".join, _MEMBER.findall(members)):
        low, high = sorted((member[0], member[-1]))
        allowed.update(range(low, high + 1))
    if negated:
        allowed = set(range(256)) - allowed
    return b"[%s]" % re.escape(bytes(allowed)) if allowed else b"(?!)"


def matcher(pattern: bytes) -> Callable[[bytes], object]:
    """Return a test for *, ?, [abc], [a-z], [^a] and a backslash that quotes the next byte."""
    runs = [b""]  # What lies between the stars.
    for element in _ELEMENT.finditer(pattern):
        if element[0] == b"*":
            runs.append(b"")
        elif element[2] is not None:
            runs[-1] += _class(bool(element[1]), element[2])
        else:
            runs[-1] += b"." if element[0] == b"?" else re.escape(element[0][-1:])

    # A run between two stars may as well match as early as it can. The lookahead forbids trying
    # it later, which would take exponential time.
    expression = runs[0]
    for number, run in enumerate(runs[1:-1]):
        expression += b"(?=(?P<r%d>.*?%s))(?P=r%d)" % (number, run, number)
    if len(runs) > 1:
        expression += b".*" + runs[-1]
    return re.compile(expression, re.DOTALL).fullmatch
