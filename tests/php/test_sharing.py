"""A named cache between PHP and a C program, played here by ctypes."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint16, c_uint64, c_void_p

import pytest

from interpreter import BUILD, php

NAMED = "larder.name=pages"
TEXT, INTEGER = 1, 2


class Entry(ctypes.Structure):
    _fields_ = [
        ("key", c_char_p), ("key_len", c_size_t), ("value", c_char_p), ("value_size", c_size_t),
        ("value_len", c_size_t), ("ttl_ms", c_uint64), ("flags", c_uint16), ("status", c_int),
        ("reserve", c_uint64),
    ]


class Cache:
    def __init__(self):
        self.library = ctypes.CDLL(BUILD / "lib/liblarder.so")
        self.handle = c_void_p()
        assert self.library.larder_open(b"pages", None, byref(self.handle)) == 0

    def call(self, function, key, value, **fields):
        entry = Entry(key.encode(), len(key), ctypes.cast(value, c_char_p), len(value), **fields)
        assert function(self.handle, byref(entry), c_size_t(1)) == entry.status == 0
        return entry

    def set(self, key, value, **fields):
        self.call(self.library.larder_set_many, key, value, **fields)

    def get(self, key):
        buffer = ctypes.create_string_buffer(1000)
        entry = self.call(self.library.larder_get_many, key, buffer)
        return buffer[:entry.value_len], entry.flags


@pytest.fixture
def cache():
    assert php("return apcu_store('k', 1) && apcu_delete('k');", NAMED)
    cache = Cache()
    yield cache
    cache.library.larder_close(cache.handle)


def test_strings_and_integers_are_plain(cache):
    php("apcu_store(['text' => 'hello', 'number' => -12]);", NAMED)
    assert [cache.get("text"), cache.get("number")] == [(b"hello", 0), (b"-12", INTEGER)]

    cache.set("text", "né".encode(), flags=TEXT)
    cache.set("number", b"41", flags=INTEGER, ttl_ms=1000_000)
    cache.set("huge", b"9" * 30, flags=INTEGER)
    text, number, huge, ttl = php("""
        return [apcu_fetch('text'), apcu_inc('number'), apcu_fetch('huge'),
                apcu_key_info('number')['ttl']];
    """, NAMED)
    assert (text, number, huge) == ("né", 42, "9" * 30) and 900 < ttl <= 1000


@pytest.mark.parametrize("value", [
    "1.5",
    "[['id' => 300, 'name' => 'ab'], ['id' => -1, 5 => [0.5, null, true]]]",
    "(object) ['id' => 300]",
])
def test_a_value_cut_short_is_a_miss(cache, value):
    php(f"apcu_store('whole', {value});", NAMED)
    whole, flags = cache.get("whole")
    for length in range(len(whole)):
        cache.set(f"cut {length}", whole[:length], flags=flags)
    assert php("return array_keys(@rows(new APCUIterator()));", NAMED) == ["whole"]


def test_a_changed_array_is_a_miss_or_a_value(cache):
    php("apcu_store('whole', [['id' => 300, 'name' => 'ab'], ['id' => -1, 5 => [0.5]]]);", NAMED)
    whole, flags = cache.get("whole")
    changed = [
        whole[:at] + bytes([byte]) + whole[at + 1:]
        for at in range(len(whole))
        for byte in [*range(10), 0x7F, 0x80, 0xFF]
    ]
    for number, value in enumerate(changed):
        cache.set(f"k{number}", value, flags=flags)
    readable = php("return count(unserialize(serialize(rows(new APCUIterator()))));", NAMED)
    assert 1 < readable < len(changed)


def test_entry_replaces_a_value_that_it_cannot_read(cache):
    php("apcu_store('k', [1]);", NAMED)
    cache.set("k", b"", flags=cache.get("k")[1])
    assert php("return [apcu_entry('k', fn () => 2), apcu_fetch('k')];", NAMED) == [2, 2]
