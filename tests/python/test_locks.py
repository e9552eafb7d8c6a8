"""Locks and rate limits. test_waits.py has the waiting."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from support import PATIENCE, forking, in_processes, start, wait_until

import larder


def test_a_lock_has_one_holder_and_a_rising_fence(cache):
    first, second = cache.lock("report", timeout=600), cache.lock(b"report")
    assert (first.locked(), first.owned(), first.fence) == (False, False, None)
    with first as held:
        fence = held.fence
        assert first.owned() and second.locked() and not second.owned()
        assert not second.acquire(blocking=False) and not second.acquire(blocking_timeout=0.01)
        cache.clear()
        assert first.owned() and list(cache) == []
    assert first.fence is None and second.acquire() and second.fence > fence


def test_workers_take_turns(cache):
    def work():
        for _ in range(200):
            with cache.lock("count"):
                cache.set("n", cache.get("n", 0) + 1)

    in_processes(3, work)
    assert cache.get("n") == 600


def test_a_killed_holder_is_replaced(cache):
    held = forking.Event()
    holder = start(lambda: (cache.lock("k").acquire(), held.set(), time.sleep(PATIENCE)))
    assert held.wait(PATIENCE) and cache.lock("k").locked()
    holder.kill()
    assert cache.lock("k").acquire(blocking_timeout=PATIENCE)


def test_a_forked_child_does_not_own_the_lock(cache):
    with cache.lock("k") as lock:
        assert in_processes(1, lock.owned) == [False]
        with pytest.raises(larder.LockNotOwnedError):
            in_processes(1, lock.release)


def test_a_lock_that_ran_out_cannot_be_used(cache):
    lock = cache.lock("k", timeout=0.01)
    assert lock.acquire() and cache.lock("k").acquire(blocking_timeout=PATIENCE)
    for use in lambda: lock.extend(1), lock.reacquire, lock.release:
        with pytest.raises(larder.LockNotOwnedError):
            use()
    assert lock.locked()


def test_leaving_a_lost_lock_raises_unless_told_not_to(cache):
    with pytest.raises(larder.LockNotOwnedError), cache.lock("k"):
        larder.remove("test")
    with cache.lock("k", raise_on_release_error=False):
        larder.remove("test")


def test_extending_adds_or_replaces(cache):
    lock = cache.lock("k", timeout=timedelta(minutes=10))
    assert lock.acquire() and lock.reacquire() and lock.extend(0.001)
    time.sleep(0.02)
    assert lock.owned() and lock.extend(0.001, replace_ttl=True)
    wait_until(lambda: not lock.locked())


def test_misuse_is_a_lock_error(cache):
    lock = cache.lock("k")
    for use in lock.release, lock.reacquire:
        with pytest.raises(larder.LockError, match="not acquired"):
            use()
    with lock:
        with pytest.raises(larder.LockError, match="no timeout"):
            lock.extend(1)
        with pytest.raises(larder.LockError, match="is held"), cache.lock("k", blocking=False):
            pass


def test_another_thread_releases_only_on_request(cache):
    local, shared = cache.lock("a"), cache.lock("b", thread_local=False)
    assert local.acquire() and shared.acquire()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(shared.release).result()
        with pytest.raises(larder.LockError, match="thread_local"):
            pool.submit(local.release).result()
    assert local.locked() and not shared.locked()


def test_a_lock_outlasts_new_options_but_not_closing(cache):
    cache.lock("k").acquire()
    larder.Cache("test", policy="allkeys-lru").close()
    assert in_processes(1, cache.lock("k").locked) == [True]
    cache.close()
    with larder.Cache("test") as again:
        assert not again.lock("k").locked()


def test_a_rate_limit_says_what_is_left(cache):
    assert cache.rate_limit("k", limit=3, period=600, cost=0) == (True, 3, 0, 0)
    assert cache.rate_limit("k", limit=3, period=600, cost=2).remaining == 1
    refused = cache.rate_limit("k", limit=3, period=600, cost=2)
    assert not refused and (refused.allowed, refused.remaining) == (False, 1)
    assert 500 < refused.retry_after <= 610 and 500 < refused.refill <= 610
    assert cache.rate_limit("k", limit=3, period=timedelta(minutes=10))
    assert cache.rate_limit("k", limit=3, period=600, cost=4).retry_after == math.inf


def test_a_rate_limit_is_exact_across_workers(cache):
    def work():
        return sum(cache.rate_limit("k", limit=250, period=600).allowed for _ in range(200))

    assert sum(in_processes(3, work)) == 250


@pytest.mark.parametrize("bad", [{"limit": -1}, {"cost": -1}, {"period": 0}, {"period": None}])
def test_a_bad_rate_limit_is_refused(cache, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        cache.rate_limit("k", **{"limit": 1, "period": 1, **bad})
