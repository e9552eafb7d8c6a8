"""larder.NearCache."""

import signal
import time

import pytest
import redis
import redis.asyncio
from rig import Machine, eventually, tool

import larder


def settle(machine, reports):
    eventually(lambda: machine.cache.stats()["invalidations"] == reports)


@pytest.fixture
def gets(server):
    """Give a function that counts the GETs of some keys. The follower reads others, as probes."""
    server.client.config_set("slowlog-log-slower-than", 0)
    server.client.config_set("slowlog-max-len", 100_000)

    def count(*keys):
        commands = [entry["command"] for entry in server.client.slowlog_get(100_000)]
        return sum(commands.count(f"GET {key}".encode()) for key in keys)

    return count


@pytest.mark.parametrize("value", [b"", b"\0\xff", b"x" * 300_000], ids=len)
def test_only_the_first_read_goes_upstream(server, machine, near, gets, value):
    server.do("SET", "k", value)
    settle(machine, 1)
    assert [near.get("k"), near.get(b"k"), *near.mget(["k"])] == [value] * 3
    assert gets("k") == 1


def test_what_cannot_be_cached_is_read_upstream(server, machine, near):
    server.client.mset({"big": bytes(2 << 20), "k" * 5000: "v"})
    server.do("LPUSH", "list", "x")
    for _ in range(2):
        assert near.mget("big", "k" * 5000, "absent", "list") == [bytes(2 << 20), b"v", None, None]
        assert near.get("absent") is None
        with pytest.raises(redis.ResponseError, match="WRONGTYPE"):
            near.get("list")
    assert list(machine.cache) == []


def test_a_copy_expires_with_the_original_though_no_report_comes(server, machine, near):
    server.do("SET", "long", "v", "PX", 500_000)
    machine.wait_for_copy(near, "long", b"v")
    left = server.do("PTTL", "long")
    assert 400 < machine.cache.ttl("long") <= (left + 2) / 1000

    machine.follower.send_signal(signal.SIGSTOP)
    near.set("short", "v", px=200)
    near.get("short")
    time.sleep(0.21)
    assert near.get("short") is None and machine.is_up()


@pytest.mark.parametrize("write, expected", [
    (lambda near: near.set("k", 2, ex=100), b"2"),
    (lambda near: near.setex("k", 100, 2), b"2"),
    (lambda near: near.incr("k", 5), b"6"),
    (lambda near: near.append("k", "0"), b"10"),
    (lambda near: near.mset({"j": 1, "k": 2}), b"2"),
    (lambda near: near.delete("j", "k"), None),
    (lambda near: near.expire("k", 0), None),
])
def test_a_worker_reads_its_own_write_with_no_help(server, machine, near, write, expected):
    server.do("SET", "k", 1)
    machine.wait_for_copy(near, "k", b"1")
    machine.follower.send_signal(signal.SIGSTOP)
    write(near)
    assert near.get("k") == expected


def test_a_write_that_fails_half_way_still_drops_the_copy(server, machine, near):
    server.do("SET", "k", "old")
    machine.wait_for_copy(near, "k", b"old")
    machine.follower.send_signal(signal.SIGSTOP)
    with pytest.raises(TimeoutError), near.writing("k") as client:
        client.set("k", "new")
        raise TimeoutError
    assert near.get("k") == b"new"


def test_a_value_that_is_replaced_on_its_way_never_lands(server, machine, near):
    server.do("SET", "k", "old")
    settle(machine, 1)

    def overtake(pttl):
        server.do("SET", "k", "new")
        # Reports are taken in order, so the second shows that the first has had its effect.
        server.do("SET", "marker", "")
        server.do("SET", "marker 2", "")
        settle(machine, 4)
        return pttl

    near.client.set_response_callback("PTTL", overtake)
    assert near.get("k") == b"old"
    assert "k" not in machine.cache


def test_a_failed_read_ends_its_ticket(server, machine, near):
    server.do("SET", "k", "v")
    settle(machine, 1)
    near.client.set_response_callback("PTTL", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        near.get("k")
    assert machine.near(server).get("k") == b"v" == machine.cache.get("k")


def test_each_client_decodes_the_same_copy_its_own_way(server, machine, near, gets):
    server.do("SET", 7, b"caf\xe9")
    settle(machine, 1)
    lossy = machine.near(server, decode_responses=True, encoding_errors="replace")
    latin = machine.near(server, decode_responses=True, encoding="latin-1")
    assert [lossy.get(7), latin.get("7"), near.get(7)] == ["caf\ufffd", "café", b"caf\xe9"]
    assert lossy.get(7) == "caf\ufffd"
    assert latin.mget([7, 7], 8) == ["café", "café", None] and gets(7, 8) == 3


def test_a_cache_that_nobody_follows_is_not_used(server, gets):
    near = larder.NearCache("plain", server.client, size="1M")
    near.cache.set("k", "local")
    near.set("k", "upstream")
    assert [near.get("k"), near.get("k")] == [b"upstream"] * 2 and gets("k") == 2
    assert near.cache.get("k") == "local"


def test_a_cache_that_is_gone_is_not_used(server, machine):
    near = larder.NearCache("near", server.client, create=False)
    tool("rm", "near")
    assert near.set("k", "v") and near.get("k") == b"v"


def test_another_database_is_not_cached(server):
    machine = Machine(f"{server.url}/1")
    followed = machine.near(server, db=1)
    with pytest.warns(RuntimeWarning, match="reads database 0"):
        other = machine.near(server)
    other.set("k", 0)
    followed.set("k", 1)
    machine.wait_for_copy(followed, "k", b"1")
    assert other.get("k") == b"0"


def test_clients_and_caches_that_will_not_do(server, machine):
    with pytest.raises(TypeError, match="blocking client"):
        larder.NearCache("near", redis.asyncio.Redis(port=server.port))
    with pytest.raises(ValueError, match="replicas"):
        larder.NearCache("near", redis.Sentinel([]).slave_for("service"))
    with pytest.raises(ValueError, match="read_only"):
        larder.NearCache("near", server.client, read_only=True)
