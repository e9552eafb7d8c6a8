"""EVAL: what a script can do, and what it cannot."""
import hashlib

import pytest


def test_values_and_replies_convert_as_in_redis(client):
    script = "return {1.9, 'a', true, false, {ok='fine'}, {redis.call('get', KEYS[1])}, nil, 2}"
    assert client("EVAL", script, 1, "k") == [1, b"a", 1, None, b"fine", [None]]
    assert client("EVAL", "return redis.call('set', KEYS[1], 2^53)", 1, "k") == b"OK"
    assert client("GET k") == b"9007199254740992"
    assert client("EVAL", "return redis.error_reply('MY bad\\r\\n+OK')", 0) == "MY bad  +OK"
    assert client("EVAL", "return redis.pcall('lpop', KEYS[1]).err", 1, "k")[:9] == b"WRONGTYPE"
    client("HELLO 3")
    client("HSET h a b")
    assert client("EVAL", "return #redis.call('hgetall', KEYS[1])", 1, "h") == 2


def test_scripts_by_digest(server, client):
    source = "#!lua\nreturn ARGV[1] .. redis.sha1hex('')"
    digest = hashlib.sha1(source.encode()).hexdigest()
    assert client("EVALSHA", digest, 0).startswith("NOSCRIPT")
    assert server.connect()("SCRIPT", "LOAD", source) == digest.encode()
    assert client("EVALSHA", digest.upper(), 0, "x") == b"x" + hashlib.sha1().hexdigest().encode()
    assert client("SCRIPT", "EXISTS", digest, "other") == [1, 0]
    assert client("SCRIPT FLUSH") == b"OK" and client("EVALSHA", digest, 0).startswith("NOSCRIPT")
    assert "compiling" in client("SCRIPT", "LOAD", "return (")


def test_the_oldest_scripts_are_forgotten(client):
    digests = [client("SCRIPT", "LOAD", f"return {n} --" + "x" * 1000000) for n in range(40)]
    assert client("SCRIPT", "EXISTS", digests[0], digests[-1]) == [0, 1]
    assert "longer than 1M" in client("EVAL", "-" * 1100000, 0)


def test_a_script_that_fails_changes_nothing(client):
    script = "redis.call('set', KEYS[1], 'new')\nredis.call('lpop', KEYS[1])"
    client("SET k old")
    error = client("EVAL", script, 1, "k")
    assert error.startswith("WRONGTYPE") and error.endswith("@user_script:2.")
    assert client.transaction("APPEND k er", ["EVAL", script, 1, "k"], "INCR n") == \
        [error, error, 1]
    assert client("GET k") == b"old"


@pytest.mark.parametrize("script, cause", [
    *((f"return {name}", f"nonexistent global variable '{name}'") for name in
      "io os dofile loadfile load loadstring require package debug getfenv setfenv print".split()),
    ("\x1bLuaQ", "bytecode"),
    ("leak = 1", "readonly table"), ("_G.leak = 1", "readonly table"),
    ("string.len = nil", "readonly table"), ("rawset(redis, 'call', 1)", "table expected"),
    ("getmetatable('').__index.len = nil", "attempt to index"),
    ("redis.call('get', 'other')", "non local key"),
    ("redis.call('flushdb')", "not allowed from script"),
    ("redis.call('eval', 'return 1', 0)", "not allowed from script"),
    ("redis.call('get', {})", "must be strings or integers"),
    ("error()", "unknown error"),
    ("while true do pcall(function() while true do end end) end", "100 million steps"),
    ("return string.rep('x', 1e9)", "over 64M"),
    ("local function f() return f() + 1 end f()", "stack overflow"),
    ("local t = {} t[1] = t return t", "nested over 100 deep"),
    ("return {unpack({1, 2, 3}, 0, 2^31 - 1)}", "too many results"),
    ("return ('a'):rep(1e6):find(('a?'):rep(1e6))", "pattern is longer"),
])
def test_a_script_is_confined(client, script, cause):
    assert cause in client("EVAL", script, 1, "k")
    assert client("EVAL", "return {('ab'):len(), string.match('a:b', ':(.*)')}", 0) == [2, b"b"]


def test_the_time_limit_covers_compiling_results_and_error_handlers(client):
    scripts = ["local a " + ("a=" + "a or " * 60000 + "a ") * 3,
               "local t = {} for i = 1, 60 do t = {t, t} end return t",
               "xpcall(function() while true do end end, "
               "function() while true do math.random() end end)"]
    for script in scripts:
        assert "2 seconds" in client("EVAL", script, 0)
    script = "return {math.random(7, 7), math.random(1), unpack({'a', 'b', 'c'}, 2)}"
    assert client("EVAL", script, 0) == [7, 1, b"b", b"c"]


def test_a_script_has_one_key(client):
    assert client("EVAL", "return 1", 2, "a", "b").startswith("CROSSSLOT")
    assert client("EVAL", "return #KEYS", 2, "a", "a") == 2
    assert "non local key" in client("EVAL", "return redis.call('get', ARGV[1])", 0, "a")
    assert "read-only" in client("EVAL_RO", "return redis.call('del', KEYS[1])", 1, "a")
    assert client("EVAL", "return redis.call('blpop', KEYS[1], 0)", 1, "a") is None
