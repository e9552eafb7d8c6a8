"""Hashes, lists, sets and sorted sets. The library's and the shell's tests go deeper."""
import enum
import inspect
import math
import sys

import pytest
import redis
from support import forking, mortal

import larder


def test_a_hash(cache):
    assert cache.hset("h", "name", "Ada") == 1
    assert cache.hset("h", "name", "Alan", mapping={"age": 41, b"": b""}) == 2
    assert cache.hset("h", mapping={}) == 0
    assert not cache.hsetnx("h", "name", "Bob") and cache.hsetnx("h", "town", "Wilmslow")
    assert [cache.hget("h", field) for field in ("name", "", "nose")] == [b"Alan", b"", None]
    assert cache.hmget("h", ["age", "nose"]) == cache.hmget("h", "age", "nose") == [b"41", None]
    assert cache.hincrby("h", "age") == 42 and cache.hincrby("h", "debt", -2**63) == -2**63
    assert cache.hdel("h", "debt", "", "nose") == 2 and cache.hlen("h") == 3
    assert cache.hexists("h", "age") and not cache.hexists("h", "debt")
    whole = {b"name": b"Alan", b"age": b"42", b"town": b"Wilmslow"}
    assert cache.hgetall("h") == dict(cache.hscan_iter("h")) == whole
    assert (cache.hkeys("h"), cache.hvals("h")) == (list(whole), list(whole.values()))


def test_a_list(cache):
    assert cache.rpush("l", "c", "d", "c") == 3 and cache.lpush("l", "b", "a") == 5
    assert cache.linsert("l", "BEFORE", "d", "x") == 6 and cache.linsert("l", "after", "d", 7) == 7
    assert cache.linsert("l", "after", "z", "y") == -1
    cache.lset("l", -2, "e")
    assert cache.lrem("l", -1, "c") == 1
    assert b"".join(cache.lrange("l", 0, -1)) == b"".join(cache.lscan_iter("l")) == b"abcxde"
    assert (cache.lindex("l", -1), cache.lindex("l", 6), cache.llen("l")) == (b"e", None, 6)
    cache.ltrim("l", 1, -1)
    assert (cache.lpop("l"), cache.rpop("l"), cache.lpop("l", 0)) == (b"b", b"e", [])
    assert cache.rpop("l", 2) == [b"d", b"x"] and cache.lpop("l", 5) == [b"c"]
    assert "l" not in cache


def test_a_set(cache):
    assert cache.sadd("s", 1, 2, 3, "3") == 3 and cache.sadd("t", 3, 4) == 2
    assert cache.sismember("s", b"1") and not cache.sismember("s", 4)
    assert cache.smembers("s") == set(cache.sscan_iter("s")) == {b"1", b"2", b"3"}
    assert (cache.sinter("s", "t"), cache.sdiff("t", "s")) == ({b"3"}, {b"4"})
    assert cache.sunion("s", "t", "absent") == {b"1", b"2", b"3", b"4"}
    assert cache.srem("t", 3, 5) == 1 and cache.srandmember("t") == b"4"
    assert cache.srandmember("t", 2) == [b"4"] and cache.srandmember("t", -2) == [b"4", b"4"]
    assert sorted([cache.spop("s"), *cache.spop("s", 9)]) == [b"1", b"2", b"3"]
    assert (cache.scard("s"), cache.scard("t")) == (0, 1)


def test_a_sorted_set(cache):
    assert cache.zadd("z", {"a": 1, "c": 2, "b": 2, "d": math.inf}) == 4
    assert cache.zincrby("z", -0.5, "a") == cache.zscore("z", "a") == 0.5
    assert (cache.zrank("z", "b"), cache.zrevrank("z", "b"), cache.zcard("z")) == (1, 2, 4)
    assert cache.zrange("z", 1, -2) == [b"b", b"c"]
    assert cache.zrevrange("z", 0, 1, withscores=True) == [(b"d", math.inf), (b"c", 2)]
    assert cache.zrangebyscore("z", "(0.5", "(inf") == [b"b", b"c"]
    assert cache.zrevrangebyscore("z", 2, "-inf", 1, 1, withscores=True) == [(b"b", 2)]
    assert (cache.zcount("z", 2, "+inf"), cache.zcount("z", 0, "(2")) == (3, 1)
    assert dict(cache.zscan_iter("z")) == dict(cache.zrange("z", 0, -1, withscores=True))
    assert cache.zpopmin("z") == [(b"a", 0.5)] and cache.zpopmax("z", 1) == [(b"d", math.inf)]
    cache.zadd("z", {"e": 5, "f": 6})
    assert cache.zremrangebyrank("z", 0, 0) == cache.zremrangebyscore("z", "(5", 6) == 1
    assert cache.zrem("z", "c", "x") == 1 and cache.zrange("z", 0, -1) == [b"e"]


