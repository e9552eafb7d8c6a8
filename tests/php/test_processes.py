"""Forked processes on one cache: counters, and apcu_entry()'s leases."""

import pytest

from interpreter import TOOL, php

# So long that a test fails if anyone waits for a lease to run out.
PATIENT = "larder.lease_time=1000"


def test_no_increment_or_swap_is_lost():
    assert php("""
        apcu_store('swapped', 0);
        together(4, function () {
            for ($i = 0; $i < 3000; $i++) {
                apcu_inc('counted', 2);
                apcu_dec('counted');
                do $old = apcu_fetch('swapped'); while (!apcu_cas('swapped', $old, $old + 1));
                if (apcu_add("k$i", 1))
                    apcu_inc('won');
            }
        });
        return apcu_fetch(['counted', 'swapped', 'won']);
    """) == {"counted": 12000, "swapped": 12000, "won": 3000}


def test_a_value_that_changes_length_is_read_whole():
    assert php("""
        apcu_store('k', str_repeat(chr(1), 700));
        together(4, function () {
            for ($i = 0; $i < 2000; $i++) {
                apcu_store('k', str_repeat(chr($i % 30 + 1), ($i % 30 + 1) * 700));
                $value = apcu_fetch('k');
                apcu_inc($value === str_repeat($value[0], ord($value[0]) * 700) ? 'whole' : 'torn');
            }
        });
        return apcu_fetch(['whole', 'torn']);
    """) == {"whole": 8000}


def test_one_of_fifty_computes():
    assert php("""
        together(50, fn () => apcu_inc(apcu_entry('k', function () {
            usleep(100000);
            return 'got ' . apcu_inc('computed');
        })));
        return apcu_fetch(['computed', 'got 1']);
    """, PATIENT) == {"computed": 1, "got 1": 50}


def test_a_computation_blocks_one_key_alone():
    assert php("""
        $pid = computing('slow', fn () => 'theirs');
        $meanwhile = [apcu_entry('other', fn () => 1), apcu_fetch('slow'), apcu_store('go', 1)];
        return [$meanwhile, apcu_entry('slow', fn () => 'ours'), reap($pid)];
    """, PATIENT) == [[1, False, True], "theirs", 0]


@pytest.mark.parametrize("write, left", [
    ("apcu_store('k', 'newer')", "newer"),
    ("apcu_delete('k')", False),
    ("apcu_delete(['k'])", False),
    ("apcu_clear_cache()", False),
    ("apcu_delete(new APCUIterator('/^k/'))", False),
    ("apcu_delete(new APCUIterator(['k']))", False),
    (f"exec('{TOOL} del pid:' . getmypid() . ' --match [0-9]*:k')", False),
    ("apcu_delete(new APCUIterator('/^other/'))", "late"),
    ("foreach (new APCUIterator('/^k/') as $item) apcu_delete($item['key'])", False),
    ("apcu_delete(array_keys(iterator_to_array(new APCUIterator(['k'], APC_ITER_KEY))))", False),
    ("apcu_delete(array_column(apcu_cache_info()['cache_list'], 'info'))", False),
    ("iterator_to_array(new APCUIterator('/^other/'))", "late"),
    ("(new APCUIterator())->getTotalCount(); apcu_cache_info(true)", "late"),
])
def test_a_write_wins_over_a_late_result(write, left):
    assert php(f"""
        $pid = computing('k', fn () => 'late');
        {write};
        apcu_store('go', 1);
        return [reap($pid), apcu_fetch('k')];
    """, PATIENT) == [0, left]


def test_a_callback_that_lists_the_keys_keeps_its_own_lease():
    assert php("""
        apcu_store('other', 1);
        apcu_entry('k', fn () => [
            iterator_count(new APCUIterator()), count(apcu_cache_info()['cache_list'])]);
        return apcu_fetch('k');
    """) == [1, 1]


@pytest.mark.parametrize("ending", [
    "posix_kill(getmypid(), SIGKILL)",
    "exit(0)",
    "throw new Exception()",
    "ini_set('memory_limit', '8M'); str_repeat('x', 1 << 30)",
    "set_time_limit(1); while (true)",
])
def test_a_holder_that_fails_is_replaced(ending):
    """The holder lingers where it can, so that its death is not what frees the key."""
    assert php(f"""
        $pid = computing('k', function () {{
            error_reporting(0);
            register_shutdown_function('sleep', 100);
            {ending};
        }});
        apcu_store('go', 1);
        return [apcu_entry('k', fn () => 'ours'), posix_kill($pid, SIGKILL)];
    """, PATIENT) == ["ours", True]


