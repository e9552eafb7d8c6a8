"""Pushes and blocking pops, and what all the waits and larder_* functions share."""

import json
import subprocess

import pytest

from fpm import body
from interpreter import TIMEOUT, TOOL, php, printed

NAMED = "larder.name=pages"
WAITS = pytest.mark.parametrize("wait", [
    "larder_lock('l', INF)", "larder_blpop('q', INF)", "apcu_entry('k', fn () => 1)"])
BLOCKED = "larder_lock('l'); $child = computing('k', fn () => 1);"


def test_lists():
    assert php("""
        return [larder_rpush('q', 'b', 7, ''), larder_lpush('q', "a\\0"), larder_rpush('q'),
                larder_blpop(['none', 'q'], 0), larder_brpop('q', 0), larder_brpop('q', INF),
                larder_llen('q'), apcu_delete('q'), larder_blpop('q', 0), larder_blpop('q', 0.01)];
    """) == [3, 4, 4, ["q", "a\0"], ["q", ""], ["q", "7"], 1, True, None, None]


def test_sorted_sets():
    assert php("""
        return [larder_zadd('z', 2, 'b'), larder_zadd('z', 9, 'a'), larder_zadd('z', 1.5, 'a'),
                larder_zadd('z', 3, 'c'), larder_bzpopmin(['none', 'z'], 0),
                larder_bzpopmax('z', 1), larder_zcard('z'), larder_bzpopmin('none', 0.01)];
    """) == [1, 1, 0, 1, ["z", "a", 1.5], ["z", "c", 3], 1, None]


def test_elements_are_plain_strings():
    assert php("return larder_rpush('q', 'from PHP');", NAMED) == 1
    assert subprocess.check_output(
        [TOOL, "shell", "pages"], input='LPOP q\nRPUSH q "from C"\n', text=True, timeout=TIMEOUT
    ) == "from PHP\n1\n"
    assert php("return larder_blpop('q', 0);", NAMED) == ["q", "from C"]


@pytest.mark.parametrize("settings", [[], [NAMED]], ids=["anonymous", "named"])
def test_each_job_goes_to_one_worker_in_a_full_cache(serve, settings):
    fpm = serve("apc.shm_size=4M", "larder.policy=volatile-lru", *settings)
    workers = [fpm.begin("work") for _ in range(3)]
    jobs = [f"job {number}" for number in range(300)]
    for start in range(0, 300, 50):
        assert fpm.call("fill", 1500) == 1500
        assert fpm.call("larder_rpush", "jobs" if start % 100 else "urgent", *jobs[start:][:50])
    assert fpm.call("larder_rpush", "jobs", *["stop"] * 3)
    assert sorted(sum((json.loads(body(worker)) for worker in workers), [])) == sorted(jobs)


@WAITS
def test_a_wait_sleeps_until_a_signal_handler_throws(wait):
    """Over a second, it wakes at most 20 times. Polling would wake it over 50 times."""
    assert php(f"""
        {BLOCKED}
        pcntl_async_signals(true);
        pcntl_signal(SIGALRM, fn () => throw new LogicException());
        pcntl_alarm(1);
        $before = getrusage()['ru_nvcsw'];
        try {{
            {wait};
        }} catch (LogicException) {{
            $sleeps = getrusage()['ru_nvcsw'] - $before;
        }}
        apcu_store('go', true);
        reap($child);
        return $sleeps;
    """) in range(1, 35)


def test_a_wait_goes_on_after_a_handler_that_uses_queues():
    assert php("""
        pcntl_async_signals(true);
        pcntl_signal(SIGUSR1, fn () => larder_rpush('q', larder_blpop('other', 0)[1]));
        larder_rpush('other', 'moved');
        $parent = getmypid();
        spawn(fn () => usleep(50_000) ?? posix_kill($parent, SIGUSR1));
        return larder_blpop('q', 30);
    """) == ["q", "moved"]


@pytest.mark.parametrize("call, message", [
    ("larder_lock('l', -1)", "#2 ($timeout) must be 0 or more seconds"),
    ("larder_lock('l', ttl: NAN)", "#3 ($ttl) must be 0 or more seconds"),
    ("larder_extend_lock('l', 1, -1)", "#3 ($ttl) must be 0 or more seconds"),
    ("larder_rate_limit('r', -1, 1)", "#2 ($limit) must be 0 or more"),
    ("larder_rate_limit('r', 1, 0)", "#3 ($period) must be more than 0 seconds"),
    ("larder_rate_limit('r', 1, 1, -1)", "#4 ($cost) must be 0 or more"),
    ("larder_rpush('q', 'a', [])", "#3 must be of type string, array given"),
    ("larder_zadd('z', NAN, 'a')", "#2 ($score) must be a number"),
    ("larder_blpop([], 0)", "#1 ($keys) must have at least one key"),
    ("larder_blpop(['q', 1], 0)", "#1 ($keys) must hold only strings, int given"),
])
def test_a_bad_argument_throws(call, message):
    assert message in php(f"try {{ {call}; }} catch (Error $e) {{ return $e->getMessage(); }}")


@pytest.mark.parametrize("call, settings, message", [
    ("larder_blpop('text', INF)", [], "Failed: "),
    ("larder_rate_limit('text', 1, 1)", [], "Failed: "),
    ("larder_blpop(['q', str_repeat('k', 5000)], INF)", [], "hash it"),
    ("larder_lock('l')", ["apc.enable_cli=0"], "set apc.enable_cli=1"),
    ("larder_rpush('q', str_repeat('x', fill(999) * 200))",
     ["apc.shm_size=2M", "larder.policy=noeviction"], "full"),
])
def test_a_failure_warns(call, settings, message):
    text = printed(f"apcu_store('text', 'a'); var_dump({call});", *settings)
    assert "Warning" in text and message in text and text.endswith("bool(false)\n")
