"""One cache between nginx, Python and PHP."""

import json
import math

import larder
import pytest
from programs import BUILD, run
from server import OWNER


@pytest.fixture
def cache(nginx):
    with larder.Cache("pages", owner=OWNER) as cache:
        yield cache


def php(code):
    settings = f"extension={BUILD}/php/apcu.so", "apc.enable_cli=1", "larder.name=pages"
    return json.loads(run("php", "-n", *(f"-d{setting}" for setting in settings),
                          f"-dlarder.owner={OWNER or ''}", "-r", f"echo json_encode({code});"))


def test_python_reads_what_lua_stores(nginx, cache):
    nginx.run("""
        for key, value in pairs({text = "né", whole = -12, part = 0.1, huge = math.huge}) do
            dict:set(key, value, 0, 7)
        end
        dict:set("yes", true)
        dict:incr("sum", 0.5, 0)
        dict:incr("sum", 1.5)
    """)
    values = [cache.get(key) for key in ("text", "whole", "part", "huge", "yes", "sum")]
    assert values == ["né".encode(), -12, 0.1, math.inf, b"true", 2]
    assert cache.incr("sum") == 3


def test_lua_reads_what_python_stores(nginx, cache):
    for key, value in {"text": "né", "bytes": b"12", "whole": 41, "part": 1e-7}.items():
        cache.set(key, value)
    cache.hset("hash", "field", "value")
    assert nginx.run("""
        return dict:get("text"), dict:get("bytes"), dict:incr("whole", 1), dict:get("part"),
            dict:get("hash")
    """) == ["né", "12", 42, 1e-7, None, "value is a list"]


def test_a_value_that_no_longer_decodes_is_a_miss(nginx, cache):
    nginx.run("dict:set('number', 12, 0, 7) dict:set('boolean', true)")
    for key in "number", "boolean":
        cache.append(key, b"!")
        assert nginx.run(f"return dict:get('{key}')") == [None]
        assert nginx.run(f"return dict:get_stale('{key}')") == [None]
        assert nginx.run(f"return dict:incr('{key}', 1, 0)") == [None, "not a number"]


def test_php_shares_strings_and_integers_and_keeps_its_lifetimes_apart_from_flags(nginx):
    nginx.run("dict:set('text', 'hello', 1000, 7) dict:set('count', 41, 0, -7)")
    text, count, ttl, stored = php("""[apcu_fetch('text'), apcu_inc('count'),
        apcu_key_info('text')['ttl'], apcu_store('own', 'from PHP', 1000)]""")
    assert (text, count, stored) == ("hello", 42, True) and 400 < ttl <= 1000
    assert nginx.run("return dict:get('own')") == ["from PHP"]
    assert nginx.run("return dict:get('count')") == [42, -7]


def test_a_queue_a_lock_and_a_limit_are_shared(nginx, cache):
    nginx.run("dict:rpush('jobs', 'from Lua')")
    cache.rpush("jobs", "from Python")
    assert cache.lpop("jobs") == b"from Lua"
    assert nginx.run("return dict:lpop('jobs')") == ["from Python"]

    with cache.lock("report"):
        assert nginx.run("return dict:lock('report', {timeout = 0})") == [None, "timeout"]
    assert cache.rate_limit("api", 3, 3600).remaining == 2
    assert nginx.run("return dict:rate_limit('api', 3, 3600)") == [True, 1, 0]