@pytest.mark.parametrize("options, count, scores", [
    ({}, 1, [4, 6, 1]), ({"ch": True}, 3, [4, 6, 1]), ({"nx": True}, 1, [5, 5, 1]),
    ({"xx": True}, 0, [4, 6, None]), ({"gt": True}, 1, [5, 6, 1]), ({"lt": True}, 1, [4, 5, 1])])
def test_the_conditions_of_zadd(cache, options, count, scores):
    cache.zadd("z", {"down": 5, "up": 5})
    assert cache.zadd("z", {"down": 4, "up": 6, "new": 1}, **options) == count
    assert [cache.zscore("z", member) for member in ("down", "up", "new")] == scores


def test_the_parameters_are_those_of_redis_py(cache):
    def names(method):
        return [name for name in inspect.signature(method).parameters if name != "self"]

    shared = set(dir(cache)) & set(dir(redis.Redis)) - {"set", "stats", "lock"}
    methods = [name for name in shared if name[0] in "hlsz" or name[:2] in ("rp", "bl", "br", "bz")]
    assert len(methods) > 50
    for method in methods:
        theirs = names(getattr(redis.Redis, method))
        assert names(getattr(cache, method))[:len(theirs)] == theirs, method


def test_the_keywords_and_results_of_redis_py(cache):
    assert cache.hset(name="h", key="a", value=1, items=["b", memoryview(b"2")]) == 2
    assert cache.hget(key="b", name="h") == b"2" and cache.hmget("h", keys=["a"]) == [b"1"]
    assert list(cache.hscan_iter("h", match="[b-c]", count=1)) == [(b"b", b"2")]
    assert sorted(cache.hscan_iter("h", no_values=True)) == [b"a", b"b"]

    cache.rpush("l", *"abc")
    assert cache.lset("l", index=0, value="x") is cache.ltrim("l", start=0, end=1) is True
    assert cache.lrange("l", start=0, end=-1) == [b"x", b"b"]

    assert cache.sadd("s", "ab", "cd") + cache.sadd("t", "ab") == 3
    assert cache.sinter(["s", "t"]) == set(cache.sscan_iter("s", "a*")) == {b"ab"}
    assert cache.sdiff(keys=("s", "t")) == {b"cd"} and len(cache.sunion(["s"], "t")) == 2


def test_the_options_of_sorted_sets(cache):
    cache.zadd("z", {"a": 1, "b": "2", "c": 3})
    assert cache.zrange("z", 0, -1, True) == [b"c", b"b", b"a"]
    assert cache.zrange("z", b"(3", 0, desc=True, byscore=True, offset=1, num=5) == [b"a"]
    assert cache.zrangebyscore("z", 3, 3, withscores=True, score_cast_func=str) == [(b"c", "3.0")]
    assert cache.zrank("z", "c", withscore=True) == [2, 3.0]
    assert cache.zrevrank("z", "c", True, str) == [0, "3.0"] and cache.zrank("z", "x", True) is None
    assert cache.zadd("z", {"a": 0.5}, incr=True) == 1.5
    assert cache.zadd("z", {"a": -1}, incr=True, gt=True) is None
    assert list(cache.zscan_iter("z", "a", score_cast_func=int)) == [(b"a", 1)]

    cache.zadd("words", dict.fromkeys("abcd", 0))
    assert cache.zrange("words", "(a", "[c", bylex=True) == [b"b", b"c"]
    assert cache.zrange("words", "(d", "-", True, bylex=True, offset=1, num=1) == [b"b"]


@pytest.mark.parametrize("pattern, matching", [
    ("", [""]), ("a", ["a"]), ("a?", ["a\n", "a*", "ab"]), ("a\\*", ["a*"]), ("*b", ["ab", "b"]),
    ("[b-a]", ["a", "b"]), ("[^a-b]", ["-", "\\", "]"]), ("[\\]-]", ["-", "]"]), ("[]", []),
    ("[ab", ["a", "b"]), ("\\", ["\\"]), ("*a*a*", ["a" * 99]), ("*a" * 30 + "*c*", [])])
def test_patterns_are_as_in_redis(cache, pattern, matching):
    cache.sadd("s", "", "a", "b", "ab", "a*", "a\n", "-", "]", "\\", "a" * 99)
    assert sorted(member.decode() for member in cache.sscan_iter("s", pattern)) == matching


def test_an_absent_key_is_empty(cache):
    assert {cache.hget("k", "f"), cache.lpop("k"), cache.rpop("k", 2), cache.lindex("k", 0),
            cache.spop("k"), cache.srandmember("k"), cache.zscore("k", "m"),
            cache.zrank("k", "m")} == {None}
    assert cache.hgetall("k") == {} and cache.smembers("k") == set()
    assert cache.spop("k", 2) == cache.zpopmin("k") == list(cache.lscan_iter("k")) == []
    assert cache.linsert("k", "after", "a", "b") == cache.sadd("k") == 0 and "k" not in cache


