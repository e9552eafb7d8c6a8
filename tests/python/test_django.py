"""The Django backend's contracts."""

import asyncio
import math
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.core.cache.backends.base import CacheKeyWarning
from django.core.exceptions import ImproperlyConfigured
from support import fill_up, in_processes, mapped_bytes

from larder.django import LarderCache


def make(location="django", kind=LarderCache, **params):
    return kind(location, {"OPTIONS": {"size": "1M"}} | params)


@pytest.fixture
def backend():
    return make()


def ttl(backend, key):
    return backend.larder.ttl(backend.make_key(key))


def test_timeouts(backend):
    backend.set("default", 1)
    backend.set("for-ever", 1, None)
    backend.add("added", 1, 900)
    assert 200 < ttl(backend, "default") <= 300
    assert ttl(backend, "for-ever") == math.inf
    assert 800 < ttl(backend, "added") <= 900
    assert backend.touch("added", None) and ttl(backend, "added") == math.inf
    assert not backend.touch("absent")


@pytest.mark.parametrize("timeout", [0, -1])
def test_a_timeout_of_zero_or_less_expires_at_once(backend, timeout):
    backend.set_many({"set": 1, "touched": 1, "kept": 1})
    backend.set("set", 2, timeout)
    assert backend.touch("touched", timeout)
    assert backend.add("added", 2, timeout)
    assert not backend.add("kept", 2, timeout)
    assert backend.get_or_set("computed", lambda: 2, timeout) == 2
    assert backend.get_many(["set", "touched", "added", "kept", "computed"]) == {"kept": 1}


@pytest.mark.parametrize("value", [None, True, False])
def test_constants_come_back_as_they_are(backend, value):
    backend.set("k", value)
    assert backend.get("k", "absent") is value
    assert backend.get_or_set("k", lambda: "absent") is value
    assert "k" in backend


@pytest.mark.parametrize(
    "start, delta",
    [(1, 1), (1, -5), (1.5, 1), (1, 0.5), (2**63 - 1, 1), (2**70, -(2**70)), (Decimal("0.1"), 1)],
)
def test_incr_takes_any_number_and_keeps_the_ttl(backend, start, delta):
    backend.set("k", start, 900)
    assert backend.incr("k", delta) == backend.get("k") == start + delta
    assert 800 < ttl(backend, "k") <= 900


def test_incr_needs_a_number(backend):
    with pytest.raises(ValueError, match="not found"):
        backend.incr("k")
    assert "k" not in backend
    backend.set("k", "5")
    with pytest.raises(TypeError):
        backend.incr("k")


@pytest.mark.parametrize("start", [0, 0.5, 2**63 - 400])
def test_incr_is_atomic(backend, start):
    backend.set("k", start)
    in_processes(4, lambda: [backend.incr("k") for _ in range(200)])
    assert backend.get("k") == start + 800


def test_the_async_methods_keep_the_promises(backend):
    async def main():
        assert await backend.aset_many({"k": 0, "big": bytes(1 << 20)}, 900) == ["big"]
        await asyncio.gather(*(backend.aincr("k") for _ in range(50)))
        return await asyncio.gather(
            *(backend.aget_or_set("once", lambda: backend.incr("k")) for _ in range(10))
        )

    assert asyncio.run(main()) == [51] * 10
    assert 800 < ttl(backend, "k") <= 900


def test_get_or_set_computes_once_across_workers(backend):
    def compute():
        time.sleep(0.1)
        return backend.incr("computations")

    backend.set("computations", 0)
    assert in_processes(8, lambda: backend.get_or_set("k", compute)) == [1] * 8


def test_a_failed_set_leaves_no_older_value():
    backend = make(OPTIONS={"size": "1M", "policy": "noeviction"})
    backend.set_many({"too-big": "old", "unpicklable": "old", "no-room": "old"})
    backend.set("too-big", bytes(1 << 20))
    with pytest.raises(TypeError):
        backend.set("unpicklable", (number for number in []))
    fill_up(backend.larder)
    assert backend.set_many({"no-room": bytes(100_000)}) == ["no-room"]
    assert not backend.add("added", bytes(100_000))
    assert backend.get_many(["too-big", "unpicklable", "no-room", "added"]) == {}


@pytest.mark.parametrize(
    "key", ["a b", "a\n", "a\x7f", "k" * 248, "k" * 10_000], ids=lambda key: ascii(key[:3])
)
def test_a_key_that_memcached_would_refuse_warns_and_works(backend, key):
    with pytest.warns(CacheKeyWarning) as caught:
        backend.set(key, 1)
        backend.set(key + "x", 2)
        assert (backend.get(key), backend.get(key + "x")) == (1, 2)
    assert len(caught) >= 4


@pytest.mark.parametrize("key", ["k" * 247, "é" * 247, "\xa0", "\udc80", 5, (1,)], ids=range(6))
def test_other_keys_are_stored_as_django_makes_them(key):
    backend = make(VERSION=2)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        backend.set(key, 1)
    assert list(backend.larder) == [backend.make_key(key)]


def test_prefixes_versions_and_key_hooks(backend):
    class Shouting(LarderCache):
        def make_key(self, key, version=None):
            return key.upper()

    make(KEY_PREFIX="site").set("k", 1, version=0)
    make(KEY_FUNCTION=lambda key, prefix, version: f"{key}/{version}").set("k", 2)
    make(kind=Shouting).set("k", 3)
    assert backend.larder.get_many(backend.larder) == {"site:0:k": 1, "k/1": 2, "K": 3}


def test_a_change_of_prefix_or_version_takes_effect(backend):
    backend.set("k", 1)
    backend.version = 2
    backend.set("k", 2)
    backend.key_prefix = "tenant"
    backend.set("k", 3)
    assert backend.larder.get_many(backend.larder) == {":1:k": 1, ":2:k": 2, "tenant:2:k": 3}


def test_backends_that_come_and_go_share_one_mapping(folder):
    def request(_):
        backend = make()
        backend.incr("k")
        backend.close()
        return mapped_bytes(folder)

    make().set("k", 0)
    one = mapped_bytes(folder)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(request, range(40))) == {one}
    assert make().get("k") == 40


def test_making_a_backend_creates_no_cache(folder, backend):
    backend.close()
    assert list(folder.iterdir()) == []


def test_projects_without_a_location_do_not_share(monkeypatch):
    for project in "shop", "blog", "shop":
        monkeypatch.setenv("DJANGO_SETTINGS_MODULE", f"{project}.settings")
        assert make("").get_or_set("name", project) == project
    assert make("").larder.stats()["writes"] == 1


def test_options():
    assert make(OPTIONS={"SIZE": "2M", "MAX_ENTRIES": 5}).larder.info()["size"] == 2 << 20
    with pytest.raises(ImproperlyConfigured, match="no option 'sise'.*size"):
        make(OPTIONS={"sise": "2M"})
