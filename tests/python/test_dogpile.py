"""The backend for dogpile.cache."""

import os
import signal
import threading

import pytest
from dogpile.cache import make_region
from dogpile.cache.api import NO_VALUE
from support import PATIENCE, fill_up, in_processes, start

import larder


def make(runner=None, **arguments):
    arguments = {"name": "region", "size": "1M"} | arguments
    return make_region(async_creation_runner=runner).configure("larder", arguments=arguments)


def test_values(moved):
    region, long = make(), "k" * 9000
    region.set_multi({"none": None, long: [1], "moved": moved, "big": "old"})
    region.set("big", bytes(1 << 20))
    assert region.get_multi(["none", long, "moved", "big"]) == [None, [1], NO_VALUE, NO_VALUE]
    region.delete_multi(["none", "absent"])
    assert region.get("none") is NO_VALUE


def test_settings_from_a_file():
    region = make_region()
    settings = {"backend": "larder", "arguments.name": "ini", "arguments.expiration_time": "900"}
    region.configure_from_config(settings, "")
    region.set("k", 1)
    assert 800 < larder.Cache("ini").ttl("k") <= 900


def test_bad_arguments():
    with pytest.raises(ValueError, match="needs a name"):
        make(name=None)
    with pytest.warns(RuntimeWarning, match="no option 'sise'"):
        make(sise="1M")


def test_one_worker_computes_each_value(cache):
    region = make()

    def work():
        return [region.get_or_create(str(key), lambda: cache.incr("calls")) for key in range(100)]

    first, *others = in_processes(4, work)
    assert cache.get("calls") == 100 and others == [first] * 3


def test_the_mutex_passes_on_when_its_holder_is_killed():
    region = make()
    child = start(lambda: region.get_or_create("k", lambda: os.kill(os.getpid(), signal.SIGKILL)))
    child.join(PATIENCE)
    assert child.exitcode == -signal.SIGKILL and region.get_or_create("k", lambda: 7) == 7


def test_another_thread_refreshes_a_value_and_releases_the_mutex():
    threads = []

    def runner(region, key, create, mutex):
        def refresh():
            region.set(key, create())
            mutex.release()

        threads.append(threading.Thread(target=refresh))

    region = make(runner)
    region.set("k", "old")
    for _ in range(2):
        assert region.get_or_create("k", lambda: "new", expiration_time=0) == "old"
    assert region.key_is_locked("k") and len(threads) == 1
    threads[0].start()
    threads[0].join()
    assert region.get("k") == "new" and not region.key_is_locked("k")


def test_a_slow_worker_loses_the_mutex_and_still_gets_its_value():
    region = make(lock_timeout=0.02)
    assert region.get_or_create("k", lambda: make().get_or_create("k", lambda: 1) + 1) == 2


def test_a_cache_with_no_space_still_gives_the_value():
    region = make(policy="noeviction")
    fill_up(region.backend.larder)
    assert region.get_or_create("k" * 1000, lambda: 7) == 7
