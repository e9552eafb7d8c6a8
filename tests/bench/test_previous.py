"""The section against release 0.1.0 runs, or says why it cannot."""

import re
import subprocess
from pathlib import Path

import pytest
from report import Report

pytestmark = pytest.mark.usefixtures("scratch")

ROOT = Path(__file__).parents[2]
CONTESTS = ("Gets", "Misses", "Misses in a full cache", "Overwriting sets", "Evicting sets",
            "incr, alone", "incr, two processes", "HGET", "HGET, 10 members", "HSET", "ZADD",
            "Appending to 1 MiB")


def git_has_the_old_release():
    commit = re.findall(r"OLD_COMMIT := (\w+)", (ROOT / "Makefile").read_text())[0]
    return subprocess.run(["git", "-C", ROOT, "cat-file", "-e", commit], check=False,
                          capture_output=True).returncode == 0


def test_each_contest_is_judged_if_git_has_the_old_release_and_skipped_if_not():
    report = Report("--key-size 250 --rounds 1 previous")
    assert "Beware" not in report.text
    for contest in CONTESTS:
        if git_has_the_old_release():
            assert report.row(f"{contest} / 0.1.0")[3] in ("met", "MISSED")
        else:
            assert report.row(contest)[1:4] == ["skipped", "", ""]
            assert "no git history" in report.row(contest)[4]