def test_a_fetch_past_the_memory_limit_leaves_the_cache_working():
    """PHP jumps out of the allocator. Shutdown functions run after that."""
    assert php("""
        apcu_store('big', str_repeat('x', 3 << 20));
        together(1, function () {
            error_reporting(0);
            gc_mem_caches();
            ini_set('memory_limit', '4M');
            register_shutdown_function(function () {
                apcu_store('error', substr(error_get_last()['message'], 0, 19));
                exit(0);
            });
            apcu_fetch('big');
        });
        return [apcu_fetch('error'), strlen(apcu_fetch('big'))];
    """) == ["Allowed memory size", 3 << 20]


def test_a_hung_holder_is_replaced_when_its_lease_ends():
    assert php("""
        $pid = computing('k', fn () => 'late');
        $ours = apcu_entry('k', fn () => 'ours');
        apcu_store('go', 1);
        return [$ours, reap($pid), apcu_fetch('k')];
    """, "larder.lease_time=1") == ["ours", 0, "ours"]


def test_a_result_that_outlasts_its_lease_is_stored():
    """The second caller takes over, and is still computing when the first has finished."""
    assert php("""
        $pid = computing('k', fn () => 'slow');
        $ours = apcu_entry('k', fn () => [apcu_store('go', 1), reap($pid), apcu_fetch('k')]);
        return [$ours, apcu_fetch('k')];
    """, "larder.lease_time=1") == [[True, 0, "slow"], "slow"]


@pytest.mark.parametrize("outcome", [
    "throw new Exception()", "str_repeat('x', 1 << 20)", "fn () => 'no closure can be stored'"])
def test_waiters_compute_side_by_side_when_nothing_can_be_stored(outcome):
    """Each waiter's callback ends only once all three are in theirs."""
    assert php(f"""
        $first = computing('k', fn () => {outcome});
        $waiters = array_map(fn () => spawn(function () {{
            apcu_store('ready ' . getmypid(), 1);
            apcu_entry('k', function () {{
                if (apcu_inc('inside') === 3)
                    apcu_store('all inside', 1);
                await('all inside');
            }});
        }}), range(1, 3));
        foreach ($waiters as $pid) {{
            await("ready $pid");
            while (!str_contains(file_get_contents("/proc/$pid/stat"), ') S '))
                usleep(1000);
        }}
        apcu_store('go', 1);
        array_map('reap', [$first, ...$waiters]);
        return apcu_fetch('inside');
    """, PATIENT, "apc.shm_size=2M", "display_errors=0") == 3


def test_keys_may_nest_in_opposite_orders():
    assert php("""
        $nest = fn ($outer, $inner) => spawn(fn () => apcu_entry($outer, fn () => [
            apcu_store("in $outer", 1), await("in $inner"), apcu_entry($inner, fn () => 1)][2]));
        return [array_map('reap', [$nest('a', 'b'), $nest('b', 'a')]), apcu_fetch(['a', 'b'])];
    """, PATIENT) == [[0, 0], {"a": 1, "b": 1}]


def test_fibers_may_finish_in_any_order():
    assert php("""
        foreach (['a', 'b', 'c'] as $key) {
            $fibers[$key] = new Fiber(fn () => apcu_entry($key, fn () => Fiber::suspend()));
            $fibers[$key]->start();
        }
        foreach (['b', 'a', 'c'] as $key) {
            $fibers[$key]->resume($key);
            apcu_entry("after $key", fn () => 1);
        }
        return [apcu_fetch(['a', 'b', 'c']), apcu_cache_info(true)['num_entries']];
    """, PATIENT) == [{"a": "a", "b": "b", "c": "c"}, 6]


def test_a_signal_handler_ends_a_wait():
    assert php("""
        $pid = computing('k', fn () => 1);
        pcntl_async_signals(true);
        pcntl_signal(SIGALRM, fn () => throw new Exception('interrupted'));
        pcntl_alarm(1);
        try {
            return apcu_entry('k', fn () => 'computed');
        } catch (Exception $thrown) {
            return $thrown->getMessage();
        } finally {
            posix_kill($pid, SIGKILL);
        }
    """, PATIENT) == "interrupted"


def test_a_fiber_does_not_wait_for_its_own_process():
    assert php("""
        $fiber = new Fiber(fn () => apcu_entry('k', fn () => Fiber::suspend()));
        $fiber->start();
        $ours = apcu_entry('k', fn () => 'second');
        $fiber->resume('first');
        return [$ours, $fiber->getReturn(), apcu_fetch('k')];
    """, PATIENT) == ["second", "first", "second"]


def test_a_child_forked_in_a_callback_leaves_the_lease_alone():
    assert php("""
        apcu_entry('k', fn () => ['status' => reap(spawn(fn () => 0))]);
        return apcu_fetch('k');
    """, PATIENT) == {"status": 0}
