"""A resized cache is measured if its sizes are in reach. If not, the refusal is shown."""

import json
import re

import pytest
from programs import run
from report import Report, figure

pytestmark = pytest.mark.usefixtures("scratch")

MIB = 1 << 20
HISTORIES = {"Grown": (1, 256), "Shrunk": (32, 1), "Grown and shrunk": (1, 16, 1)}  # In MiB.
SPEEDS = "gets", "misses", "evicting sets"


def first_out_of_reach(sizes):
    """Return the first size that larder_info() rules out, or None."""
    run("larder", "create", "probe", "--replace", "--size", f"{sizes[0]}M")
    for step, size in enumerate(sizes[1:], start=1):
        info = json.loads(run("larder", "config", "probe", "--json"))
        if not info["maxmemory-min"] <= size * MIB <= info["maxmemory-max"]:
            return size
        if step < len(sizes) - 1:  # The last size may be more than /dev/shm can hold.
            run("larder", "config", "probe", "maxmemory", f"{size}M")
    return None


def test_there_are_figures_for_the_sizes_in_reach_and_refusals_for_the_rest():
    report = Report("--key-size 250 resized")
    assert "Beware" not in report.text
    for history, sizes in HISTORIES.items():
        rows = [report.row(f"{history}, {measure}") for measure in (*SPEEDS, "items held")]
        refused = first_out_of_reach(sizes)
        if refused:
            for row in rows:
                assert (row[1], row[3]) == ("refused", "MISSED")
                assert f" {refused} MiB" in row[4]
            continue
        *speeds, items = rows
        for row in speeds:
            assert figure(row[1]) > 0
            assert re.match(r"[\d.]+ ns against [\d.]+ ns", row[4])
        resized, created = map(int, items[4].split(" against "))
        assert figure(items[1]) == pytest.approx(resized / created, abs=0.01)
        assert 0.25 <= created * (250 + 100) / (sizes[-1] * MIB) <= 1

    verdicts = [row[3] for row in report.rows if len(row) > 3]
    assert f"Targets: {verdicts.count('met')} met, {verdicts.count('MISSED')} missed" in report.text
