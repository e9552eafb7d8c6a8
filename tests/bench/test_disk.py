"""The sections on the disk tier."""

import tempfile
from pathlib import Path

import pytest
from report import Report, refusal

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.fixture
def disk(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)


def test_the_tier_is_judged_and_leaves_no_file(disk):
    report = Report("disk")
    assert "Beware" not in report.text and not list(disk.iterdir())
    for measure in "A get from the disk / a direct read", "Hits in memory / with no disk":
        assert report.row(measure)[3] in ("met", "MISSED")
    assert report.figure("Of a burst, larder keeps") == 100
    assert 0.1 <= report.figure("Of a burst, extstore keeps") <= 100
    assert 40 <= report.figure("Memory for each value on the disk") <= 96


def test_a_loop_that_fits_only_with_the_disk_misses_each_key_once(disk):
    Path("keys").write_text("".join(f"{key}\n" for key in [*range(1000)] * 4))
    report = Report("spilled --traces keys")
    assert report.figure("keys", 3) > 0.75
    assert report.row("keys")[4:7] == ["0.2500", "0.2500", "1.000"]


def test_a_folder_in_memory_is_refused(monkeypatch, scratch):
    monkeypatch.setenv("TMPDIR", str(scratch))
    assert "is in memory" in refusal("disk")
