"""Blocking pops and events, and what all waits share: threads, signals, asyncio and gevent."""

import asyncio
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from support import PATIENCE, in_processes, run_python

import larder
from larder import _waits


@pytest.fixture
def ring(folder):
    with larder.Cache("ring", size="4M", events_size="64K") as opened:
        yield opened


def test_a_pop_takes_from_the_first_key_that_has_members(cache):
    cache.rpush("b", 1, 2, 3)
    cache.zadd("z", {"low": 1, "mid": 2, "high": 3})
    assert cache.blpop(["a", b"b"]) == (b"b", b"1") and cache.brpop("b", None) == (b"b", b"3")
    assert cache.bzpopmin("z") == (b"z", b"low", 1) and cache.bzpopmax(["z"]) == (b"z", b"high", 3)
    assert cache.blpop("a", 0.01) is cache.bzpopmin("a", timedelta(milliseconds=1)) is None


def test_the_async_pops_do_the_same(cache):
    async def main():
        return [await cache.ablpop("l"), await cache.abrpop("l"), await cache.abzpopmin("z"),
                await cache.abzpopmax("z"), await cache.ablpop("absent", timeout=0.01)]

    cache.rpush("l", 1, 2, 3)
    cache.zadd("z", {"a": 1, "b": 2, "c": 3})
    assert asyncio.run(main()) == [
        (b"l", b"1"), (b"l", b"3"), (b"z", b"a", 1), (b"z", b"c", 3), None]


@pytest.mark.parametrize("keys, timeout, error", [
    ([], 1, larder.InvalidError), ([7], 1, TypeError), ("k", -1, ValueError), ("k", "1", TypeError),
    ("text", 1, larder.WrongTypeError)])
def test_a_bad_pop_is_refused(cache, keys, timeout, error):
    cache.set("text", "a")
    with pytest.raises(error):
        cache.blpop(keys, timeout)


def test_each_element_goes_to_one_worker(cache):
    def work():
        if cache.incr("workers") > 1:
            return list(iter(lambda: int(cache.blpop("jobs", PATIENCE)[1]), -1))
        for job in *range(300), -1, -1, -1:
            cache.rpush("jobs", job)
        return []

    assert sorted(sum(in_processes(4, work), [])) == list(range(300))


def test_events_resume_from_a_cursor(ring):
    events = ring.events(timeout=PATIENCE)
    ring.set("a", 1, ttl=0.001)
    first = next(events)
    ring.transaction("b", lambda t: (t.rpush("b", 1), t.touch("b", 0.05)))
    second = next(events)
    assert (first.kind, first.key, first.type, first.lost) == ("expired", b"a", "string", 0)
    assert (second.key, second.type, second.cursor) == (b"b", "list", events.cursor)
    assert abs(first.time - time.time()) < PATIENCE
    assert [event.key for event in ring.events(first.cursor, timeout=0)] == [b"b"]
    assert [event.key for event in ring.events(1, timeout=0.01)] == [b"a", b"b"]
    assert list(ring.events(timeout=0)) == []


def test_a_slow_reader_is_told_what_it_lost(ring):
    events = ring.events(timeout=0)
    for number in range(5000):
        ring.set(f"{number:0200}", bytes(2000))
    lost, *rest = events
    assert (lost.kind, lost.key, lost.type) == ("lost", b"", None) and lost.lost > 0
    assert {event.kind for event in rest} == {"evicted"}


def test_events_under_asyncio(ring):
    async def main():
        asyncio.get_running_loop().call_later(0.01, ring.set, "k", 1, 0.001)
        async for event in ring.aevents(timeout=PATIENCE):
            return event.key, [event async for event in ring.aevents(timeout=0.01)]

    assert asyncio.run(main()) == (b"k", [])


def test_events_need_a_ring(cache):
    with pytest.raises(larder.InvalidError, match="events_size"):
        cache.events()


WAITS = {
    "pop": lambda cache: cache.blpop("absent"),
    "lock": lambda cache: cache.lock("held").acquire(),
    "event": lambda cache: next(cache.events()),
}


@pytest.mark.parametrize("kind", WAITS)
def test_a_waiter_hears_ctrl_c(ring, kind):
    def wait():
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            WAITS[kind](ring)
        except KeyboardInterrupt:
            return "interrupted"

    with ring.lock("held"):
        assert in_processes(1, wait) == ["interrupted"]


@pytest.mark.parametrize("kind", WAITS)
def test_closing_ends_a_wait(ring, kind):
    with ring.lock("held"), ThreadPoolExecutor(1) as pool:
        with larder.Cache("ring") as own:
            waiter = pool.submit(WAITS[kind], own)
            time.sleep(0.02)
        with pytest.raises(ValueError, match="closed"):
            waiter.result(PATIENCE)


def test_closing_ends_the_wait_of_a_task(cache):
    async def main():
        asyncio.get_running_loop().call_later(0.01, cache.close)
        await cache.ablpop("absent", PATIENCE)

    with pytest.raises(ValueError, match="closed"):
        asyncio.run(main())


def test_an_idle_waiter_does_not_poll(cache, monkeypatch):
    steps, step = [], cache._bpop
    monkeypatch.setattr(cache, "_bpop", lambda *args: steps.append(args) or step(*args))
    assert cache.blpop("absent", 0.15) is asyncio.run(cache.ablpop("absent", 0.15)) is None
    assert 2 <= len(steps) <= 8


