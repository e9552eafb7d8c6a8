"""What goes in comes out, and plain values are plain to other languages."""

import ctypes
import enum
import gc
import os
import pickle
import random
import sys
from decimal import Decimal

import pytest
from support import mortal, run_python

import larder


class Colour(enum.IntEnum):
    RED = 1


class Markup(str):
    pass


VALUES = [
    b"", b"\0\xff", "", "5", "naïve \U0001f35e", "lone \udc80", 0, -1, 2**63 - 1, -(2**63), 2**63,
    -(10**40), pytest.param(10**5000, id="huge"), True, False, None, 1.5, Decimal("1.10"),
    Colour.RED, Markup("<b>"), bytearray(b"x"), (1, "a"), {"a": [1, {2}]}, pickle.dumps([1]),
]


@pytest.mark.parametrize("value", VALUES)
def test_a_value_keeps_its_type(cache, value):
    cache.set("k", value)
    found = cache.get("k", "absent")
    assert type(found) is type(value)
    assert found == value


@pytest.mark.parametrize("size", [8191, 8192, 8193, 70_000, 300_000, 1_000_000])
def test_long_values_come_back_whole_and_count_once(cache, size):
    data = random.Random(size).randbytes(size)
    for value in data, data.hex()[:size], [data]:
        cache.set("k", value)
        assert cache.get("k") == value
    assert (cache.stats()["hits"], cache.stats()["misses"]) == (3, 0)
    assert cache.take("k") == [data]
    assert "k" not in cache


def test_a_value_that_cannot_be_allocated_raises_and_stays():
    assert run_python("""if True:
        import larder, resource
        cache = larder.Cache("big", size="20M")
        cache.set("k", bytes(4 << 20))
        limits = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (1, limits[1]))
        try:
            cache.take("k")
        except MemoryError as error:
            resource.setrlimit(resource.RLIMIT_DATA, limits)
            print(type(error).__name__, cache.stats()["hits"], len(cache.take("k")))
    """) == f"MemoryError 0 {4 << 20}"


def test_compressed_values_come_back_whole():
    with larder.Cache("packed", size="4M", compress_above="1K") as cache:
        cache.set("k", "abc" * 100_000)
        assert cache.get("k") == "abc" * 100_000
        assert cache.stats()["payload_bytes"] < 30_000


def test_a_memoryview_is_stored_as_its_bytes(cache):
    cache.set_many({"whole": memoryview(b"abcd"), "strided": memoryview(bytearray(b"abcd"))[::2]})
    assert cache.get_many(["whole", "strided"]) == {"whole": b"abcd", "strided": b"ac"}


def test_unusual_keys_are_distinct(cache):
    keys = ["", "\0", "a\0b", "a", "é", "\udcc3\udca9", b"\xff", "k" * 4095 + "a", "k" * 4095 + "b"]
    cache.set_many({key: number for number, key in enumerate(keys)})
    assert [cache.get(key) for key in keys] == list(range(len(keys)))
    assert set(cache) == set(keys)


def test_a_str_key_is_its_utf8(cache):
    cache.set("é", 1)
    assert cache.get("é".encode()) == 1


def test_an_unpicklable_value_changes_nothing(cache):
    cache.set("k", "old")
    with pytest.raises(TypeError, match="pickle"):
        cache.set("k", (number for number in []))
    assert cache.get("k") == "old"


def test_a_value_that_no_longer_unpickles_raises_with_its_cause(cache, moved):
    cache.set("k", moved)
    with pytest.raises(larder.UnreadableError, match="old_release") as caught:
        cache.get("k")
    assert isinstance(caught.value.__cause__, ModuleNotFoundError)
    assert "k" in cache


def test_calls_leak_no_objects(cache):
    key, default, values = mortal(["k\udc80", object(), [b"x" * 9000, "text", 10**30, [1.5]]])

    def use():
        for value in values:
            cache.set(key, value, ttl=60.5)
            cache.cas(key, *cache.get_with_token(key))
            cache.fetch(key, list)
            cache.take(key)
            cache.get(key, default)
        with pytest.raises(larder.TooBigError):
            cache.set(key * 2000, values)

    def census():
        return [sys.getrefcount(thing) for thing in (key, default, cache, *values)]

    use()
    references, blocks = census(), sys.getallocatedblocks()
    for _ in range(2000):
        use()
    gc.collect()
    assert census() == references
    assert sys.getallocatedblocks() - blocks < 1000


@pytest.fixture
def c_library(cache):
    """The shared library, and its own handle on the cache."""
    library, handle = ctypes.CDLL(os.environ["LARDER_LIBRARY"]), ctypes.c_void_p()
    assert library.larder_open(b"test", None, ctypes.byref(handle)) == 0
    yield library, handle
    library.larder_close(handle)


@pytest.mark.parametrize(
    "value, stored",
    [(b"\0\xff", b"\0\xff"), ("é", b"\xc3\xa9"), (-42, b"-42"), (10**20, b"1" + b"0" * 20)],
)
def test_c_reads_plain_values(cache, c_library, value, stored):
    library, handle = c_library
    cache.set("k", value)
    buffer, length, size = ctypes.create_string_buffer(64), ctypes.c_size_t(), ctypes.c_size_t
    assert library.larder_get(handle, b"k", size(1), buffer, size(64), ctypes.byref(length)) == 0
    assert buffer.raw[: length.value] == stored


def test_what_c_stores_is_never_unpickled(cache, c_library):
    library, handle = c_library
    data, size = pickle.dumps([1]), ctypes.c_size_t
    assert library.larder_set(handle, b"k", size(1), data, size(len(data)), ctypes.c_uint64()) == 0
    assert cache.get("k") == data
