"""A musl program and this Python, which has glibc, use one cache at once."""

import subprocess

import pytest
from programs import BUILD, run

import larder

PEER = BUILD / "musl/tests/musl-peer"
ROUNDS = 200_000


@pytest.fixture
def start(scratch):
    """Starts the musl program, and returns once it has opened the cache."""
    peers = []

    def start(*action):
        peers.append(subprocess.Popen([PEER, *map(str, action)], stdin=subprocess.PIPE,
                                      stdout=subprocess.PIPE, text=True, bufsize=1))
        assert peers[-1].stdout.readline() == "ready\n"
        return peers[-1]

    yield start
    for peer in peers:
        peer.kill()
        peer.communicate()


def act(peer):
    peer.stdin.write("\n")
    assert peer.stdout.readline() == "done\n"


def shared():
    return larder.Cache("shared", size="1M", compress_above=1024)


def test_the_two_sides_have_different_libcs():
    assert "ld-musl" in run("readelf", "--program-headers", PEER)
    assert "libc.so.6" in run("readelf", "--dynamic", larder._native.__file__)


@pytest.mark.parametrize("creator", ["musl", "glibc"])
def test_both_write_to_a_full_cache_and_lose_no_increment(start, creator):
    if creator == "glibc":
        shared().set("count", 0)
    peer = start("work", ROUNDS)
    with shared() as cache:
        peer.stdin.write("\n")
        for number in range(ROUNDS):
            cache.set(f"glibc:{number}", number)
            cache.incr("count")
        assert peer.stdout.readline() == "done\n"
        assert cache.get("count") == 2 * ROUNDS
        assert cache.stats()["evictions"] > 0
    run("larder", "check", "shared")


@pytest.mark.parametrize("value", [b"short", bytes(range(256)) * 400], ids=["plain", "compressed"])
def test_each_reads_what_the_other_wrote(start, value):
    with shared() as cache:
        cache.set("original", value)
        act(start("copy", "original"))
        assert cache.get("copy") == value


def test_a_lock_holds_until_its_holder_is_killed(start):
    peer = start("lock", "job")
    act(peer)
    with shared() as cache:
        assert not cache.lock("job").acquire(blocking=False)
        peer.kill()
        peer.wait()
        assert cache.lock("job").acquire(blocking_timeout=60)


def test_musl_loads_the_library_at_run_time(start):
    act(start("load", BUILD / "musl/lib/liblarder.so"))
