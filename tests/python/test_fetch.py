"""One computation per missing key."""

import asyncio
import contextvars
import functools
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from support import PATIENCE, fill_up, forking, in_processes, run_python, start

import larder

FOR_EVER = 10 * PATIENCE


def never():
    raise AssertionError("computed")


def hold(cache, key, **options):
    """Return a process that is computing the key, and an event that lets it finish."""
    began, finish = forking.Event(), forking.Event()

    def compute():
        began.set()
        finish.wait()
        return "holder's"

    holder = start(lambda: cache.fetch(key, compute, **options))
    assert began.wait(PATIENCE)
    return holder, finish


def test_a_result_is_stored_even_if_it_is_none(cache):
    assert cache.fetch("k", lambda: None, ttl=600) is None
    assert cache.fetch("k", never) is None
    assert 500 < cache.ttl("k") <= 600


def test_one_of_fifty_workers_computes(cache):
    def compute():
        cache.incr("computations")
        time.sleep(0.2)
        return os.getpid()

    assert len(set(in_processes(50, lambda: cache.fetch("k", compute)))) == 1
    assert cache.get("computations") == 1


def test_a_waiter_holds_up_neither_other_threads_nor_other_keys(cache):
    _, finish = hold(cache, "k", lease=FOR_EVER)
    with ThreadPoolExecutor(1) as pool:
        waiter = pool.submit(cache.fetch, "k", never)
        time.sleep(0.05)
        assert cache.fetch("other", lambda: 1) == 1
        finish.set()
        assert waiter.result(PATIENCE) == "holder's"


def test_a_waiter_gives_up_at_its_timeout(cache):
    _, finish = hold(cache, "k", lease=FOR_EVER)
    with pytest.raises(larder.WaitTimeoutError):
        cache.fetch("k", never, timeout=0.01)
    with pytest.raises(TimeoutError):
        asyncio.run(cache.afetch("k", never, timeout=0))
    finish.set()
    assert cache.fetch("k", never) == "holder's" == cache.fetch("k", never, timeout=0)


def test_a_killed_holder_is_replaced(cache):
    holder, _ = hold(cache, "k", lease=FOR_EVER)
    holder.kill()
    assert in_processes(1, lambda: cache.fetch("k", lambda: "mine")) == ["mine"]


def test_a_result_that_outlasts_its_lease_is_stored(cache):
    holder, finish = hold(cache, "k", lease=0.2)

    def take_over():
        finish.set()
        holder.join()
        return "mine"

    assert cache.fetch("k", take_over) == "mine"
    assert cache.get("k") == "holder's"


@pytest.mark.parametrize("outcome", ["raises", "too big", "unreadable"])
def test_callers_do_not_queue_for_a_result_that_never_lands(cache, moved, outcome):
    """The computations after the first few can end only if they all run at once."""
    callers, alone = 6, 2 if outcome == "unreadable" else 1
    arrived, side_by_side = threading.Barrier(callers), threading.Barrier(callers - alone)

    def compute():
        if cache.incr("computations") <= alone:
            time.sleep(0.3)
        else:
            side_by_side.wait(PATIENCE)
        if outcome == "raises":
            raise ConnectionError
        return moved if outcome == "unreadable" else bytes(2 << 20)

    def call(_):
        arrived.wait(PATIENCE)
        with suppress(ConnectionError):
            cache.fetch("k", compute, lease=FOR_EVER)

    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(call, range(callers)))
    assert cache.get("computations") == callers


def in_a_pool(function, *args, **kwargs):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(contextvars.copy_context().run, function, *args, **kwargs).result()


@pytest.mark.parametrize("pooled", [False, True], ids=["directly", "through a pool"])
def test_workers_nest_keys_in_opposite_orders(cache, pooled):
    inner_fetch = functools.partial(in_a_pool, cache.fetch) if pooled else cache.fetch
    both_hold = forking.Barrier(2)

    def work():
        first, second = "ab" if cache.incr("workers") == 1 else "ba"

        def compute():
            both_hold.wait(PATIENCE)
            return inner_fetch(second, lambda: 1, lease=FOR_EVER)

        return cache.fetch(first, compute, lease=FOR_EVER)

    assert in_processes(2, work) == [1, 1]


def test_a_blocking_fetch_does_not_wait_for_a_task_of_its_own_loop(cache):
    async def main():
        holder = asyncio.create_task(cache.afetch("k", asyncio.Event().wait, lease=FOR_EVER))
        await asyncio.sleep(0)
        try:
            return cache.fetch("k", lambda: "blocking")
        finally:
            holder.cancel()

    assert in_processes(1, lambda: asyncio.run(main())) == ["blocking"]


