"""The sections that time single sets run, and report a control. No test here judges a speed."""

import re

import pytest
from report import Report

pytestmark = pytest.mark.usefixtures("scratch")

STATES = "all cold", "all warm", "warm large values", "hashes deleted", "after a clear"


def test_each_tail_is_no_less_than_its_median():
    report = Report("--key-size 250 latency")
    for case in "", ", with TTLs", ", with warm items":
        row = report.row(f"99.9th percentile{case}")
        median = re.fullmatch(r"median (\d+) ns, .*; control \d+ ns", row[4])
        assert median, row
        assert 0 < int(median[1]) <= 1000 * report.figure(row[0]) + 1


def test_the_slowest_set_is_found_in_each_state_and_at_each_size():
    report = Report("--key-size 250 stalls giant")
    names = [f"{size} MiB, {state}" for size in (8, 12) for state in STATES]
    for name in *names, "16 MiB, all warm", "16 MiB, warm large values":
        assert report.figure(name) > 0
        assert re.match(r"control [\d.]+ ms; [1-9]\d+ sets", report.row(name)[4])
    assert report.row("8 MiB, warm large values")[4].endswith(" of 3 large values kept")
