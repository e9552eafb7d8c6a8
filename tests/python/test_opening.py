"""Names, options, and one mapping per process."""

import multiprocessing
import os
import pickle
import stat
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from support import PATIENCE, in_processes, mapped_bytes, run_python

import larder


@pytest.mark.parametrize("size", ["2M", "2mb", "2 MiB", "2Mi", 2 << 20, 0.5 * 2**22])
def test_sizes_as_people_type_them(size):
    with larder.Cache("sized", size=size) as cache:
        assert cache.info()["size"] == 2 << 20


@pytest.mark.parametrize(
    "options",
    [{"size": "lots"}, {"size": 64}, {"size": -1}, {"policy": "newest"}, {"name": "a b"}]
    + [{"mode": 440}, {"mode": 660}, {"mode": "rw"}, {"name": "redis://localhost/1"}],
)
def test_a_bad_option_creates_nothing(folder, options):
    with pytest.raises(larder.InvalidError):
        larder.Cache(**{"name": "bad"} | options)
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("mode", [0o640, "640", "0640", "0o640"])
def test_a_mode_and_an_owner_as_people_type_them(mode):
    with larder.Cache("owned", size="1M", mode=mode, owner=os.geteuid()) as cache:
        assert cache.info()["mode"] == 0o640


def test_options_reach_the_cache(folder):
    with larder.Cache("set", "2M", policy="ALLKEYS-LRU", mode=0o640, events_size="64K") as cache:
        assert (cache.info()["policy"], cache.info()["events_size"]) == ("allkeys-lru", 64 << 10)
    assert stat.S_IMODE((folder / "larder.set").stat().st_mode) == 0o640


@pytest.mark.parametrize("options", [{"create": False}, {"read_only": True}])
def test_attaching_alone_needs_a_cache(options):
    with pytest.raises(larder.NoCacheError):
        larder.Cache("absent", **options)


def test_a_read_only_cache_only_reads(cache):
    cache.set("k", 1)
    with larder.Cache("test", read_only=True) as reader:
        assert reader.get("k") == 1
        with pytest.raises(larder.ReadOnlyError):
            reader.set("k", 2)


def test_a_relative_path_stays_where_it_was(folder, monkeypatch):
    monkeypatch.chdir(folder)
    with larder.Cache("./file", size="1M") as cache, larder.Cache(folder / "file") as same:
        monkeypatch.chdir("/")
        cache.set("k", 1)
        assert (same.get("k"), cache.name) == (1, f"{folder}/./file")


def test_another_interpreter_sees_the_values(cache):
    cache.set("k", {"a": 1})
    assert run_python("import larder; print(larder.Cache('test').get('k'))") == "{'a': 1}"


def test_forked_children_share_an_anonymous_cache(folder):
    with larder.Cache(None, size="1M") as cache, larder.Cache(None, size="1M") as other:
        in_processes(2, lambda: cache.incr("k"))
        assert (cache.get("k"), other.get("k")) == (2, None)
        with pytest.raises(TypeError, match="give it a name"):
            pickle.dumps(cache)
    assert list(folder.iterdir()) == []


def test_a_cache_can_be_sent_to_a_spawned_worker(cache):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(cache.incr, "k").result() == 1
    assert cache.get("k") == 1


def test_threads_share_one_mapping_until_the_last_closes(folder):
    first = larder.Cache("shared", size="1M")
    one = mapped_bytes(folder)
    with ThreadPoolExecutor(8) as pool:
        others = list(pool.map(lambda _: larder.Cache("shared", size="1M"), range(100)))
    assert mapped_bytes(folder) == one > 0

    for other in others:
        other.close()
    assert first.incr("k") == 1
    first.close()
    first.close()
    assert mapped_bytes(folder) == 0
    with pytest.raises(ValueError, match="closed"):
        first.get("k")


def test_a_new_size_applies_to_the_live_cache(cache):
    cache.set("k", 1)
    with larder.Cache("test", size="8M") as larger:
        assert (cache.info()["size"], larger.get("k")) == (8 << 20, 1)


def test_a_lower_size_is_pending_while_a_larger_one_is_open(cache):
    assert cache.info()["pending_size"] is cache.info()["pending_reason"] is None
    with larder.Cache("test", size="2M") as smaller:
        assert (smaller.info()["size"], smaller.info()["pending_size"]) == (4 << 20, 2 << 20)
        assert "size" in smaller.info()["pending_reason"]
    cache.close()
    with larder.Cache("test", size="2M") as smaller:
        assert (smaller.info()["size"], smaller.info()["pending_size"]) == (2 << 20, None)


def test_a_policy_and_an_event_ring_may_be_pending():
    with larder.Cache("test", "4M", policy="noeviction", events_size="64K"):
        with larder.Cache("test", policy="allkeys-lru", events_size="128K") as other:
            info = other.info()
    assert (info["policy"], info["pending_policy"]) == ("noeviction", "allkeys-lru")
    assert (info["events_size"], info["pending_events_size"]) == (64 << 10, 128 << 10)


def test_a_dropped_cache_does_not_hold_its_size_against_a_new_one():
    larder.Cache("test", size="4M")
    assert larder.Cache("test", size="2M").info()["size"] == 2 << 20


def test_closing_under_a_busy_thread_is_safe():
    for _ in range(20):
        cache, busy = larder.Cache("closing", size="4M"), threading.Event()

        def write():
            while True:
                cache.set("k", bytes(500_000))
                busy.set()

        with ThreadPoolExecutor(1) as pool:
            writer = pool.submit(write)
            busy.wait(PATIENCE)
            cache.close()
            with pytest.raises(ValueError, match="closed"):
                writer.result()


def test_users_of_a_removed_cache_go_on_with_an_empty_one(cache):
    cache.set("k", 1)
    larder.remove("test")
    assert cache.incr("k") == 1
    assert cache.info()["size"] == 4 << 20
    with pytest.raises(larder.NoCacheError):
        larder.remove("absent")
