"""Locks and rate limits, between requests and between workers."""

import pytest
from programs import wait_until
from server import LuaError

# The module stays loaded, so the lock outlasts the request.
HOLD = "package.loaded.held = assert(dict:lock('report', {exptime = 0}))"
AWAIT = """
    dict:set("waiting", true)
    return assert(dict:lock("report", {timeout = math.huge})):unlock()
"""


def test_a_lock_excludes_requests_and_workers_and_its_fence_rises(nginx):
    nginx.run("dict:set('count', 0) dict:set('fence', '')")
    nginx.run_in_each_worker("""
        local function count()
            for _ = 1, 20 do
                local lock = assert(dict:lock("count", {timeout = math.huge, exptime = 0}))
                local before, fence = dict:get("count"), ("%d"):format(lock.fence)
                assert(fence > dict:get("fence"))
                ngx.sleep(0.001)
                dict:set("count", before + 1)
                dict:set("fence", fence)
                assert(lock:unlock())
            end
        end
        for _, thread in ipairs({ngx.thread.spawn(count), ngx.thread.spawn(count)}) do
            assert(ngx.thread.wait(thread))
        end
    """)
    assert nginx.run("return dict:get('count')") == [80]


def test_a_worker_serves_other_requests_while_one_waits(nginx):
    worker = min(nginx.workers())
    holder, waiter = nginx.connect_to(worker), nginx.connect_to(worker)
    holder.run(HOLD)
    waiter.begin(AWAIT)
    wait_until(lambda: holder.run("return dict:get('waiting')") == [True])
    assert holder.run("dict:flush_all() return package.loaded.held:unlock()") == [True]
    assert waiter.finish() == [True]


def test_a_killed_workers_lock_passes_on(nginx):
    victim, survivor = nginx.workers()
    nginx.connect_to(victim).run(HOLD)
    waiter = nginx.connect_to(survivor)
    assert waiter.run("return dict:lock('report', {timeout = 0.02})") == [None, "timeout"]
    waiter.begin(AWAIT)
    nginx.kill(victim)
    assert waiter.finish() == [True]


def test_a_lock_outlasts_its_object(nginx):
    assert nginx.run("""
        assert(dict:lock("once", {exptime = "600"}))
        collectgarbage() collectgarbage()
        return dict:lock("once", {timeout = 0})
    """) == [None, "timeout"]


def test_with_lock_releases_the_lock_however_the_work_ends(nginx):
    with pytest.raises(LuaError, match="failed"):
        nginx.run("dict:with_lock('report', {exptime = 0}, function() error('failed') end)")
    assert nginx.run("""
        return dict:with_lock("report", {timeout = 0}, function(_, more)
            ngx.sleep(0.001)
            return more, dict:with_lock("report", {timeout = 0}, error)
        end, 7)
    """) == [7, None, "timeout"]


def test_a_lock_that_ran_out_leaves_its_successor_alone(nginx):
    assert nginx.run("""
        local first = dict:lock("report", {exptime = 100})
        assert(first:expire(0.001))
        local second = assert(dict:lock("report", {timeout = 100}))
        local _, unlocking = first:unlock()
        local _, extending = first:expire(1)
        return unlocking, extending, select(2, dict:lock("report", {timeout = 0})), second:unlock()
    """) == ["unlocked", "unlocked", "timeout", True]


def test_a_phase_that_cannot_yield_gets_an_error_for_a_wait(unstarted):
    nginx = unstarted.edit(init="""
        local dict = larder.shared("pages")
        local lock = assert(dict:lock("report"))
        dict:set("error", select(2, dict:lock("report")))
        lock:unlock()
    """).start()
    assert "give a timeout of 0" in nginx.run("return dict:get('error')")[0]


def test_workers_share_a_limit_exactly(nginx):
    counts = nginx.run_in_each_worker("""
        local count = 0
        for _ = 1, 5000 do count = count + (dict:rate_limit("api", 3000, 3600) and 1 or 0) end
        return count
    """)
    assert sum(count for [count] in counts) == 3000


def test_a_verdict_tells_what_is_left_and_when_to_retry(nginx):
    assert nginx.run("return dict:rate_limit('api', 10, 3600, 7)") == [True, 3, 0]
    allowed, remaining, retry_after = nginx.run("return dict:rate_limit('api', 10, 3600, 4, 60)")
    assert (allowed, remaining) == (False, 3) and 3000 < retry_after <= 3600
    assert nginx.run(
        "return select(3, dict:rate_limit('api', 10, 3600, 11, math.huge)) == math.huge") == [True]
    assert nginx.run("dict:set('k', 1) return dict:rate_limit('k', 1, 1)") == [
        None, "value not a rate limit"]


def test_a_request_may_wait_for_its_turn(nginx):
    assert nginx.run("""
        local ticks = 0
        local ticker = ngx.thread.spawn(function()
            while true do ngx.sleep(0.001) ticks = ticks + 1 end
        end)
        for _ = 1, 3 do assert(dict:rate_limit("api", 1, 0.1, 1, 100)) end
        ngx.thread.kill(ticker)
        return ticks > 0
    """) == [True]


@pytest.mark.parametrize("call, message", [
    ("lock('l', 5)", "give a table"),
    ("lock('l', {ttl = 5})", "use timeout or exptime"),
    ("lock('l', {timeout = -1})", '"timeout" argument: give 0 or more seconds'),
    ("lock('l'):expire()", '"exptime" argument'),
    ("rate_limit('r', 1.5, 1)", '"limit" argument: give a whole number'),
    ("rate_limit('r', 1, 0)", '"period" argument'),
    ("rate_limit('r', 1, 1, -1)", '"cost" argument'),
    ("rate_limit('r', 1, 1, 1, 0 / 0)", '"timeout" argument'),
])
def test_a_bad_argument_raises(nginx, call, message):
    with pytest.raises(LuaError, match=message):
        nginx.run(f"dict:{call}")
