"""The Django backend, on two machines."""

import asyncio
import os
import pickle
import re
from decimal import Decimal

import pytest
import redis
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string
from rig import ROOT, Machine, eventually, fork

import larder
from larder.django_near import LarderNearCache


def make(upstream, location="near"):
    return LarderNearCache(location, {"OPTIONS": {"upstream": upstream}})


@pytest.fixture
def backend(server, machine):
    return make(server.url)


def test_a_write_on_one_machine_reaches_the_other(server, backend):
    there, other = Machine(server.url, name="other"), make(server.connect, "other")
    for value in 1, {"a": [2]}, None, True, 10**5000, "7":
        backend.set("k", value)
        assert backend.get("k", "absent") == value
        eventually(lambda: type(other.get("k", ...)) is type(value) and ":1:k" in there.cache)
        assert other.get_many(["k", "absent"]) == {"k": value} and other.has_key("k")
    backend.clear()
    assert not backend.has_key("k")
    eventually(lambda: not other.has_key("k"))


def test_values_are_stored_as_redis_cache_stores_them(server, backend):
    assert backend.set_many({"int": -5, "list": [1]}) == []
    assert server.do("GET", ":1:int") == b"-5" and pickle.loads(server.do("GET", ":1:list")) == [1]
    backend.delete_many(["int", "absent"])
    assert not backend.delete("int") and backend.delete("list")


def test_timeouts(server, backend):
    backend.set("default", 1)
    backend.set("for-ever", 1, None)
    backend.set("far", 1, float("inf"))
    assert backend.add("added", 1, 900) and not backend.add("added", 2)
    assert 200 < server.do("TTL", ":1:default") <= 300 < server.do("TTL", ":1:added") <= 900
    assert server.do("TTL", ":1:for-ever") == -1 and backend.get("far") == 1
    assert backend.touch("added", None) and server.do("TTL", ":1:added") == -1
    assert backend.touch("for-ever", None) and not backend.touch("absent", None)

    backend.set("default", 2, 0)
    assert backend.touch("added", -1) and backend.add("brief", 1, 0)
    assert backend.get_many(["default", "added", "brief"]) == {}


@pytest.mark.parametrize("start, delta", [
    (1, 2), (2**53, 1), (2**63 - 1, 1), (2**70, -1), (1, 2**70), (1.5, 1), (1, 0.5),
    (Decimal("0.1"), 1)])
def test_incr_takes_any_number_and_keeps_the_ttl(server, backend, start, delta):
    with pytest.raises(ValueError, match="not found"):
        backend.incr("n", delta)
    backend.set("n", start)
    assert backend.incr("n", delta) == start + delta == backend.get("n")
    assert asyncio.run(backend.aincr("n", -delta)) == start
    assert 200 < server.do("TTL", ":1:n") <= 300


@pytest.mark.parametrize("start", [0, 0.0])
def test_no_increment_is_lost(backend, start):
    backend.set("n", start)
    for worker in [fork(lambda: [backend.incr("n") for _ in range(100)]) for _ in range(3)]:
        worker.join()
    eventually(lambda: backend.get("n") == 300)


class Moved:
    def __reduce__(self):
        return pickle.loads, (b"cold_release\nBasket\n.",)


def test_an_unreadable_value_is_a_miss_with_one_warning(backend, caplog):
    backend.set_many(dict.fromkeys(["get", "aget", "many", "get_or_set", "incr"], Moved()))
    assert backend.get("get", "absent") == asyncio.run(backend.aget("aget", "absent")) == "absent"
    assert backend.get_many(["many"]) == {}
    assert backend.get_or_set("get_or_set", 1) == backend.get("get_or_set") == 1
    with pytest.raises(ValueError, match="not found"):
        backend.incr("incr")
    assert len(caplog.messages) == 1


def test_aget_needs_a_thread_only_to_ask_the_server(machine, backend):
    backend.set("k", [1])
    assert asyncio.run(backend.aget("absent", "default")) == "default"
    eventually(lambda: asyncio.run(backend.aget("k")) == [1] and ":1:k" in machine.cache)
    with pytest.raises(StopIteration, match=r"\[1\]"):
        backend.aget("k").send(None)


def test_with_no_follower_no_local_cache_is_created(server):
    backend = make(server.url, "unfollowed")
    backend.set("k", 1)
    assert backend.get("k") == 1 and backend.delete("k")
    backend.clear()
    with pytest.raises(larder.NoCacheError):
        larder.Cache("unfollowed", read_only=True)


def test_bad_settings(server):
    with pytest.raises(ImproperlyConfigured, match="upstream"):
        LarderNearCache(server.url, {})
    with pytest.raises(ImproperlyConfigured, match="decode_responses"):
        make(f"{server.url}?decode_responses=1").get("k")


def test_the_examples_in_the_docs(server, machine):
    page = (ROOT / "docs/scaling.md").read_text().replace('"pages"', '"near"').replace("256M", "4M")
    assert '"www-data"' in page
    page = page.replace('"www-data"', str(os.geteuid()))
    names = dict(larder=larder, redis=redis, URL=server.url)
    for example in re.findall(r"^```python\n(.*?)^```", page, re.M | re.S):
        exec(example, names)
    assert names["near"].mget("page:1", "page:2") == [None, b"<html>"]

    settings = names["CACHES"]["default"]
    backend = import_string(settings["BACKEND"])(settings["LOCATION"], settings)
    assert backend.get_or_set("k", lambda: [1]) == [1] and server.do("EXISTS", ":1:k")