def test_an_unreadable_value_is_computed_again_with_one_warning(cache, moved, caplog):
    for key in "ab":
        cache.set(key, moved)
        assert cache.fetch(key, lambda: "new", stale=FOR_EVER) == "new" == cache.get(key)
    (warning,) = caplog.messages
    assert "old_release" in warning


def test_a_result_that_is_too_big_is_logged_once(cache, caplog):
    for key in "ab":
        cache.fetch(key, lambda: bytes(2 << 20))
    (warning,) = caplog.messages
    assert "not cached" in warning


def test_a_hung_holder_is_replaced_and_its_late_result_dropped(cache):
    holder, finish = hold(cache, "k", lease=0.1)
    assert cache.fetch("k", lambda: "mine") == "mine"
    finish.set()
    holder.join()
    assert (holder.exitcode, cache.get("k")) == (0, "mine")


def test_the_stale_value_is_served_only_on_request(cache):
    cache.set("k", "old", ttl=0.01)
    time.sleep(0.03)
    holder, finish = hold(cache, "k", stale=FOR_EVER)
    assert cache.fetch("k", never, stale=FOR_EVER) == "old"
    assert cache.get("k") is None
    finish.set()
    assert cache.fetch("k", never) == "holder's"


@pytest.mark.parametrize(
    "interfere, left",
    [
        (lambda cache: cache.set("k", "newer"), "newer"),
        (lambda cache: cache.delete("k"), None),
        (lambda cache: cache.clear(), None),
    ],
)
def test_a_write_meanwhile_wins(cache, interfere, left):
    def compute():
        interfere(cache)
        return "late"

    assert cache.fetch("k", compute) == "late"
    assert cache.get("k") == left


@pytest.mark.parametrize(
    "compute, error",
    [(lambda: 1 / 0, ZeroDivisionError), (sys.exit, SystemExit), (threading.Lock, TypeError)],
    ids=["exception", "exit", "unpicklable"],
)
def test_a_failure_releases_the_lease(cache, compute, error):
    with pytest.raises(error):
        cache.fetch("k", compute, lease=FOR_EVER)
    assert in_processes(1, lambda: cache.fetch("k", lambda: "next")) == ["next"]


def test_fetches_nest_even_on_one_key(cache):
    def outer():
        return cache.fetch("inner", lambda: 1) + cache.fetch(b"outer", lambda: 10)

    assert in_processes(1, lambda: cache.fetch("outer", outer, lease=FOR_EVER)) == [11]
    assert cache.get_many(["inner", "outer"]) == {"inner": 1, "outer": 11}


def test_a_result_that_does_not_fit_is_still_returned():
    with larder.Cache("full", size="1M", policy="noeviction") as cache:
        assert cache.fetch("big", lambda: bytes(1 << 20)) == bytes(1 << 20)
        fill_up(cache)
        assert cache.fetch("k", lambda: bytes(5000)) == bytes(5000)
        assert cache.get_many(["big", "k"]) == {}


def test_a_bad_ttl_is_refused_before_the_work(cache):
    with pytest.raises(ValueError, match="ttl"):
        cache.fetch("k", never, ttl=0)


def test_a_waiter_hears_ctrl_c(cache):
    def wait():
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            cache.fetch("k", never)
        except KeyboardInterrupt:
            return "interrupted"

    hold(cache, "k", lease=FOR_EVER)
    assert in_processes(1, wait) == ["interrupted"]


def test_tasks_compute_once_and_a_cancelled_holder_is_replaced(cache):
    async def compute():
        await asyncio.sleep(0.02)
        return cache.incr("computations")

    async def main():
        holder = asyncio.create_task(cache.afetch("k", asyncio.Event().wait, lease=FOR_EVER))
        waiters = asyncio.gather(*(cache.afetch("k", compute) for _ in range(10)))
        await asyncio.sleep(0.02)
        holder.cancel()
        return await asyncio.wait_for(waiters, PATIENCE)

    assert asyncio.run(main()) == [1] * 10


def test_greenlets_compute_once():
    program = """if True:
        from gevent import monkey; monkey.patch_all()
        import gevent, larder

        def work():
            cache = larder.Cache("green", size="1M")
            return cache.fetch("k", lambda: gevent.sleep(0.05) or cache.incr("n"), lease=600)

        print({job.get() for job in [gevent.spawn(work) for _ in range(50)]})
    """
    assert run_python(program) == "{1}"
