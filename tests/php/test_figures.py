"""What monitors read from apcu_cache_info()."""

import pytest

from interpreter import php, tool

NAMED = "larder.name=pages"
either_cache = pytest.mark.parametrize("settings", [[], [NAMED]], ids=["anonymous", "named"])


@either_cache
@pytest.mark.parametrize("policy", ["adaptive", "noeviction"])
def test_expunges_counts_evicted_and_refused_items(settings, policy):
    roomy, full, cleared = php("""
        fill(10);
        $roomy = apcu_cache_info(true);
        fill(2000);
        $full = apcu_cache_info(true);
        apcu_clear_cache();
        return [$roomy, $full, apcu_cache_info(true)];
    """, *settings, "apc.shm_size=2M", f"larder.policy={policy}")
    assert roomy["expunges"] == cleared["expunges"] == 0
    assert full["expunges"] == 2000 - full["num_entries"] > 1000


@either_cache
def test_a_clear_restarts_the_clock_for_every_process(settings):
    before, after = php("""
        apcu_store('k', 1);
        apcu_fetch('k');
        $before = apcu_cache_info(true);
        usleep(1020000);
        together(1, 'apcu_clear_cache');
        return [$before, apcu_cache_info(true)];
    """, *settings)
    assert (before["num_hits"], after["num_hits"]) == (1, 0)
    assert after["start_time"] > before["start_time"]


def test_a_rebuild_keeps_the_counts_since_the_clear():
    php("fill(9); apcu_clear_cache(); fill(2);", NAMED)
    info = php("fill(1); return apcu_cache_info(true);", NAMED, "larder.events_size=64K")
    assert (info["num_inserts"], tool("config", "pages")["events"]) == (3, 65536)


def test_a_clear_leaves_the_counters_that_prometheus_reads():
    php("apcu_store('k', 1); apcu_fetch('k'); apcu_clear_cache();", NAMED)
    assert php("return apcu_cache_info(true)['num_hits'];", NAMED) == 0
    assert tool("stat", "pages")["hits"] == 1


@either_cache
def test_the_limited_figures_are_those_of_the_list(settings):
    limited, listed = php("""
        fill(3000, 100);
        apcu_store('long', str_repeat('x', 300000));
        apcu_delete('filler:7');
        $pid = computing('leased', fn () => 1);
        $both = [apcu_cache_info(true), ['cache_list' => 0] + apcu_cache_info()];
        apcu_store('go', 1);
        reap($pid);
        return $both;
    """, *settings)
    assert limited["num_entries"] == listed["num_entries"] == 3001
    assert limited["mem_size"] == pytest.approx(listed["mem_size"], rel=0.01)
