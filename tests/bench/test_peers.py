"""Each peer is timed on each operation that it has. No test here judges a speed."""

import os
import re

import pytest
from report import Report

pytestmark = pytest.mark.usefixtures("scratch")

PIPELINED = "Redis, pipelined by 32"
SERVERS = "Redis", PIPELINED, "memcached"
HAS_BOOST = bool(os.environ.get("BOOST_VERSION"))  # make sets it if it found the headers.


def rows_of(report, peer):
    return [row for row in report.rows if row[0] == f"larder / {peer}"]


def is_timed(row):
    return bool(re.match(r"[\d.]+ ns against [\d.]+ ns", row[4]))


def check_boost(row):
    if HAS_BOOST:
        assert is_timed(row), row
    else:
        assert row[1:4] == ["skipped", "", ""]
        assert "Boost 1.84 or later" in row[4]


@pytest.mark.parametrize("section", ["gets", "misses", "sets"])
def test_every_peer_answers_as_expected_and_boost_is_timed_only_if_built(section):
    report = Report(section)
    assert "Beware" not in report.text
    for peer in "baseline", *SERVERS:
        assert is_timed(report.row(f"larder / {peer}"))
    for peer in "Boost", "Boost, between threads":
        check_boost(report.row(f"larder / {peer}"))


def test_only_a_shared_counter_is_also_timed_between_processes():
    report = Report("incr")
    assert [is_timed(row) for row in rows_of(report, "baseline")] == [True]
    for peer in SERVERS:
        assert [is_timed(row) for row in rows_of(report, peer)] == [True, True]
    alone, together = rows_of(report, "Boost")
    check_boost(alone)
    check_boost(together)


def test_evicting_sets_are_also_pipelined():
    report = Report("--key-size 250 evicting")
    assert "Beware" not in report.text
    assert is_timed(report.row(f"larder / {PIPELINED}"))


def test_a_pipeline_notices_its_misses():
    report = Report("--keys 200 --value-size 100K --zipf 0 --rounds 1 gets")
    assert f"\nBeware: {PIPELINED} missed" in report.text


@pytest.mark.parametrize("sizes", ["--key-size 25", "--value-size 105"])
def test_boost_is_left_out_when_an_item_would_not_fit_its_elements(sizes):
    row = Report(f"{sizes} misses").row("larder / Boost")
    assert row[1] == "skipped"
    assert ("keys of up to 24 bytes" if HAS_BOOST else "Boost 1.84 or later") in row[4]
