"""What the near backend takes over from django-redis. tests/follow has it with a follower."""

import asyncio
import subprocess

import pytest
from support import wait_until

from larder.django_near import LarderNearCache


def make(folder, location="near", **options):
    options["upstream"] = f"unix://{folder}/redis.sock"
    return LarderNearCache(location, {"OPTIONS": options, "KEY_PREFIX": "s[i]te"})


@pytest.fixture
def backend(folder):
    command = "redis-server", "--port", "0", "--unixsocket", folder / "redis.sock", "--save", ""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: make(folder, IGNORE_EXCEPTIONS=True).set("ready", 1, 0))
            yield make(folder)
        finally:
            server.kill()


def test_conditions_counters_and_expiry(backend):
    assert not backend.set("k", 1, xx=True) and backend.set("k", 2, nx=True)
    assert not backend.set("k", 3, nx=True) and backend.set("k", 4, None, xx=True)
    assert backend.get("k") == 4 and backend.ttl("k") is None and backend.ttl("absent") == 0
    assert backend.expire("k", 900) and 800 < backend.ttl("k") <= 900 and backend.persist("k")
    assert backend.set("k", 5, 0, xx=True) and not backend.has_key("k")
    assert [backend.incr("k", 2, ignore_key_check=True) for _ in range(2)] == [2, 4]
    assert backend.delete_many(["k", "absent"]) == 1


def test_patterns_are_matched_on_the_server(backend):
    backend.set_many({f"user:{number}": 1 for number in range(20)})
    backend.set("user:1", 1, version=2)
    assert backend.delete_pattern("user:?", itersize=3) == 10
    assert sorted(backend.keys("*")) == [f"user:{number}" for number in range(10, 20)]
    assert backend.keys("*", version=2) == ["user:1"]


def test_a_lock_holds_across_machines(backend, folder):
    elsewhere = make(folder, "other").lock("k", blocking=False)
    with backend.lock("k", timeout=900):
        assert backend.has_key("k") and not elsewhere.acquire()
    assert not backend.has_key("k") and elsewhere.acquire()


def test_ignore_exceptions_covers_a_server_that_is_down(folder):
    backend = make(folder, IGNORE_EXCEPTIONS=True)
    assert backend.get("k", 7) == asyncio.run(backend.aget("k", 7)) == 7
    assert backend.get_or_set("k", lambda: 7) == 7 and backend.keys("*") == []
    assert not backend.set("k", 1) and backend.incr("k") is None
