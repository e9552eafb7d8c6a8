"""Where larder departs from APCu on purpose, as docs/php.md lists."""

import pytest

from interpreter import php, printed


def test_a_full_cache_evicts_and_never_empties():
    stored, fullest, emptiest, hot = php("""
        apcu_store('hot', 1);
        $stored = 0;
        for ($i = 1; $i <= 40000; $i++) {
            $stored += apcu_store("k$i", str_repeat('x', 500));
            apcu_fetch('hot');
            if ($i > 10000 && $i % 500 == 0)
                $counts[] = apcu_cache_info(true)['num_entries'];
        }
        return [$stored, max($counts), min($counts), apcu_fetch('hot')];
    """, "apc.shm_size=4M")
    assert (stored, hot) == (40000, 1)
    assert 4000 < 0.9 * fullest < emptiest and fullest < 8400


def test_a_failed_store_leaves_no_older_value():
    assert php("""
        apcu_store(['k' => 'old', 'other' => 'kept']);
        $huge = str_repeat('x', 2 << 20);
        return [apcu_store('k', $huge), apcu_add('other', $huge), apcu_fetch(['k', 'other'])];
    """, "apc.shm_size=4M") == [False, False, {"other": "kept"}]


def test_a_key_over_the_limit_is_refused():
    text = printed("var_dump(apcu_store(str_repeat('k', 4097), 1));", "larder.name=pages")
    assert "The key has 4097 bytes, and the limit is 4096" in text and "bool(false)" in text
    assert php("""
        $key = str_repeat('k', 4097);
        return [apcu_fetch($key), apcu_delete($key), @apcu_entry($key, fn () => 'computed'),
                apcu_store(substr($key, 1), 1)];
    """, "larder.name=pages") == [False, False, "computed", True]


def test_a_ttl_is_exact():
    assert php("""
        apcu_store('k', 1, 1);
        usleep(1020000);
        return [apcu_fetch('k'), apcu_key_info('k'), apcu_delete('k')];
    """) == [False, None, False]


def test_times_are_dates():
    before, *times, after = php("""
        $before = time();
        apcu_store('k', 1);
        $key = apcu_key_info('k');
        return [$before, $key['creation_time'], $key['mtime'], $key['access_time'],
                (new APCUIterator())->current()['creation_time'], time()];
    """)
    # The kernel's quick clock may be a tick behind PHP's.
    assert before - 1 <= min(times) == max(times) <= after


@pytest.mark.parametrize("ttl", ["1 << 31", "(1 << 32) + 1", "PHP_INT_MAX"])
def test_a_long_ttl_does_not_wrap(ttl):
    assert php(f"apcu_store('k', 1, {ttl}); return apcu_key_info('k')['ttl'];") >= 1 << 31


def test_numeric_keys_in_a_result_can_be_looked_up():
    assert php("""
        apcu_store('12', 'v');
        return [apcu_fetch(['12'])['12'], apcu_exists(['12'])[12]];
    """) == ["v", True]


@pytest.mark.parametrize("arguments", ["'/(/'", "null, 1 << 32", "null, 1, -1", "null, 1, 0, 3"])
def test_a_bad_iterator_argument_throws(arguments):
    assert "throws ValueError" in printed(f"show('new', fn () => new APCUIterator({arguments}));")


def test_iterating_counts_no_hits():
    assert php("""
        apcu_store('k', 1);
        return [count(rows(new APCUIterator())), apcu_cache_info(true)['num_hits']];
    """) == [1, 0]


@pytest.mark.parametrize("wanted, kept", [("APC_ITER_VALUE", True), ("APC_ITER_KEY", False)])
def test_an_iterator_uses_the_items_whose_values_it_gives(wanted, kept):
    assert php(f"""
        apcu_store('about', 'requests served', 3600);
        for ($i = 0; $i < 3000; $i++) {{
            apcu_store("page:$i", str_repeat('x', 4000), 3600);
            if ($i % 50 == 0)
                rows(new APCUIterator('/^about/', {wanted}));
        }}
        return apcu_exists('about');
    """, "apc.shm_size=2M", "larder.policy=clock") == kept
