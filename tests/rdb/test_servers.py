"""The files of a running server, got in the ways that people get them."""
import os
import random
from pathlib import Path

import pytest

import record
from dumpfile import contents
from harness import eventually, larder, larder_json, refusal, run, shell, stats
from samples import LENGTHS, PADDED_LENGTHS, cached, every_type, restore, text_of

ALL_IN_NODES = [f"--{name}-max-ziplist-{limit} 99999"
                for name in ("hash", "zset") for limit in ("entries", "value")]


@pytest.mark.parametrize("settings", [
    [], ALL_IN_NODES, ["--rdbcompression no", "--rdbchecksum no", *ALL_IN_NODES],
    ["--list-compress-depth 1", "--list-max-ziplist-size 2", "--set-max-intset-entries 0",
     "--hash-max-ziplist-entries 0", "--zset-max-ziplist-entries 0",
     "--maxmemory-policy allkeys-lru"],
], ids=["default", "nodes", "plain", "tables"])
def test_every_type_arrives_as_the_server_has_it(pages, serve, settings):
    server = serve(*" ".join(settings).split())
    values = every_type(LENGTHS + PADDED_LENGTHS[:1])
    server.fill(values)
    restore(server.save())
    assert cached() == server.values() == values


def test_many_keys_arrive_in_a_cache_that_is_made_for_them(serve):
    chance = random.Random(4)
    values = {b"k%d" % i: [b"%d" % i] * 3 if i % 50 == 0 else text_of(i % 300, chance)
              for i in range(11_000)} | {b"large": text_of(1 << 20, chance)}
    server = serve()
    server.fill(values)
    server.save()
    assert larder("restore", "pages", "dump.rdb", "--create") == \
        "restored 11001 items; 0 had expired\n"
    assert cached() == values


def test_the_rest_survives_what_no_cache_can_hold(pages, serve):
    server = serve()
    record.fill(server)
    assert ": a restore leaves out 2 streams" in restore(server.save())
    assert record.VALUES.items() <= cached().items()


def test_a_string_is_stored_as_the_shell_stores_it(pages, serve):
    values = {b"word": b"hello", b"number": b"42", b"real": b"1.5", b"long": b"=" * 99}
    server = serve()
    server.fill(values)
    restore(server.save())
    larder("create", "typed", "--size", "16M")
    larder("shell", "typed", input=b"".join(b"SET %s %s\n" % pair for pair in values.items()))
    assert contents() == contents("typed")
    assert larder("incr", "pages", "number") == "43\n"


@pytest.mark.parametrize("diskless", ["yes", "no"])
def test_straight_from_redis_cli(pages, serve, diskless):
    server = serve("--repl-diskless-sync", diskless)
    server.fill({b"k": b"v"})
    shell(f"redis-cli -s {server.socket} --rdb - | larder restore pages -")
    assert cached() == {b"k": b"v"}


def test_databases(pages, serve):
    server = serve()
    for line in ["SET k three", "MOVE k 3", "RPUSH list a", "MOVE list 3"]:
        server.do(line)
    assert "restored 2" in restore(server.save())
    larder("clear", "pages")
    server.do("SET k zero")
    server.do("XADD events * a b")
    server.save()

    assert "--db among 0 (2 keys), 3 (2 keys)" in refusal("restore", "pages", "dump.rdb")
    for command in ["restore", "pages"], ["scan"], ["bigkeys"], ["report"]:
        assert "no keys in database 1; its databases are 0 (2 keys), 3" in \
            refusal(*command, "dump.rdb", "--db", "1")
    assert cached() == {}
    assert run("larder", "restore", "pages", "dump.rdb", "--db", "3").stderr == b""
    assert cached() == {b"k": b"three", b"list": [b"a"]}

    listed = run("larder", "scan", "dump.rdb", "k", "-o", "db,key")
    assert listed.stdout == b"0\tk\n3\tk\n" and b"several databases" in listed.stderr
    assert larder("scan", "dump.rdb", "k", "--size", "--db", "db0") == "k\t4B\n"
    found = larder_json("bigkeys", "dump.rdb")
    assert found["databases"] == [{"db": 0, "items": 2}, {"db": 3, "items": 2}]
    assert {(row["db"], row["key"]) for row in found["largest"]} == \
        {(0, "k"), (0, "events"), (3, "k"), (3, "list")}
    assert "Database 3 of a snapshot" in larder("report", "dump.rdb", "--db", "3")


@pytest.fixture
def appended(serve):
    """The files of an append-only log that was rewritten between two writes."""
    server = serve("--appendonly", "yes", "--appendfsync", "always")
    server.do("SET k old")
    server.do("BGREWRITEAOF")
    eventually(lambda: not server.client.info("persistence")["aof_rewrite_in_progress"])
    server.do("SET k new")
    return [next(Path("appendonlydir").glob(f"*.{ending}"))
            for ending in ("base.rdb", "incr.aof", "manifest")]


def test_the_files_of_an_append_only_log(pages, appended):
    base, commands, manifest = appended
    assert "'larder shell NAME < FILE'" in refusal("restore", "pages", commands)
    assert "'larder shell NAME < FILE'" in refusal("scan", commands)
    assert ".base.rdb" in refusal("restore", "pages", manifest)
    assert "is a folder" in refusal("restore", "pages", "appendonlydir")
    assert "is a folder" in refusal("bigkeys", "appendonlydir/")
    assert stats()["writes"] == 0
    assert ".incr.aof" in restore(base.read_bytes())
    assert cached() == {b"k": b"old"}


def test_a_log_in_one_file_as_redis_6_keeps_it(pages, appended):
    base, commands = (path.read_bytes() for path in appended[:2])
    Path("appendonly.aof").write_bytes(base + commands)
    shown = restore(base + commands, status=2)
    assert shown.startswith("restored 1 items") and cached() == {b"k": b"old"}
    assert shell(shown.split("'")[1] + " appendonly.aof").encode() == commands
    for command in "scan", "bigkeys", "report":
        assert b"later writes" in run("larder", command, "appendonly.aof").stderr


def test_the_commands_in_the_guide_run(serve):
    guide = (Path(__file__).parents[2] / "docs/snapshots.md").read_text()
    scripts = [block.split("```")[0] for block in guide.split("```sh\n")[1:]]
    server = serve()
    server.fill({b"session:1": b"Ada"})
    shell(f'redis-cli() {{ command redis-cli -s {server.socket} "$@"; }}\n' + "".join(scripts))
    assert cached("sessions") == {b"session:1": b"Ada"} and os.path.exists("redis.html")
