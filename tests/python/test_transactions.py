"""Several steps on one key."""

import os
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import in_processes, start

import larder


def test_others_see_the_steps_only_at_the_end(cache):
    def visit(t):
        visits = t.hincrby("session", "visits")
        t.touch("session", 3600)
        assert t.hget("session", "visits") == b"1" and "session" not in cache
        return visits

    assert cache.transaction("session", visit) == 1
    assert cache.hgetall("session") == {b"visits": b"1"} and 3500 < cache.ttl("session") <= 3600


def test_workers_lose_no_update(cache):
    def work():
        for _ in range(200):
            cache.transaction("k", lambda t: t.set("k", [*t.get("k", []), os.getpid()]))

    in_processes(3, work)
    assert len(cache.get("k")) == 600


@pytest.mark.parametrize("error", [KeyError, KeyboardInterrupt])
def test_steps_that_raise_change_nothing(cache, error):
    def steps(t):
        t.set("k", "new")
        raise error

    cache.set("k", "old")
    with pytest.raises(error):
        cache.transaction("k", steps)
    assert cache.get("k") == "old"


def test_a_kill_between_steps_changes_nothing(cache):
    def steps(t):
        t.hset("k", "user", "ada")
        os.kill(os.getpid(), signal.SIGKILL)

    child = start(lambda: cache.transaction("k", steps))
    child.join()
    assert child.exitcode == -signal.SIGKILL and "k" not in cache


def test_a_write_meanwhile_runs_the_steps_again(cache):
    seen = []

    def steps(t):
        seen.append(t.get("k"))
        if len(seen) == 1:
            cache.set("k", 10)
        return t.incr("k")

    assert cache.transaction("k", steps) == 11 and seen == [None, 10]


def test_a_step_that_meets_a_conflict_runs_the_steps_again(cache):
    runs = []

    def steps(t):
        runs.append("began")
        if len(runs) == 1:
            larder.remove("test")
            cache.set("k", 10)
        total = t.incr("k")
        runs.append("ended")
        return total

    assert cache.transaction("k", steps) == 11 and runs == ["began", "began", "ended"]


@pytest.mark.parametrize("call", [
    lambda t: t.set("other", 1), lambda t: t.get("other"), lambda t: t.sunion("k", "other"),
    lambda t: t.clear(), lambda t: t.info(), lambda t: t.stats(), lambda t: list(t),
    lambda t: t.delete_prefix(""), lambda t: t.lock("k").acquire(), lambda t: t.events(),
    lambda t: t.fetch("k", list), lambda t: t.transaction("k", print), lambda t: t.link()])
def test_a_call_beyond_the_key_is_refused(cache, call):
    def steps(t):
        t.sadd("k", "a")
        call(t)

    with pytest.raises(larder.InvalidError, match="transaction"):
        cache.transaction("k", steps)
    assert list(cache) == []


def test_a_transaction_cannot_wait(cache):
    with pytest.raises(larder.InvalidError, match="transaction"):
        cache.transaction("k", lambda t: t.blpop("k"))


def test_a_view_that_is_kept_raises(cache):
    view = cache.transaction("k", lambda t: t)
    with pytest.raises(larder.InvalidError, match="is over"):
        view.set("k", 1)
    with pytest.raises(TypeError, match="transaction"):
        pickle.dumps(view)
    assert "k" not in cache


def test_a_view_stays_in_its_thread(cache):
    with ThreadPoolExecutor(1) as pool, pytest.raises(RuntimeError, match="another thread"):
        cache.transaction("k", lambda t: pool.submit(t.get, "k").result())


def test_async_steps_are_refused(cache):
    async def steps(t):
        t.set("k", 1)

    with pytest.raises(TypeError, match="async"):
        cache.transaction("k", steps)


def test_a_transaction_outlasts_closing(cache):
    cache.transaction("k", lambda t: (cache.close(), t.set("k", [1])))
    with larder.Cache("test") as again:
        assert again.get("k") == [1]
