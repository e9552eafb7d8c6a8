"""What a comparison with lua_shared_dict cannot show: a full cache, limits, and differences."""

import pytest
from server import M, LuaError, tool

FILL_SAFELY = """
    local count, ok, err, forcible = 0, true
    while ok do
        count = count + 1
        ok, err, forcible = dict:safe_add("key" .. count, ("v"):rep(100))
    end
"""


def test_the_safe_methods_evict_nothing(nginx):
    count, *refusal = nginx.run(FILL_SAFELY + "return count - 1, ok, err, forcible")
    assert refusal == [False, "no memory", False]
    assert nginx.run('return dict:safe_set("big", ("v"):rep(500000))') == refusal
    assert nginx.run('return dict:safe_set("key1", ("w"):rep(100))') == [True, None, False]
    assert nginx.run("return #dict:get_keys(0)") == [count]
    assert count > 0.7 * 4 * M / 110 and tool("stat", "pages")["evictions"] == 0
    assert nginx.run('return dict:set("big", ("v"):rep(500000))') == [True, None, True]


@pytest.mark.parametrize("call", ["set(key, 1)", "add(key, 1)", "incr(key, 1, 0)"])
def test_forcible_comes_with_the_first_eviction(nginx, call):
    [count] = nginx.run(f"""
        for count = 1, 1e6 do
            local key = ("k"):rep(100) .. count
            if select(3, assert(dict:{call})) then return count end
            assert(count % 5000 > 0 or #dict:get_keys(0) == count)
        end
    """)
    stat = tool("stat", "pages")
    assert 0 < stat["evictions"] == count - stat["items"] < 1000


def test_a_full_dictionary_takes_values_of_any_size(nginx):
    """This is where a lua_shared_dict answers "no memory"."""
    assert nginx.run("""
        for _, length in ipairs({10, 900000, 300, 20000, 1, 1000000}) do
            for i = 1, 6e6 / (length + 100) do
                local value = ("v"):rep(length)
                assert(dict:set(length .. ":" .. i, value))
                assert(dict:get(length .. ":" .. i) == value)
            end
        end
        return true
    """) == [True]


@pytest.mark.parametrize("method, before, answer, after", [
    ("set", "'old'", "no memory", None),
    ("replace", "'old'", "no memory", None),
    ("replace", "nil", "not found", None),
    ("add", "'old'", "exists", "old"),
    ("add", "nil", "no memory", None),
])
def test_a_value_that_is_too_big_leaves_no_outdated_one(nginx, method, before, answer, after):
    nginx.run(f"dict:set('k', {before})")
    assert nginx.run(f"return dict:{method}('k', ('v'):rep({2 * M}))") == [False, answer, False]
    assert nginx.run("return dict:get('k')") == [after]


def test_a_full_cache_that_may_not_evict_refuses_in_nginxs_words(unstarted):
    nginx = unstarted.edit('size = "1M", policy = "noeviction"').start()
    nginx.run(FILL_SAFELY + "while dict:set(count, 1) do count = count + 1 end")
    assert nginx.run("return dict:incr(('n'):rep(500), 1, 0)") == [None, "no memory"]
    assert nginx.run("return dict:rpush('list', ('v'):rep(9000))") == [None, "no memory"]
    assert nginx.run("return dict:delete('key1')") == [True, None, False]


def test_keys_longer_than_the_librarys_stay_apart(nginx):
    assert nginx.run("""
        local long = ("k"):rep(65534)
        dict:set(long .. "a", "first")
        dict:incr(long .. "b", 2, 0)
        local found = 0
        for _, key in ipairs(dict:get_keys()) do found = found + (dict:get(key) and 1 or 0) end
        return dict:get(long .. "a"), dict:get(long .. "b"), dict:get(long), found
    """) == ["first", 2, None, 2]


@pytest.mark.parametrize("flags", [2**31, 2**32 - 1, -1])
def test_flags_have_32_bits_and_outlast_a_change(nginx, flags):
    assert nginx.run(f"""
        dict:set("n", 1, 0, {flags})
        for _, delta in ipairs({{1, 1, 1, 0.5}}) do dict:incr("n", delta) end
        dict:expire("n", 100)
        return dict:get("n")
    """) == [4.5, flags]


def test_an_expired_value_is_for_get_stale_alone(nginx):
    assert nginx.run("""
        local long = ("v"):rep(200000)
        dict:set("k", long, 0.0001, 7)
        ngx.update_time()
        ngx.sleep(0.003)
        assert(dict:get("k") == nil and select(2, dict:ttl("k")) == "not found")
        assert(#dict:get_keys() == 0)
        local value, flags, stale = dict:get_stale("k")
        return value == long, flags, stale, dict:expire("k", 100)
    """) == [True, 7, True, None, "not found"]


def test_the_scans_stop_at_their_counts(nginx):
    assert nginx.run("""
        for i = 1, 1500 do dict:set(i, i) end
        for i = 1, 10 do dict:set("brief" .. i, i, 0.001) end
        ngx.update_time()
        ngx.sleep(0.003)
        return #dict:get_keys(), #dict:get_keys(3), #dict:get_keys(0),
            dict:flush_expired(4), dict:flush_expired(), dict:flush_expired()
    """) == [1024, 3, 1500, 4, 6, 0]
    with pytest.raises(LuaError, match="number expected, got string"):
        nginx.run("dict:get_keys('all')")


def test_flush_expired_takes_a_large_dictionary_in_steps(nginx):
    counts = nginx.run("""
        for i = 1, 25000 do dict:set(i, 1, 0.001) end
        ngx.update_time() ngx.sleep(0.01)
        return dict:flush_expired(), dict:flush_expired(), dict:flush_expired(), #dict:get_keys()
    """)
    assert counts[:2] == [10000, 10000] and 0 < counts[2] <= 5000 and counts[3] == 0


def test_free_space_follows_the_items(nginx):
    capacity, empty, filled, flushed = nginx.run("""
        local empty = dict:free_space()
        for i = 1, 1000 do dict:set(i, ("v"):rep(1000)) end
        local filled = dict:free_space()
        dict:flush_all()
        return dict:capacity(), empty, filled, dict:free_space()
    """)
    assert capacity == 4 * M and 0.9 * capacity < empty < capacity
    assert empty - filled == pytest.approx(1e6, rel=0.1)
    assert flushed == pytest.approx(empty, rel=0.03)


def test_workers_lose_no_increment_and_no_element(nginx):
    popped = nginx.run_in_each_worker("""
        dict:incr("ready", 1, 0)
        repeat until dict:get("ready") == 2
        local popped = 0
        for i = 1, 20000 do
            dict:incr("whole", 1, 0)
            dict:incr("mixed", i % 2 == 0 and 0.25 or 1, 0)
            dict:incr("new" .. i % 1000, 1, 0)
            dict:rpush("list", i)
            popped = popped + dict:lpop("list")
        end
        return popped
    """)
    assert sum(total for [total] in popped) == 20000 * 20001
    assert nginx.run("""
        for i = 0, 999 do assert(dict:get("new" .. i) == 40) end
        return dict:get("whole"), dict:get("mixed")
    """) == [40000, 25000]


def test_a_method_called_with_a_dot_is_refused(nginx):
    with pytest.raises(LuaError, match='bad "zone" argument'):
        nginx.run("dict.get('k')")