def test_a_cancelled_task_has_taken_nothing(cache):
    async def main():
        held = cache.lock("k")
        assert await held.aacquire()
        tasks = [asyncio.create_task(wait) for wait in (cache.ablpop("l"), held.aacquire())]
        await asyncio.sleep(0.01)
        cache.rpush("l", "job")
        held.release()
        time.sleep(0.02)  # The helper threads wake, and the tasks cannot.
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    asyncio.run(main())
    assert cache.lrange("l", 0, -1) == [b"job"] and not cache.lock("k").locked()


def test_tasks_share_a_helper_thread_and_leave_the_default_executor_free(cache):
    async def count():
        async with cache.lock("k"):
            seen = cache.get("n", 0)
            await asyncio.sleep(0)
            cache.set("n", seen + 1)

    async def main():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        async with cache.lock("k"):
            tasks = asyncio.gather(*(count() for _ in range(100)))
            threads = await asyncio.to_thread(threading.active_count)
        await tasks
        return threads

    assert in_processes(1, lambda: asyncio.run(main()))[0] < 10 and cache.get("n") == 100


def test_tasks_beyond_the_limit_on_threads_are_served_too(cache, monkeypatch):
    async def main():
        tasks = asyncio.gather(*(cache.ablpop(str(n), PATIENCE) for n in range(10)))
        await asyncio.sleep(0.01)
        for n in range(10):
            cache.rpush(str(n), n)
        return [int(element) for _, element in await tasks]

    monkeypatch.setattr(_waits, "_THREADS_MAX", 3)
    assert in_processes(1, lambda: asyncio.run(main())) == [list(range(10))]


def test_a_forked_child_gets_helper_threads_of_its_own(cache):
    async def main():
        asyncio.get_running_loop().call_later(0.01, cache.rpush, "l", "job")
        return await cache.ablpop("l")

    assert [asyncio.run(main())] == in_processes(1, lambda: asyncio.run(main())) == [(b"l", b"job")]


def test_a_program_ends_quietly_while_others_wait(capfd):
    program = """if True:
        import asyncio, threading, larder
        cache = larder.Cache("ending", size="1M")
        threading.Thread(target=cache.blpop, args=["a"], daemon=True).start()
        print(asyncio.run(cache.ablpop("b", 0.01)))
    """
    assert (run_python(program), capfd.readouterr().err) == ("None", "")


@pytest.mark.parametrize("patch", ["", "from gevent import monkey; monkey.patch_all()"])
def test_greenlets_yield_while_they_wait(patch, capfd):
    program = f"""if True:
        {patch}
        import gevent, larder
        cache = larder.Cache("green", size="4M", events_size="64K")

        def count():
            with cache.lock("k"):
                seen = cache.get("n", 0)
                gevent.sleep(0.001)
                cache.set("n", seen + 1)

        def feed():
            for n in range(30):
                cache.rpush(str(n), n)
            cache.set("brief", 1, ttl=0.001)

        pops = [gevent.spawn(cache.blpop, str(n)) for n in range(30)]
        gevent.spawn(cache.blpop, "never")
        gevent.spawn_later(0.02, feed)
        key = next(cache.events()).key
        gevent.joinall([gevent.spawn(count) for _ in range(20)], raise_error=True)
        print(key, sum(int(pop.get()[1]) for pop in pops), cache.get("n"), cache.blpop("l", 0.01))
    """
    assert (run_python(program), capfd.readouterr().err) == ("b'brief' 435 20 None", "")


def test_greenlets_finish_transactions_that_yield_and_wake_after_a_fork(capfd):
    program = """if True:
        from gevent import monkey; monkey.patch_all()
        import os, gevent, larder
        cache = larder.Cache("green", size="4M")

        def count(t):
            seen = t.get("n", 0)
            gevent.sleep(0.001)
            runs.append(t.set("n", seen + 1))

        runs = []
        gevent.joinall([gevent.spawn(cache.transaction, "n", count) for _ in range(20)])
        gevent.joinall([gevent.spawn(cache.blpop, str(n), 0.01) for n in range(5)])
        pool = gevent.get_hub().larder_pool
        if not (child := os.fork()):
            cache.blpop("w", 0.01)
            os._exit(gevent.get_hub().larder_pool is pool)
        print(cache.get("n"), len(runs), os.waitpid(child, 0)[1])
    """
    assert (run_python(program), capfd.readouterr().err) == ("20 20 0", "")


def test_a_task_that_outlasts_its_hold_cannot_release_the_next_tasks(cache):
    lock = cache.lock("k", timeout=0.01)

    async def both():
        await lock.aacquire()
        lock.timeout = None
        taken, released = asyncio.Event(), asyncio.Event()

        async def second():
            async with lock:
                taken.set()
                await released.wait()
                return lock.owned()

        task = asyncio.create_task(second())
        await taken.wait()
        with pytest.raises(larder.errors.LockNotOwnedError):
            lock.release()
        released.set()
        return await task

    assert asyncio.run(both()) and not lock.locked()


def test_steps_that_are_a_generator_are_refused(cache):
    with pytest.raises(TypeError, match="generator"):
        cache.transaction("k", lambda t: (t.set("k", n) for n in range(2)))
