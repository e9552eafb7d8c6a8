"""Large buffers, which are stored beside their pickle."""

import tracemalloc

import numpy
import pytest

import larder

LARGE = numpy.arange(60_000.0).reshape(300, 200)


@pytest.mark.parametrize("array", [LARGE, LARGE.T, LARGE[::2, ::2], LARGE[:2]],
                         ids=["rows", "columns", "strided", "small"])
def test_an_array_comes_back_as_a_private_writable_copy(cache, array):
    cache.set("k", array)
    found = cache.get("k")
    assert numpy.array_equal(found, array) and found.flags.aligned
    found += 1
    assert numpy.array_equal(cache.get("k"), array)


def test_several_arrays_keep_their_places_and_flags(cache):
    frozen = numpy.frombuffer(b"x" * 70_001, dtype="u1")
    given = [frozen, LARGE[0], LARGE]
    cache.fetch("k", lambda: given)
    found = cache.fetch("k", list)
    assert len(found) == 3 and all(map(numpy.array_equal, found, given))
    assert [array.flags.writeable for array in found] == [False, True, True]
    assert found[2].flags.aligned


@pytest.mark.parametrize("read", ["get", "peek", "take", "get_with_token"])
def test_a_large_array_is_copied_once(cache, read):
    cache.set("k", LARGE)
    tracemalloc.start()
    try:
        getattr(cache, read)("k")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert LARGE.nbytes <= peak < 1.5 * LARGE.nbytes


def test_an_unreadable_value_with_an_array_is_computed_again(cache, moved):
    cache.set("k", [LARGE, moved])
    with pytest.raises(larder.UnreadableError, match="old_release"):
        cache.get("k")
    assert cache.fetch("k", lambda: "new") == "new"
