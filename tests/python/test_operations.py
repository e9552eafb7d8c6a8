"""The methods of Cache."""

import math
import os
import random
import signal
import threading
import time
from contextlib import suppress
from datetime import timedelta

import pytest
from support import fill_up, in_processes, start, wait_until

import larder


def test_a_seeded_run_agrees_with_a_dict(cache):
    rng, model = random.Random(6), {}
    for step in range(5000):
        key, value = f"k{rng.randrange(20)}", rng.choice([step, str(step), [step], None])
        match rng.choice(["set", "add", "replace", "take", "delete"]):
            case "set":
                cache.set(key, value)
                model[key] = value
            case "add":
                assert cache.add(key, value) is (key not in model)
                model.setdefault(key, value)
            case "replace":
                assert cache.replace(key, value) is (key in model)
                if key in model:
                    model[key] = value
            case "take":
                assert cache.take(key, "absent") == model.pop(key, "absent")
            case "delete":
                assert cache.delete(key) is (key in model)
                model.pop(key, None)
        assert cache.get(key, "absent") == model.get(key, "absent")
        assert cache.exists(key) is (key in model)
    assert cache.get_many(cache.keys()) == model


def test_subscripts(cache):
    cache["k"] = None
    assert cache["k"] is None
    del cache["k"]
    with pytest.raises(KeyError):
        cache["k"]
    with pytest.raises(KeyError):
        del cache["k"]


def test_batches_and_prefixes(cache):
    cache.set_many({"a:1": 1, "a:2": None, "b:1": 3, "b:2": 4}, ttl=600)
    assert cache.get_many(["a:1", "a:2", "a:3"]) == {"a:1": 1, "a:2": None}
    assert 500 < cache.ttl("b:2") <= 600
    assert sorted(cache.keys("a:")) == ["a:1", "a:2"]
    assert sorted(cache.keys(b"b:")) == [b"b:1", b"b:2"]
    assert cache.delete_prefix("a:") == 2
    assert cache.delete_many(["a:1", "b:1"]) == 1
    assert list(cache) == ["b:2"]
    cache.clear()
    assert list(cache) == []


def test_lifetimes(cache):
    assert cache.ttl("k") is None
    assert not cache.touch("k", 600)
    cache.set("k", 1)
    assert cache.ttl("k") == math.inf
    assert cache.touch("k", timedelta(minutes=10))
    cache.set("k", 2, keep_ttl=True)
    assert 500 < cache.ttl("k") <= 600
    cache.touch("k", None)
    assert cache.ttl("k") == math.inf


@pytest.mark.parametrize("ttl", [1e-9, 0.02])
def test_a_short_ttl_is_not_rounded_to_for_ever(cache, ttl):
    cache.set("k", 1, ttl)
    time.sleep(0.05)
    assert cache.get("k") is None


@pytest.mark.parametrize("ttl", [math.inf, 2**63, 9e15, 10**100, timedelta.max], ids=range(5))
def test_a_huge_ttl_does_not_expire_early(cache, ttl):
    cache.set("k", 1, ttl)
    assert cache.ttl("k") > 1e9


@pytest.mark.parametrize(
    "ttl, error",
    [*((ttl, ValueError) for ttl in (0, -1, math.nan, timedelta(0))), ("30", TypeError)],
)
def test_a_bad_ttl_is_refused(cache, ttl, error):
    with pytest.raises(error, match="ttl must be"):
        cache.set("k", 1, ttl)
    assert "k" not in cache


def test_compare_and_swap(cache):
    assert cache.get_with_token("k") is None
    cache.set("k", [1])
    value, token = cache.get_with_token("k")
    assert cache.cas("k", value + [2], token)
    assert not cache.cas("k", value + [3], token)
    assert cache.get("k") == [1, 2]


def test_a_counter_gets_its_ttl_only_when_created(cache):
    assert cache.incr("k", ttl=600) == 1
    assert cache.incr("k", 10, ttl=6000) == 11
    assert cache.decr("k", 12) == -1
    assert cache.get("k") == -1
    assert cache.ttl("k") <= 600


@pytest.mark.parametrize(
    "value, error",
    [("x", larder.NotIntegerError), (1.5, larder.NotIntegerError), (2**63 - 1, OverflowError)],
)
def test_a_failed_incr_changes_nothing(cache, value, error):
    cache.set("k", value)
    with pytest.raises(error):
        cache.incr("k")
    assert cache.get("k") == value


def test_processes_lose_no_increment_and_one_add_wins(cache):
    def work():
        return [cache.incr("count") for _ in range(500)], cache.add("once", 1)

    counts, wins = zip(*in_processes(4, work))
    assert sorted(sum(counts, [])) == list(range(1, 2001))
    assert sum(wins) == 1


def test_append_keeps_the_type(cache):
    assert [cache.append("text", "é"), cache.append("text", "!")] == [2, 3]
    assert [cache.append("data", b"a"), cache.append("data", b"b")] == [1, 2]
    assert cache.get_many(["text", "data"]) == {"text": "é!", "data": b"ab"}


def test_peek_is_not_counted(cache):
    cache.set("k", 1)
    before = cache.stats()
    assert (cache.peek("k"), cache.peek("other", 2)) == (1, 2)
    assert cache.stats() == before


def test_a_value_past_the_limit_leaves_the_old_one(cache):
    cache.set("k", "old")
    with pytest.raises(larder.TooBigError):
        cache.set("k", bytes(cache.info()["value_max"] + 1))
    assert cache.get("k") == "old"


def test_a_full_cache_evicts(cache):
    for number in range(10_000):
        cache.set(str(number), bytes(1000))
    assert cache.get("9999") == bytes(1000)
    assert cache.stats()["evictions"] > 5000


def test_a_full_noeviction_cache_says_so():
    with larder.Cache("full", size="1M", policy="noeviction") as cache:
        fill_up(cache)
        with pytest.raises(larder.FullError):
            cache.set("k", bytes(5000))


def test_other_threads_run_while_a_write_waits_for_stopped_writers():
    cache, value = larder.Cache("busy", size="1M"), bytes(200_000)  # Too short to free the GIL.
    ticks, done = [], threading.Event()

    def write():
        while True:
            with suppress(larder.BusyError):
                cache.set(str(os.getpid()), value)

    def tick():
        while not done.wait(0.005):
            ticks.append(time.monotonic())

    def refused_write():
        for writer in writers:
            os.kill(writer.pid, signal.SIGSTOP)
        began = time.monotonic()
        try:
            cache.set("k", value)
        except larder.BusyError:
            return began
        for writer in writers:
            os.kill(writer.pid, signal.SIGCONT)

    writers = [start(write) for _ in range(6)]
    threading.Thread(target=tick, daemon=True).start()
    began = wait_until(refused_write)
    done.set()
    assert any(began + 0.1 < moment < began + 0.9 for moment in ticks)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda cache: cache.get(), "missing its argument 'key'"),
        (lambda cache: cache.get(5), "key must be str or bytes"),
        (lambda cache: cache.get("k", 1, 2), "at most 2 arguments"),
        (lambda cache: cache.get("k", key="k"), "multiple values for argument 'key'"),
        (lambda cache: cache.set("k", 1, timeout=5), "unexpected keyword argument 'timeout'"),
        (lambda cache: cache.incr("k", 1.5), "integer"),
    ],
)
def test_a_wrong_call_is_explained(cache, call, message):
    with pytest.raises(TypeError, match=message):
        call(cache)
