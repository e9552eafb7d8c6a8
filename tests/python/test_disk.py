"""The disk tier, from Cache and from the frameworks' settings."""

import os
import pickle
import sys
import threading

import pytest
from support import in_processes

import larder
import larder.django
import larder.flask

M = 1 << 20
KEYS = 1500  # Of 4,000 bytes, which is three times the memory.


def page(number):
    return f"{number:07} " * 500


def fill(cache):
    for number in range(KEYS):
        cache.set(f"page:{number}", page(number))


def kept(cache):
    return sum(cache.get(f"page:{number}") == page(number) for number in range(KEYS))


@pytest.fixture
def tiered(disk):
    with larder.Cache("pages", size="2M", disk=disk, disk_size="32M") as cache:
        yield cache


def test_values_of_every_kind_come_back(tiered, disk):
    values = {"bytes": bytes(5000), "text": "é" * 5000, "object": {"rows": list(range(2000))},
              "long": os.urandom(400_000)}
    tiered.set_many(values, ttl=3600)
    fill(tiered)
    assert tiered.getrange("long", 5, 9) == values["long"][5:10]
    assert tiered.append("text", "!") == 10001
    assert tiered.get_many(values) == values | {"text": values["text"] + "!"}
    assert tiered.stats()["disk_hits"] == 4 and 3500 < tiered.ttl("object") <= 3600
    assert in_processes(2, lambda: kept(tiered)) == [KEYS, KEYS]
    assert tiered.info().items() >= dict(disk=str(disk), disk_size=32 * M, disk_problem=None,
                                         pending_disk=False, pending_disk_size=None).items()


def test_fetch_finds_a_value_on_the_disk(tiered):
    fill(tiered)
    assert tiered.fetch("page:0", lambda: pytest.fail("computed again")) == page(0)
    assert tiered.stats()["disk_hits"] == 1


def test_another_thread_runs_while_the_disk_is_read(tiered):
    fill(tiered)
    ran, go = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So it runs only if this thread gives the GIL up.
    try:
        go.set()
        assert any(tiered.peek("page:0") and ran.is_set() for _ in range(100_000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_a_relative_path_is_not_moved_by_chdir(disk, monkeypatch):
    monkeypatch.chdir(disk.parent)
    cache = larder.Cache("pages", size="2M", disk=disk.name, disk_size=32 * M)
    monkeypatch.chdir("/")
    larder.remove("pages")
    assert not disk.exists()
    fill(pickle.loads(pickle.dumps(cache)))
    assert kept(cache) == KEYS and disk.stat().st_size == 32 * M


@pytest.mark.parametrize("off", [
    dict(disk_size="off"), dict(disk_size=" OFF"), dict(disk_size=0), dict(disk_size=False),
    dict(disk="Off"), dict(disk=False, disk_size="32M"),
])
def test_a_tier_is_added_grown_and_removed_by_editing_the_options(disk, off):
    def opened(**options):
        return larder.Cache("pages", size="2M", **options)

    with opened() as cache:
        assert (cache.info()["disk"], cache.info()["disk_size"]) == (None, 0)
    with opened(disk=disk, disk_size="16M") as cache:
        fill(cache)
    with opened(disk=str(disk), disk_size="32 MiB") as cache:
        assert kept(cache) == KEYS and cache.info()["disk_size"] == 32 * M
    with opened() as cache:
        assert kept(cache) == KEYS
    with opened(**{"disk": disk, **off}) as cache:
        assert 0 < kept(cache) < KEYS / 2 and not disk.exists()


def test_options_that_will_not_do(disk):
    disk.write_text("mine")
    for options, cause in [
        (dict(disk_size="1G"), "needs a file"), (dict(disk=""), "empty"),
        (dict(disk=disk), "not a tier file"), (dict(disk=disk, disk_size="lots"), "lots"),
    ]:
        with pytest.raises(larder.InvalidError, match=cause):
            larder.Cache("pages", size="1M", **options)
    assert disk.read_text() == "mine"


def test_a_live_cache_goes_on_without_a_tier_that_cannot_be_made(cache, disk):
    with larder.Cache("test", disk=disk / "absent", disk_size="8M") as other:
        other.set("key", 1)
        info = other.info()
    assert info["pending_disk"] and info["pending_reason"] and cache.get("key") == 1


@pytest.mark.parametrize("make", [
    lambda options: larder.django.LarderCache("pages", {"OPTIONS": options}),
    lambda options: larder.flask.LarderCache("pages", **options),
], ids=["django", "flask"])
def test_a_backend_makes_its_file_with_its_first_write(make, disk):
    backend = make({"size": "2M", "DISK": disk, "disk_size": "32M"})
    assert backend.get("page:0") is None and not disk.exists()
    fill(backend)
    assert kept(backend) == KEYS and backend.larder.stats()["disk_hits"] > KEYS / 2
    backend.clear()
    assert kept(backend) == 0
