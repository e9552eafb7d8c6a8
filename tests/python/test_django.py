"""The Django backend's contracts."""

import asyncio
import math
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from asgiref.sync import sync_to_async
from django.core.cache.backends.base import CacheKeyWarning
from django.core.exceptions import ImproperlyConfigured
from django.utils.asyncio import async_unsafe
from support import PATIENCE, fill_up, in_processes, mapped_bytes, run_python

import larder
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


@pytest.mark.parametrize("timeout", [900.5, "900", Decimal(900), timedelta(minutes=15)])
def test_a_timeout_in_any_form(backend, timeout):
    backend.set("given", 1, timeout)
    make(TIMEOUT=timeout).set("default", 1)
    assert 800 < ttl(backend, "given") < 901 and 800 < ttl(backend, "default") < 901
    with pytest.raises(ValueError, match="timeout must be.*'soon'"):
        backend.set("given", 1, "soon")


@pytest.mark.parametrize("timeout", [0, -1, "0", timedelta()])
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


def at_once(coroutine):
    """Return the result of a coroutine that never waits, as it would for a thread."""
    with pytest.raises(StopIteration) as stop:
        coroutine.send(None)
    return stop.value.value


def test_the_async_methods_use_no_thread(backend):
    at_once(backend.aset("k", 1))
    assert at_once(backend.aadd("added", 2)) and at_once(backend.atouch("k", 900))
    assert at_once(backend.aset_many({"many": 3})) == []
    assert at_once(backend.aincr("k")) == at_once(backend.aget("k")) == 2
    assert at_once(backend.aget_or_set("k", list)) == at_once(backend.aget_or_set("new", 2)) == 2
    assert at_once(backend.aget_many(iter(["many", "absent"]))) == {"many": 3}
    assert at_once(backend.adelete("k")) and not at_once(backend.ahas_key("k"))
    at_once(backend.aclear())
    assert list(backend.larder) == []


@async_unsafe
def query():
    return "rows"


class Lazy:
    """Uses the database both as it is pickled and as it is unpickled."""

    def __reduce__(self):
        query()
        return query, ()


def test_a_value_that_uses_the_database_gets_a_thread(backend):
    async def main():
        await backend.aset("k", Lazy())
        await backend.aget_or_set("computed", Lazy)
        assert await backend.ahas_key("k") and not await backend.aadd("k", 1)
        return await backend.aget("k"), await backend.aget_many(iter(["computed"]))

    assert asyncio.run(main()) == ("rows", {"computed": "rows"})


def test_an_async_memoized_function_takes_and_returns_values_that_use_the_database(cache):
    @cache.memoize(name="takes")
    async def takes(rows):
        return cache.incr("calls")

    @cache.memoize(name="returns")
    async def returns():
        return Lazy()

    assert [asyncio.run(takes(Lazy())) for _ in range(2)] == [1, 1]
    assert isinstance(asyncio.run(returns()), Lazy)
    assert [cache.get(key) for key in cache.keys("returns")] == ["rows"]


def test_aget_or_set_beside_get_or_set_does_not_stall(backend):
    leased = threading.Event()

    def blocking():
        leased.wait(PATIENCE)
        return backend.get_or_set("k", lambda: "blocking")

    async def main():
        # The task takes the lease, and then needs the thread that blocking() has.
        calls = asyncio.gather(sync_to_async(blocking)(), backend.aget_or_set("k", lambda: "task"))
        await asyncio.sleep(0.05)
        leased.set()
        return await asyncio.wait_for(calls, 20)  # Less than a lease.

    assert asyncio.run(main()) == ["blocking", "blocking"]


def test_get_or_set_returns_what_won_a_race(backend):
    def compute():
        backend.set("k", "first")
        return "late"

    assert backend.get_or_set("k", compute) == "first"
    backend.delete("k")
    assert asyncio.run(backend.aget_or_set("k", compute)) == "first"


def test_an_unreadable_value_is_a_miss_with_one_warning(backend, moved, caplog):
    backend.set_many(dict.fromkeys(["get", "many", "plain", "callable", "incr"], moved))
    backend.set_many({"has": moved, "add": moved, "none": None})
    assert "has" not in backend and "none" in backend
    assert backend.add("add", 1) and not backend.add("add", 2) and backend.get("add") == 1
    assert backend.get("get", "absent") == "absent" and backend.add("get", 1)
    assert backend.get_many(["get", "many"]) == {"get": 1}
    assert backend.get_or_set("plain", 2) == backend.get("plain") == 2
    assert backend.get_or_set("callable", lambda: 3) == backend.get("callable") == 3
    with pytest.raises(ValueError, match="not found"):
        backend.incr("incr")
    (warning,) = caplog.messages
    assert "old_release" in warning


def test_a_value_that_is_too_big_is_logged_once_without_its_key(caplog):
    make().add("secret", bytes(1 << 20))
    make().set("secret", bytes(2 << 20))
    (warning,) = caplog.messages
    assert "not cached" in warning and "secret" not in warning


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


def test_only_a_write_creates_the_cache(folder, backend):
    assert (backend.get("k"), backend.get_many(["k"]), backend.has_key("k")) == (None, {}, False)
    assert not backend.delete("k") and not backend.touch("k")
    backend.clear()
    backend.close()
    assert list(folder.iterdir()) == []
    assert backend.get_or_set("k", lambda: 1) == 1 == make().get("k")
    assert backend.larder.info()["size"] == 1 << 20


def test_a_backend_that_has_only_read_does_not_shrink_the_cache():
    with larder.Cache("django", size="8M") as cache:
        cache.set(":1:k", 1)
    backend = make(OPTIONS={"size": "4M"})
    assert backend.get("k") == 1
    assert backend.larder.info()["size"] == 8 << 20


def test_a_size_holds_after_its_backend_has_gone():
    backend = make(OPTIONS={"size": "8M"})
    backend.set("k", 1)
    backend.larder.close()
    del backend
    smaller = "import larder; print(larder.Cache('django', '4M').info()['size'] >> 20)"
    assert run_python(smaller) == "8"


def test_an_alias_does_not_shrink_the_cache_of_one_that_is_not_used_yet(folder):
    larder.Cache("django", size="8M", policy="noeviction").close()
    program = f"""if True:
        from django.conf import settings
        def alias(location, **options):
            return dict(BACKEND="larder.django.LarderCache", LOCATION=location, OPTIONS=options)
        settings.configure(CACHES=dict(
            default=alias("django", size="4M", policy="allkeys-lru"),
            large=alias("{folder}/larder.django", size="8M", policy="NoEviction"),
            elsewhere=alias("other", size="16M"),
            broken=dict(BACKEND="absent.Backend"),
        ))
        from django.core.cache import cache
        cache.set_many(dict.fromkeys(range(1000)))
        print(cache.larder.info()["size"] >> 20, cache.larder.info()["policy"])
    """
    assert run_python(program) == "8 noeviction"


@pytest.mark.parametrize("location", ["", None, ["one", "two"]])
def test_a_cache_needs_a_name(location):
    with pytest.raises(ImproperlyConfigured, match="LOCATION"):
        make(location)


def test_options():
    assert make(OPTIONS={"SIZE": "2M", "MAX_ENTRIES": 5}).larder.info()["size"] == 2 << 20
    with pytest.raises(ImproperlyConfigured, match="no option 'sise'.*size"):
        make(OPTIONS={"sise": "2M"})
