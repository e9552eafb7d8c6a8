"""`larder follow` and one server."""

import json
import os
import signal
import subprocess
import time

import pytest
from rig import BUILD, ROOT, Cable, Machine, Server, eventually, tool

import larder


def warm(server, machine):
    server.do("SET", "k", "old")
    near = machine.near(server)
    machine.wait_for_copy(near, "k", b"old")
    return near


@pytest.mark.parametrize("change", [
    "SET k new", "APPEND k er", "DEL k", "PEXPIRE k 1", "RENAME k other", "MOVE k 1", "FLUSHDB",
    "FLUSHALL ASYNC"])
def test_a_change_upstream_drops_the_copy(server, machine, change):
    warm(server, machine)
    server.do(*change.split())
    eventually(lambda: "k" not in machine.cache)
    assert machine.cache.stats()["link_starts"] == 1


def test_an_expiry_upstream_is_reported(server, machine):
    server.do("SET", "k", "v", "PX", 100)
    eventually(lambda: machine.cache.stats()["invalidations"] == 2)


def test_any_bytes_make_a_key_and_a_flood_loses_no_report(server, machine, near):
    keys = [b"", b"a\0b", b"\xff\r\n", b"k" * 4096, b"k" * 5000, *(b"%d" % n for n in range(5000))]
    for value in b"old", b"new":
        server.client.mset(dict.fromkeys(keys, value))
        eventually(lambda: near.mget(keys) == [value] * len(keys)
                   and machine.cache.stats()["items"] == len(keys) - 1)


def test_prefixes_may_repeat_and_overlap(server):
    prefixes = "user:1", "page:", "user:", "page:2", "page:"
    machine = Machine(server.url, *(f"--prefix={prefix}" for prefix in prefixes))
    assert machine.cache.link()["prefixes"] == [b"page:", b"user:"]
    server.client.mset({"other": 1, "user:7": 1, "page:7": 1})
    eventually(lambda: machine.cache.stats()["invalidations"] == 2)
    eventually(lambda: machine.near(server).mget("other", "user:7", "page:7") == [b"1"] * 3
               and sorted(machine.cache) == ["page:7", "user:7"])


@pytest.mark.parametrize("fault", ["killed", "stopped", "silent network"])
def test_within_the_bound_workers_go_upstream(server, fault):
    cable = Cable(server)
    machine = Machine(cable.url, bound="300ms")
    near = warm(server, machine)
    victim = cable.process.pid if fault == "silent network" else machine.follower.pid
    os.kill(victim, signal.SIGKILL if fault == "killed" else signal.SIGSTOP)
    server.do("SET", "k", "new")
    time.sleep(0.3)
    assert near.get("k") == b"new"
    eventually(lambda: not machine.is_up())
    assert near.get("k") == b"new" and "k" not in machine.cache

    if fault == "killed":
        machine.kill()
        machine.follow()
    else:
        os.kill(victim, signal.SIGCONT)
    machine.wait_for_copy(near, "k", b"new")


def test_a_hung_server_is_given_up_and_found_again(server):
    machine = Machine(server.url, bound=None)
    assert machine.cache.link()["max_stale"] == 1
    near = warm(server, machine)
    server.process.send_signal(signal.SIGSTOP)
    eventually(lambda: "has not answered" in machine.log())
    assert "k" not in machine.cache
    server.process.send_signal(signal.SIGCONT)
    machine.wait_for_copy(near, "k", b"old")


def test_a_restarted_server_empties_the_cache(server, machine):
    near = warm(server, machine)
    server.kill()
    eventually(lambda: not machine.is_up() and "cannot connect" in machine.log())
    server.start()
    eventually(machine.is_up)
    assert near.get("k") is None


@pytest.mark.parametrize("kind", ["pubsub", "normal"])
def test_the_loss_of_either_connection_is_noticed(server, machine, kind):
    warm(server, machine)
    server.client.client_kill_filter(_type=kind)
    eventually(lambda: machine.cache.stats()["link_starts"] == 2)
    assert "k" not in machine.cache


