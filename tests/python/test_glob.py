"""Patterns as in Redis's KEYS."""

import fnmatch
import random

import pytest

from larder._glob import matcher


@pytest.mark.parametrize("pattern, matching, other", [
    (b"[z-a]", b"m", b"-"),
    (b"[!a]", b"!", b"b"),
    (rb"[\]]", b"]", b"\\"),
    (b"[ab", b"b", b"[ab"),
    (b"[^]", b"\xff", b""),
    (b"a\\", b"a\\", b"a"),
    (b"*a" * 40 + b"b", b"a" * 99 + b"b", b"a" * 99),
])
def test_odd_patterns(pattern, matching, other):
    assert matcher(pattern)(matching) and not matcher(pattern)(other)


def test_it_agrees_with_fnmatch_on_the_syntax_that_they_share():
    chance, elements = random.Random(1), [b"a", b".", b"*", b"?", b"[a-b]"]
    for _ in range(1000):
        pattern = b"".join(chance.choices(elements, k=chance.randrange(7)))
        key = bytes(chance.choices(b"ab.\n", k=chance.randrange(7)))
        assert bool(matcher(pattern)(key)) == fnmatch.fnmatchcase(key, pattern), (pattern, key)
