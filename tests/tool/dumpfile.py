"""The dump format, written from docs/dump-format.md, to hold the tool to that page."""
import io
import struct
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_64_intdigest

from harness import larder

HEAD = b"\x89larder\n" + struct.pack("<I", 1)
BLOCK_MAX = 131072
STRING, HASH, LIST, SET, ZSET = range(5)
END, MORE, VOID = range(3)


@dataclass
class Item:
    key: bytes
    value: object = b"v"  # A string's bytes, or a list of (name, value).
    type: int = STRING
    flags: int = 0
    note: int = 0
    deadline: int = 0
    footprint: int = 0
    ending: int = END


def number(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + number(n >> 7)


def sized(data):
    return number(len(data)) + data


def stream(items, /, **properties):
    parts = [number(MORE) + sized(name.encode()) + sized(str(value).encode())
             for name, value in properties.items()] + [number(END)]
    for item in items:
        parts += map(number, [MORE, item.type, item.flags, item.note, item.deadline,
                              item.footprint, len(item.value)])
        parts.append(sized(item.key))
        if item.type == STRING:
            parts.append(item.value)
        else:
            parts += [number(MORE) + sized(name) + sized(value) for name, value in item.value]
            parts.append(number(item.ending))
    return b"".join(parts) + number(END)


def blocks(data, size=BLOCK_MAX):
    chain = 0
    for payload in [data[at:at + size] for at in range(0, len(data), size)] + [b""]:
        chain = xxh3_64_intdigest(payload, seed=chain)
        yield struct.pack("<I", len(payload)) + payload + struct.pack("<Q", chain)


def wrap(data, size=BLOCK_MAX):
    return HEAD + b"".join(blocks(data, size))


def encode(items, /, **properties):
    return wrap(stream(items, **properties))


def decode(dump, passing=b"passing:"):
    """The properties, and the items by key. One that was deleted and made again may come twice."""
    file, payloads = io.BytesIO(dump[len(HEAD):]), []
    while length := struct.unpack("<I", file.read(4))[0]:
        payloads.append(file.read(length))
        file.read(8)
    assert wrap(b"".join(payloads)) == dump
    data = io.BytesIO(b"".join(payloads))

    def get_number():
        byte = data.read(1)[0]
        return byte if byte < 128 else byte & 127 | get_number() << 7

    def get_sized():
        return data.read(get_number())

    properties, items = {}, {}
    while get_number() == MORE:
        name = get_sized().decode()
        properties[name] = get_sized().decode()
    while get_number() == MORE:
        *fields, length = (get_number() for _ in range(6))
        item = Item(get_sized(), [], *fields)
        if item.type == STRING:
            item.value = data.read(length)
        else:
            while (mark := get_number()) == MORE:
                item.value.append((get_sized(), get_sized()))
            item.ending = mark
        if item.ending == END:
            assert item.key not in items or item.key.startswith(passing)
            items[item.key] = item
    assert data.read() == b""
    return properties, items


def store(items, name="pages"):
    larder("restore", name, "-", input=encode(items))


def contents(name="pages"):
    larder("dump", name, "contents.dump")
    return decode(Path("contents.dump").read_bytes())[1]