def test_what_a_member_may_be(cache):
    colour = enum.IntEnum("Colour", "RED")
    cache.rpush("l", "é", b"\0\xff", -2**70, 0.1, colour.RED, "\ud800", "x" * 300_000)
    assert cache.lrange("l", 0, -1) == ["é".encode(), b"\0\xff", b"-1180591620717411303424", b"0.1",
                                        b"1", b"\xed\xa0\x80", b"x" * 300_000]


@pytest.mark.parametrize("call, error, words", [
    (lambda c: c.rpush("l", "fine", None), TypeError, "str, bytes, int or float"),
    (lambda c: c.rpush("l", True), TypeError, "bool"),
    (lambda c: c.sunion("s", 7), TypeError, "a key must be"),
    (lambda c: c.hset("h", "field"), TypeError, "NoneType"),
    (lambda c: c.hget("h"), TypeError, "takes 2 arguments"),
    (lambda c: c.llen("l", 1), TypeError, "takes 1 argument "),
    (lambda c: c.lrange("l", start=0, stop=1), TypeError, "unexpected keyword argument 'stop'"),
    (lambda c: c.lrange("l", start=0), TypeError, "missing its argument 'end'"),
    (lambda c: c.hset("h", items=["a", 1, "b"]), ValueError, "each field a value"),
    (lambda c: c.sinter([]), ValueError, "no keys"),
    (lambda c: c.zadd("z", {"a": 1, "b": 2}, incr=True), ValueError, "one member"),
    (lambda c: c.zrange("z", 0, 1, offset=0, num=1), ValueError, "byscore or bylex"),
    (lambda c: c.zrange("z", "a", "+", bylex=True), ValueError, "no bound"),
    (lambda c: c.sadd(), TypeError, "at least 1"),
    (lambda c: c.lrange("l", 0, 1.5), TypeError, "integer"),
    (lambda c: c.lpop("l", -1), ValueError, "0 or more"),
    (lambda c: c.zpopmax("z", -1), ValueError, "0 or more"),
    (lambda c: c.linsert("l", "beside", "a", "b"), ValueError, "'before' or 'after'"),
    (lambda c: c.lset("l", 1, "b"), IndexError, "no index 1"),
    (lambda c: c.lset("absent", 0, "b"), IndexError, "no index 0"),
    (lambda c: c.zcount("z", "(x", 1), ValueError, "float"),
    (lambda c: c.zadd("z", {"a": 1, "b": math.nan}), larder.InvalidError, ""),
    (lambda c: c.zadd("z", {"a": 1}, nx=True, gt=True), larder.InvalidError, ""),
    (lambda c: c.sadd("l", "a"), larder.WrongTypeError, ""),
    (lambda c: c.get("l"), larder.WrongTypeError, ""),
    (lambda c: c.rpush("l", "b", b"x" * (2 << 20)), larder.TooBigError, "")])
def test_a_refused_call_changes_nothing(cache, call, error, words):
    cache.rpush("l", "a")
    with pytest.raises(error, match=words or None):
        call(cache)
    assert list(cache) == ["l"] and cache.lrange("l", 0, -1) == [b"a"]


def test_a_large_collection_is_walked_through_a_read_only_cache(cache):
    members = [b"%d" % number for number in range(20_000)]
    assert cache.sadd("s", *members) == cache.rpush("l", *members) == len(members)
    cache.touch("s", 100)
    with larder.Cache("test", read_only=True) as looker:
        assert sorted(looker.sscan_iter("s")) == sorted(members) and 0 < looker.ttl("s") <= 100
        assert list(looker.lscan_iter("l")) == members
        with pytest.raises(larder.ReadOnlyError):
            looker.spop("s")


def test_workers_lose_no_update(cache):
    def work(name):
        for number in range(500):
            cache.hincrby("h", "count")
            cache.rpush("l", f"{name}:{number}")

    workers = [forking.Process(target=work, args=(name,)) for name in "abc"]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert cache.hget("h", "count") == b"1500" and len(set(cache.lrange("l", 0, -1))) == 1500


def test_no_reference_is_kept(cache):
    given = mortal(["member" * 3, b"bytes" * 3, 10**30, 0.25, "\ud800x"])
    before = list(map(sys.getrefcount, given))
    cache.sadd("s", *given, *given)
    with pytest.raises(TypeError):
        cache.sadd("s", *given, None)
    assert list(map(sys.getrefcount, given)) == before


def test_help_shows_a_native_signature(cache):
    assert str(inspect.signature(cache.sadd)) == "(name, *values)"
    assert str(inspect.signature(cache.lset)) == "(name, index, value)"
