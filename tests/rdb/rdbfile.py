"""Writes snapshots in every encoding, including those that no current server writes.

A value is bytes, a list, a set, a dict of bytes for a hash, or a dict of floats for a sorted set.
Run with a folder's name, it writes the fuzzer's seeds there.
"""
import math
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

END = b"\xff"


def crc_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (0x95ac9329ac4bc9b5 if crc & 1 else 0)
    return crc


CRC_TABLE = [crc_of_byte(byte) for byte in range(256)]


def crc64(data):
    crc = 0
    for byte in data:
        crc = crc >> 8 ^ CRC_TABLE[(crc ^ byte) & 255]
    return crc


def little(integer, width):
    return integer.to_bytes(width, "little", signed=integer < 0)


def number(n):
    if n < 1 << 14:
        return bytes([n]) if n < 64 else struct.pack(">H", 0x4000 | n)
    return struct.pack(">BI", 0x80, n) if n < 1 << 32 else struct.pack(">BQ", 0x81, n)


def integer_in(data, bits=64):
    """The integer that these bytes are the only spelling of, if it fits."""
    if len(data) > 20 or not data.removeprefix(b"-").isdigit() or b"%d" % int(data) != data:
        return None
    return int(data) if -1 << bits - 1 <= int(data) < 1 << bits - 1 else None


def lzf(data):
    out, seen, at, literals_start = bytearray(), {}, 0, 0

    def put_literals():
        for start in range(literals_start, at, 32):
            run = data[start:min(start + 32, at)]
            out.extend(bytes([len(run) - 1]) + run)

    while at < len(data):
        earlier, seen[data[at:at + 3]] = seen.get(data[at:at + 3]), at
        if earlier is None or at - earlier > 8192:
            at += 1
            continue
        put_literals()
        length, back = 3, at - earlier - 1
        while length < min(264, len(data) - at) and data[earlier + length] == data[at + length]:
            length += 1
        out.append(min(length - 2, 7) << 5 | back >> 8)
        out.extend([length - 9, back & 255] if length >= 9 else [back & 255])
        literals_start = at = at + length
    put_literals()
    return bytes(out)


def raw(data):
    return number(len(data)) + data


def compressed(packed, length):
    return b"\xc3" + number(len(packed)) + number(length) + packed


def compact(data):
    """A string as an integer or compressed, if it can be."""
    for code, width in enumerate([1, 2, 4]):
        if (integer := integer_in(data, 8 * width)) is not None:
            return bytes([0xc0 + code]) + little(integer, width)
    return compressed(lzf(data), len(data)) if len(data) > 8 else raw(data)


def listpack_entry(data, padded):
    integer = integer_in(data)
    if integer is None:
        size = len(data)
        entry = (bytes([0x80 | size]) if size < 64 else struct.pack(">H", 0xe000 | size)
                 if size < 4096 else b"\xf0" + little(size, 4)) + data
    elif -4096 <= integer < 4096:
        entry = bytes([integer]) if 0 <= integer < 128 else \
            struct.pack(">H", 0xc000 | integer & 0x1fff)
    else:
        entry = next(bytes([0xf1 + i]) + little(integer, width)
                     for i, width in enumerate([2, 3, 4, 8])
                     if integer_in(data, 8 * width) is not None)
    size = len(entry)
    groups = (size.bit_length() + 6) // 7 + (padded and size in (16383, 2097151))
    return entry + bytes(size >> 7 * i & 127 | (128 if i < groups - 1 else 0)
                         for i in reversed(range(groups)))


def listpack(texts, padded=False):
    """Older servers pad a few sizes with a zero, and neither kind reads the other's."""
    body = b"".join(listpack_entry(text, padded) for text in texts)
    return struct.pack("<IH", len(body) + 7, min(len(texts), 65535)) + body + END


def byte_or_five(size):
    return bytes([size]) if size < 254 else b"\xfe" + little(size, 4)


def ziplist_entry(data):
    integer = integer_in(data)
    if integer is None:
        return raw(data)
    if 0 <= integer <= 12:
        return bytes([0xf1 + integer])
    return next(bytes([code]) + little(integer, width)
                for code, width in [(0xfe, 1), (0xc0, 2), (0xf0, 3), (0xd0, 4), (0xe0, 8)]
                if integer_in(data, 8 * width) is not None)


def ziplist(texts):
    entries = [b""]
    for text in texts:
        entries.append(byte_or_five(len(entries[-1])) + ziplist_entry(text))
    body = b"".join(entries)
    return struct.pack("<IIH", len(body) + 11, 10 + len(body) - len(entries[-1]),
                       min(len(texts), 65535)) + body + END


def zipmap(fields):
    return bytes([min(len(fields), 254)]) + b"".join(
        byte_or_five(len(name)) + name + byte_or_five(len(value)) + bytes([i % 4]) + value +
        END * (i % 4) for i, (name, value) in enumerate(fields.items())) + END


def intset(members):
    width = next(width for width in [2, 4, 8]
                 if all(integer_in(member, 8 * width) is not None for member in members))
    return struct.pack("<II", width, len(members)) + \
        b"".join(little(integer, width) for integer in sorted(map(int, members)))


def counted(parts):
    parts = list(parts)
    return number(len(parts)) + b"".join(parts)


def digits(score):
    return b"%.17g" % score


def text_score(score):
    return {math.inf: b"\xfe", -math.inf: b"\xff"}.get(score) or raw(digits(score))


def pairs(fields):
    return [text for pair in fields.items() for text in pair]