def test_a_primary_that_becomes_a_replica_is_not_trusted(server, machine):
    server.do("REPLICAOF", "127.0.0.1", Server().port)
    eventually(lambda: "is a replica" in machine.log())
    assert not machine.is_up()
    server.do("REPLICAOF", "NO", "ONE")
    eventually(machine.is_up)


@pytest.mark.parametrize("how", ["replace", "rm", "unlink"])
def test_the_follower_moves_to_a_new_cache(server, machine, how):
    near = warm(server, machine)
    if how == "replace":
        tool("create", "near", "--size", "2M", "--replace")
    elif how == "rm":
        tool("rm", "near")
        eventually(lambda: "there is no cache" in machine.log())
    else:
        os.unlink(machine.cache.info()["path"])
        eventually(lambda: "k" not in machine.cache)
    server.do("SET", "k", "new")
    assert near.get("k") == b"new"
    machine.wait_for_copy(near, "k", b"new")


def test_one_follower_at_a_time_and_an_end_to_following(server, machine):
    near = warm(server, machine)
    for words in ["follow", "near", server.url], ["unfollow", "near"]:
        assert f"process {machine.follower.pid} follows" in tool(*words, status=2)
    assert machine.cache.get("k") == b"old"

    machine.follower.terminate()
    assert machine.follower.wait() == 0 and not machine.is_up()
    assert tool("unfollow", "near") == ""
    assert machine.cache.link() is None and list(machine.cache) == []
    machine.cache.set("k", "local")
    assert "follows nothing" in tool("unfollow", "near")
    assert near.get("k") == b"old" and machine.cache.get("k") == "local"


def test_a_dump_is_not_restored_into_a_followed_cache(server, machine, tmp_path):
    warm(server, machine)
    tool("dump", "near", tmp_path / "dump")
    assert "follows a server" in tool("restore", "near", tmp_path / "dump", status=2)


def test_ls_stat_and_the_metrics_show_the_link(server):
    def shown():
        metrics = dict(line.split() for line in tool("stat", "near", "--prometheus").splitlines()
                       if line[0] != "#")
        rows = [line.split() for line in tool("stat", "near").splitlines()]
        link = json.loads(tool("stat", "near", "--json"))["link"]
        return (tool("ls", "near", "-no", "link").strip(), link and link["state"],
                [row[1:] for row in rows if row[0] == "link"],
                metrics['larder_followed{cache="near"}'], metrics['larder_link_up{cache="near"}'])

    larder.Cache("near", size="4M")
    assert shown() == ("-", None, [], "0", "0")
    machine = Machine(server.url, "--prefix", "\x1b[2J")
    assert shown() == ("up", "up", [["up", f"{server.url}/0"]], "1", "1")
    assert "\x1b" not in tool("stat", "near") and "LINK" in tool("ls")
    assert json.loads(tool("stat", "near", "--json"))["link"] == dict(
        state="up", upstream=f"{server.url}/0", follower=machine.follower.pid,
        max_stale_ms=600_000, prefixes=[{"prefix": "\x1b[2J"}])
    server.kill()
    eventually(lambda: not machine.is_up())
    assert shown() == ("down", "down", [["down", f"{server.url}/0"]], "1", "0")


def test_the_c_example(server, machine):
    def example(*words):
        command = [BUILD / "examples/near", "near", "127.0.0.1", str(server.port), "k", *words]
        return subprocess.check_output(command, text=True)

    assert example() == "server: (nil)\n"
    example("one")
    eventually(lambda: example() == "cache: one\n")
    machine.follower.send_signal(signal.SIGSTOP)
    example("two")
    assert example() == "server: two\n"


def test_the_systemd_unit(tmp_path):
    template = (ROOT / "tools/larder/follow/larder-follow@.service.in").read_text()
    unit = tmp_path / "larder-follow@near.service"
    unit.write_text(template.replace("@PREFIX@", str(BUILD)))
    assert subprocess.check_output(["systemd-analyze", "verify", "--man=no", unit],
                                   stderr=subprocess.STDOUT) == b""
