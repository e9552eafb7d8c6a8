"""larder_lock() and larder_rate_limit(), in scripts and under PHP-FPM."""

import json
import os
import signal

import pytest

from fpm import WORKERS, as_root, body, until
from interpreter import TOOL, php, printed

NAMED = "larder.name=pages"
either_cache = pytest.mark.parametrize("settings", [[], [NAMED]], ids=["anonymous", "named"])


def test_only_the_present_fence_releases_or_extends():
    assert php("""
        $first = larder_lock('l');
        $seen = [larder_lock('l'), larder_unlock('l', $first + 1), larder_unlock('l', $first)];
        $second = larder_lock('l');
        return [...$seen, $second > $first, larder_extend_lock('l', $first, 9),
                larder_extend_lock('l', $second, 9), apcu_exists('l')];
    """) == [False, False, True, True, False, True, False]


def test_lifetimes_and_timeouts():
    assert php("""
        $brief = larder_lock('l', ttl: 0.0001);
        $next = larder_lock('l', timeout: 30, ttl: INF);
        $began = hrtime(true);
        $seen = [larder_unlock('l', $brief), larder_lock('l', 0.05), hrtime(true) - $began >= 5e7];
        larder_extend_lock('l', $next, 0.01);
        return [...$seen, larder_lock('l', INF) > $next];
    """) == [False, False, True, True]


@either_cache
def test_a_lock_outlasts_a_clear_eviction_and_a_child(settings):
    assert php("""
        $fence = larder_lock('l');
        apcu_clear_cache();
        fill(2000);
        reap(spawn(fn () => null));
        reap(spawn(fn () => apcu_store('child', [larder_lock('l'), larder_unlock('l', $fence)])));
        return [apcu_fetch('child'), larder_unlock('l', $fence)];
    """, "apc.shm_size=2M", *settings) == [[False, False], True]


def test_a_lock_is_lost_with_its_cache():
    assert php(f"""
        $fence = larder_lock('l');
        exec('{TOOL} rm pages');
        return [larder_extend_lock('l', $fence, 1), larder_unlock('l', $fence),
                larder_lock('l') > $fence];
    """, NAMED) == [False, False, True]


def test_locks_that_run_out_take_no_memory():
    assert php("""
        $heap = fn () => (int) explode('RssAnon:', file_get_contents('/proc/self/status'))[1];
        $before = $heap();
        for ($i = 0; $i < 20000; $i++)
            larder_lock(str_pad($i, 4000), ttl: 0.001);
        return $heap() - $before;
    """) < 20000  # In KiB. The names come to 80,000.


def test_too_many_locks_warn():
    text = printed("for ($i = 0; larder_lock($i); $i++);", "apc.shm_size=1M")
    assert "larder_lock(): Failed: too many locks" in text


@pytest.mark.parametrize("how", ["return", "exit", "exception", "fatal", "time limit", "shutdown"])
def test_a_request_takes_its_locks_with_it(serve, how):
    fpm = serve()
    request = fpm.begin("leave_locked", "l", how)
    pid, fence = until(lambda: fpm.call("apcu_fetch", "holder"))
    # A thread-safe PHP's timer counts real time. Any other counts CPU time, and a wait has none.
    if how == "time limit" and not php("return PHP_ZTS;"):
        os.kill(pid, signal.SIGPROF)
    answer = body(request)

    assert ("Fatal error" in answer) == (how in ("exception", "fatal", "time limit"))
    assert fpm.call("larder_lock", "l") > fence
    assert os.path.exists(f"/proc/{pid}")


@either_cache
def test_a_killed_holder_passes_the_lock_on_in_a_full_cache(serve, settings):
    fpm = serve("apc.shm_size=4M", *settings)
    assert fpm.call("fill", 3000) == 3000
    holder = fpm.begin("leave_locked", "l", "wait")
    pid, fence = until(lambda: fpm.call("apcu_fetch", "holder"))
    waiter = fpm.begin("larder_lock", "l", 30)
    assert fpm.call("fill", 3000) == 3000 and fpm.call("apcu_clear_cache")
    assert fpm.call("larder_lock", "l") is False
    assert fpm.call("larder_unlock", "l", fence) is False

    os.kill(pid, signal.SIGKILL)
    body(holder)
    assert json.loads(body(waiter)) > fence


@either_cache
def test_workers_take_turns_and_share_a_limit(serve, settings):
    fpm = serve("apc.shm_size=4M", *settings)
    assert fpm.call("fill", 3000) == 3000
    counts, fences = zip(*sorted(sum(fpm.call_at_once(WORKERS, "count_locked", 100), [])))
    assert list(counts) == list(range(100 * WORKERS)) and list(fences) == sorted(set(fences))
    assert sum(fpm.call_at_once(WORKERS, "knock_limited", 1000, 1500)) == 1500


@as_root
def test_each_user_has_its_own_locks_limits_and_queues(serve):
    fpm = serve(other=["user=nobody", "group=nogroup"])
    holder = fpm.begin("leave_locked", "l", "wait")
    until(lambda: fpm.call("apcu_fetch", "holder"))
    assert fpm.call("larder_lock", "l", pool="other")
    assert [fpm.call("knock_limited", 5, 2, pool=pool) for pool in ("www", "other")] == [2, 2]
    assert fpm.call("larder_rpush", "nothing", "theirs", pool="other") == 1
    assert fpm.call("larder_rpush", "nothing", "ours") == 1
    body(holder)
    assert fpm.call("larder_blpop", "nothing", 0, pool="other") == ["nothing", "theirs"]


def test_a_verdict():
    first, refused, asked, never = php("""
        $limit = fn (int $cost) => larder_rate_limit('r', limit: 3, period: 600, cost: $cost);
        return [$limit(2), $limit(2), $limit(0), $limit(4)['retry_after'] === INF];
    """)
    assert first == asked == {"allowed": True, "remaining": 1, "retry_after": 0}
    assert refused == {"allowed": False, "remaining": 1, "retry_after": pytest.approx(570, abs=31)}
    assert never
