"""Values that reach every branch of the encodings, and what a cache holds in the same terms."""
import math
import random
import struct
from pathlib import Path

from dumpfile import HASH, LIST, SET, STRING, contents
from harness import run

FIXTURES = Path(__file__).parent / "fixtures"
YEAR_2100 = 4_102_444_800_000

# Each side of every width's bounds, and texts that only look like integers.
INTEGERS = [b"%d" % n for bits in (7, 12, 15, 23, 31, 63)
            for n in (-1 << bits, (-1 << bits) + 1, (1 << bits) - 1)] + \
    [b"%d" % n for bits in (7, 12, 15, 23, 31) for n in ((-1 << bits) - 1, 1 << bits)] + \
    [b"0", b"-1", b"12", b"13"]
NOT_INTEGERS = [b"", b"-0", b"007", b"+1", b"1.0", b" 1", b"9223372036854775808", b"\0\xff\r\n"]
SCORES = [0.0, 1.0, -1.5, 0.1, 1e300, 5e-324, 2.0**53 + 2, 4e9, math.inf, -math.inf]

# Each side of where a length, or the size of a listpack's entry, takes another byte.
LENGTHS = [63, 64, 125, 126, 252, 253, 254, 255, 4095, 4096, 16377, 16379, 16383, 16384]
PADDED_LENGTHS = [16378, 2097146]  # Of the entries whose sizes older servers pad.


def text_of(length, chance):
    """Half of it compresses."""
    return chance.randbytes(length // 2).ljust(length, b"=")


def values_for(holds, lengths=LENGTHS):
    chance = random.Random(1)
    texts = INTEGERS + NOT_INTEGERS + [text_of(length, chance) for length in lengths]
    groups = [texts, texts[:1], texts[:7]]
    return {"string": texts, "list": groups + [texts[:2] * 2],
            "set": [set(group) for group in groups],
            "hash": [dict(zip(group, reversed(group))) for group in groups],
            "zset": [dict(zip(group, SCORES * len(group))) for group in groups],
            "integers": [{text for text in INTEGERS if -bound <= int(text) < bound}
                         for bound in (1 << 15, 1 << 31, 1 << 63)]}[holds]


def every_type(lengths=LENGTHS):
    return {b"%s:%d" % (holds.encode(), i): value
            for holds in ["string", "list", "set", "hash", "zset", "integers"]
            for i, value in enumerate(values_for(holds, lengths))}


def value_of(item):
    if item.type == STRING:
        return item.value
    if item.type == HASH:
        return dict(item.value)
    if item.type in (LIST, SET):
        return (list if item.type == LIST else set)(name for name, _ in item.value)
    return {name: struct.unpack("<d", score)[0] for name, score in item.value}


def cached(name="pages"):
    return {key: value_of(item) for key, item in contents(name).items()}


def restore(data, *words, status=0):
    """What a restore into `pages` prints, on both streams."""
    done = run("larder", "restore", "pages", "-", *words, input=data, status=status)
    return (done.stdout + done.stderr).decode()
