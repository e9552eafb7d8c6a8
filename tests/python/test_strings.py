"""Ranges, floats, swaps, and conditional deletes and expiry."""

import math
import random
import time
from datetime import datetime, timedelta

import pytest

import larder


@pytest.mark.parametrize("start, end, expected", [
    (0, -1, b"hello"), (1, 2, b"el"), (-3, -2, b"ll"), (-99, 2**62, b"hello"), (3, 1, b""),
    (5, 9, b""), (-1, -2, b"")])
def test_a_range_includes_both_ends(cache, start, end, expected):
    cache.set("k", "hello")
    assert cache.getrange("k", start, end) == expected
    assert cache.getrange("absent", start=start, end=end) == b""


def test_a_range_of_a_long_value_counts_once(cache):
    data = random.Random(1).randbytes(600_000)
    cache.set("k", data)
    assert cache.getrange("k", 1000, -1000) == data[1000:-999] and cache.stats()["hits"] == 1


def test_floats_are_counted_and_come_back_as_floats(cache):
    cache.set_many({"int": 2, "float": 1e22})
    assert cache.incrbyfloat("new", ttl=600) == 1 and 500 < cache.ttl("new") <= 600
    assert cache.incrbyfloat("int", 0.5) == 2.5 and cache.incrbyfloat("float", amount=1e22) == 2e22
    assert [repr(cache.get(key)) for key in ("new", "int", "float")] == ["1.0", "2.5", "2e+22"]


@pytest.mark.parametrize("value", [0.1, -0.0, 5e-324, math.inf, math.nan])
def test_a_float_comes_back_exactly(cache, value):
    cache.set("k", value)
    assert repr(cache.get("k")) == repr(value)


def test_getset_returns_the_old_value(cache):
    assert cache.getset("k", [1], ttl=600) is None and 500 < cache.ttl("k") <= 600
    assert cache.getset("k", "x" * 300_000) == [1] and cache.ttl("k") == math.inf
    assert cache.getset(name="k", value=7) == "x" * 300_000 and cache.get("k") == 7


def test_a_delete_may_depend_on_a_token(cache):
    cache.set("k", 1)
    _, old = cache.get_with_token("k")
    cache.set("k", 1)
    assert not cache.delete_if_unchanged("k", old)
    assert cache.delete_if_unchanged("k", cache.get_with_token("k")[1]) and "k" not in cache


def test_expiry_may_depend_on_a_condition(cache):
    assert not cache.expire("k", 600)
    cache.rpush("k", 1)
    assert not cache.expire("k", 600, xx=True) and cache.expire("k", 600, nx=True)
    assert not cache.expire("k", 900, nx=True) and not cache.expire("k", 900, lt=True)
    assert cache.expire("k", timedelta(minutes=15), gt=True) and 800 < cache.ttl("k") <= 900
    assert cache.expire("k", 0) and "k" not in cache


def test_expiry_at_a_date(cache):
    cache.set("k", 1)
    assert cache.expireat("k", datetime.now() + timedelta(minutes=10))
    assert 500 < cache.ttl("k") < 601
    assert not cache.expireat("k", time.time() + 60, gt=True)
    assert cache.expireat("k", 1) and "k" not in cache


@pytest.mark.parametrize("call, error", [
    (lambda c: c.getrange("list", 0, 1), larder.WrongTypeError),
    (lambda c: c.getset("list", 1), larder.WrongTypeError),
    (lambda c: c.incrbyfloat("text"), larder.NotIntegerError),
    (lambda c: c.incrbyfloat("new", math.nan), larder.InvalidError),
    (lambda c: c.expire("text", 0, nx=True, xx=True), larder.InvalidError),
    (lambda c: c.expire("text", None), ValueError)])
def test_a_refused_call_changes_nothing(cache, call, error):
    cache.rpush("list", "a")
    cache.set("text", "a")
    with pytest.raises(error):
        call(cache)
    assert sorted(cache) == ["list", "text"] and cache.get("text") == "a"
