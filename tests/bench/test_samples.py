"""The sections on events, hot keys and advice run and report."""

from pathlib import Path

import pytest
from report import Report

pytestmark = pytest.mark.usefixtures("scratch")


def test_every_short_lifetime_is_heard_of():
    report = Report("events")
    assert report.row("larder's lateness, median")[4] == "5 of 5 heard"
    assert 0 <= report.figure("larder's lateness, 99th percentile") <= 1e6
    assert 0 <= report.figure("Redis's, within 100 ms") <= 100


def test_hot_keys_are_compared_with_the_true_ones():
    report = Report("--rounds 1 sampling")
    assert 8 <= report.figure("Of the top ten, found at worst") <= 10
    assert report.row("Cost to gets")[4].endswith("ns with sampling off")


def test_advice_on_a_trace_that_fits_every_size_has_no_error():
    Path("keys").write_text("".join(f"{key}\n" for key in range(1, 101)) * 3)
    assert Report("advice --traces keys").row("keys")[2:5] == ["0.00"] * 3