def scored(scores):
    return pairs({name: digits(scores[name])
                  for name in sorted(scores, key=lambda name: (scores[name], name))})


def in_threes(elements):
    return [elements[at:at + 3] for at in range(0, len(elements), 3)]


def quicklist_2(elements, text):
    return counted(number(1) + text(node[0]) if len(node) == 1 else number(2) + text(listpack(node))
                   for node in in_threes(elements))


@dataclass
class Encoding:
    code: int
    version: int
    holds: str
    write: object  # From a value, and the function that writes a string.


ENCODINGS = {
    "string": Encoding(0, 2, "string", lambda value, text: text(value)),
    "list": Encoding(1, 2, "list", lambda value, text: counted(map(text, value))),
    "set": Encoding(2, 2, "set", lambda value, text: counted(map(text, sorted(value)))),
    "zset": Encoding(3, 2, "zset", lambda value, text: counted(
        text(name) + text_score(score) for name, score in value.items())),
    "hash": Encoding(4, 2, "hash", lambda value, text: counted(
        text(name) + text(held) for name, held in value.items())),
    "zset-binary": Encoding(5, 8, "zset", lambda value, text: counted(
        text(name) + struct.pack("<d", score) for name, score in value.items())),
    "hash-zipmap": Encoding(9, 2, "hash", lambda value, text: text(zipmap(value))),
    "list-ziplist": Encoding(10, 3, "list", lambda value, text: text(ziplist(value))),
    "intset": Encoding(11, 4, "integers", lambda value, text: text(intset(value))),
    "zset-ziplist": Encoding(12, 5, "zset", lambda value, text: text(ziplist(scored(value)))),
    "hash-ziplist": Encoding(13, 6, "hash", lambda value, text: text(ziplist(pairs(value)))),
    "quicklist": Encoding(14, 7, "list", lambda value, text: counted(
        text(ziplist(node)) for node in in_threes(value))),
    "hash-listpack": Encoding(16, 10, "hash", lambda value, text: text(listpack(pairs(value)))),
    "zset-listpack": Encoding(17, 10, "zset", lambda value, text: text(listpack(scored(value)))),
    "quicklist-2": Encoding(18, 10, "list", quicklist_2),
    "set-listpack": Encoding(20, 11, "set", lambda value, text: text(listpack(sorted(value)))),
}


def item(key, value=b"v", encoding="string", text=raw):
    return bytes([ENCODINGS[encoding].code]) + text(key) + ENCODINGS[encoding].write(value, text)


# The type and version of each encoding of a hash whose fields have deadlines.
TIMED_HASHES = [(22, 12), (23, 12), (24, 12), (25, 13), (22, 80)]


def timed_hash(key, fields, code, version):
    """Fields are (name, value, deadline), where a deadline of 0 is none."""
    earliest = min(due for _, _, due in fields if due)
    if version == 80:
        body = counted(raw(name) + raw(value) + little(due or -1, 8) for name, value, due in fields)
    elif code in (23, 25):
        body = raw(listpack([text for name, value, due in
                             sorted(fields, key=lambda field: field[2] or math.inf)
                             for text in (name, value, b"%d" % due)]))
    else:
        body = counted(number(due - earliest + 1 if due and code == 24 else due) + raw(name) +
                       raw(value) for name, value, due in fields)
    return bytes([code]) + raw(key) + (little(earliest, 8) if code >= 24 else b"") + body


def deadline(ms):
    return b"\xfc" + little(ms, 8)


def select(database):
    return b"\xfe" + number(database)


def aux(name, value):
    return b"\xfa" + raw(name.encode()) + compact(str(value).encode())


# One value of each kind that a module can save, and the end.
MODULE_DATA = b"\1" + number(1 << 40) + b"\2\7\3" + struct.pack("<f", 1) + b"\4" + \
    struct.pack("<d", 2) + b"\5" + compact(b"text" * 9) + b"\0"
JSON_MODULE = number(0x45e25238df912c03)


def snapshot(*records, version=10, checksum=True):
    data = b"".join([b"VALKEY%03d" % version if version >= 80 else b"REDIS%04d" % version,
                     *records, END])
    return data + (little(crc64(data) if checksum else 0, 8) if version >= 5 else b"")


def write_seeds(folder):
    texts = [b"a", b"7", b"-300", b"70000", b"9000000000", b"text" * 20, b"x" * 300]
    values = {"string": texts[5], "list": texts, "set": set(texts), "integers": set(texts[1:4]),
              "hash": dict(zip(texts, reversed(texts))),
              "zset": dict(zip(texts, [1, -2.5, math.inf]))}
    seeds = [snapshot(select(1), deadline(5), item(b"key", values[encoding.holds], name, text),
                      checksum=False)
             for name, encoding in ENCODINGS.items() for text in (raw, compact)]
    seeds += [snapshot(timed_hash(b"key", [(b"a", b"1", 5), (b"b", b"2", 5000), (b"c", b"", 0)],
                                  code, version), version=version, checksum=False)
              for code, version in TIMED_HASHES]
    seeds += [path.read_bytes()[:-8] + bytes(8)
              for path in sorted((Path(__file__).parent / "fixtures").iterdir())]
    seeds.append(snapshot(b"\xf3\1META" + MODULE_DATA, item(b"k" * 5000, text=compact),
                          b"\xf7" + JSON_MODULE + MODULE_DATA, version=14, checksum=False))
    folder.mkdir()
    for i, seed in enumerate(seeds):
        (folder / str(i)).write_bytes(seed)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
