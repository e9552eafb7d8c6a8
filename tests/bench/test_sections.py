"""Each section runs and reports. No test here judges a speed."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
from programs import run, wait_until
from report import Report, figure, refusal

pytestmark = pytest.mark.usefixtures("scratch")


def test_the_timed_sections_report_ratios_nanoseconds_and_a_chart(scratch):
    report = Report("--chart chart.svg --times times.md gets mixed evicting batch hot big attach "
                    "scaling losses")
    assert re.search(r"^\| Redis \|( [\d.]+ [nµ]s \|){3}$", Path("times.md").read_text(), re.M)
    assert "Beware" not in report.text
    for peer in "baseline", "rculfhash", "LMDB", "Redis", "memcached":
        assert re.match(r"[\d.]+ ns against [\d.]+ ns", report.row(f"larder / {peer}")[4])
        assert f">{peer}</text>" in Path("chart.svg").read_text()
    for measure in ("16 processes / 2 processes", "larder / memcpy",
                    "batches of 32 / single gets", "2 processes / 1 process", "Open and first get",
                    "Slowdown of gets / baseline's", "Slowdown of evicting sets / baseline's"):
        assert report.row(measure)[3] in ("met", "MISSED")
    assert 0.001 <= report.figure("LMDB / larder") <= 1e9

    judged = [row[1:4] for row in report.rows if row[3:4] in (["met"], ["MISSED"])]
    met = sum(verdict == "met" for *_, verdict in judged)
    assert f"\nTargets: {met} met, {len(judged) - met} missed" in report.text
    # Each verdict follows from its figure and target, unless they print alike.
    for result, target, verdict in judged:
        if figure(result) != figure(target):
            assert ((figure(result) > figure(target)) == ("more" in target)) == (verdict == "met")
    assert not list(scratch.iterdir())


def test_waits_locks_and_long_strings_are_judged():
    report = Report("waits locks ranges")
    for measure in ("A lease, median wake", "A lock, median wake", "A pop, median wake",
                    "An event, median wake", "A lock, idle, of a core",
                    "A lock and release / Redis", "A rate limit / Redis", "64 bytes / a whole get"):
        assert report.row(measure)[3] in ("met", "MISSED")


def test_the_server_is_judged_beside_redis():
    report = Report("serve")
    for measure in ("GET / Redis", "SET, pipelined by 32 / Redis",
                    "Others' p99 while one reads it", "Others' p99 while one waits",
                    "Others' p99 while one stops reading"):
        assert report.row(measure)[3] in ("met", "MISSED")


def test_both_dictionaries_are_timed_in_nginx():
    report = Report("nginx")
    assert "Beware" not in report.text
    for measure in "get, one worker", "get, two workers", "incr, one worker", "incr, two workers":
        assert report.row(measure)[3] in ("met", "MISSED")


def test_misses_which_are_quicker_than_hits_are_pointed_out():
    assert "\nBeware: larder missed" in Report("--keys 200 --value-size 100K --zipf 0 gets").text


def test_the_fills_report_shares_of_the_size():
    report = Report("--key-size 250 noeviction")
    assert 1 <= report.figure("larder") <= 100
    assert 1 <= report.figure("Redis") <= 100

    report = Report("--key-size 250 density")
    assert (report.row("Refused")[1], report.row("Refused")[3]) == ("0 sets", "met")
    for values in "100 B with a TTL", "33 B", "101 B":
        assert 50 <= report.figure(values) <= 100
    assert 90 <= report.figure("Most memory, of the size asked") <= 100


def test_every_rival_holds_some_of_the_working_set_and_no_more_than_its_memory():
    report = Report("--key-size 250 rivals")
    for rival in "larder", "Redis", "memcached", "APCu", "lua_shared_dict", "Cache::FastMmap":
        assert 0.1 <= report.figure(rival) <= 100
    assert report.row("Cache::FastMmap")[6] == "0.0 %"  # 1 MiB is more than its page.


def test_a_signal_to_a_server_stops_its_clients_and_one_to_a_larder_worker_stops_no_one():
    report = Report("--trials 1 --seconds 0.25 signals")
    assert report.row("larder")[2:4] == ["0 of 1", "0 of 1"]
    assert len(re.findall(r"the server +\| 1 of 1 +\| 1 of 1", report.text)) == 2


def test_an_interrupted_run_leaves_no_server_and_no_file(scratch):
    def all_servers_listen():
        assert bench.poll() is None
        return sum(path.is_socket() for path in scratch.rglob("*")) >= 3

    with subprocess.Popen("larder-bench --size 8M --keys 500 --seconds 60 gets".split(),
                          stdout=subprocess.DEVNULL) as bench:
        try:
            wait_until(all_servers_listen)
            run("pgrep", "--full", scratch)
        finally:
            bench.terminate()
    assert bench.returncode in (0, -signal.SIGTERM, 128 + signal.SIGTERM)
    run("pgrep", "--full", scratch, status=1)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("arguments, remedy", [
    ("getz", "no section 'getz'; --help"),
    ("--processes 1.5", "--processes takes a number such as 2"),
    ("--key-size 4", "--key-size must be from 8 to 250"),
    ("--policy fifo", "no policy 'fifo'"),
])
def test_bad_arguments_are_refused_with_the_remedy(arguments, remedy):
    assert remedy in refusal(arguments)


def test_the_collections_are_timed_and_weighed_beside_redis():
    report = Report("--keys 2000 collections bigkey")
    for command in "HGET", "SISMEMBER", "ZSCORE", "HSET", "SADD and SREM", "ZADD", "LPUSH and RPOP":
        assert 0.001 <= report.figure(f"{command}, 2 at once / Redis") <= 1e9
        assert 0.001 <= report.figure(f"{command}, rate with few / many") <= 1e9
    assert 0.1 <= report.figure("Sorted set, bytes / Redis's") <= 10
    assert 90 <= report.figure("Capacity afterwards") <= 110
    assert 0.001 <= report.figure("Others' 99.9th percentile, expiring it") <= 1e9
