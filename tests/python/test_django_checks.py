"""`manage.py check`, in a project that names larder nowhere but in CACHES."""

import os
import re
import subprocess
import sys

import pytest
from support import PATIENCE

import larder

NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's file")


@pytest.fixture
def check(tmp_path):
    def run(*arguments, location="pages", **aliases):
        """Return the ids of larder's messages, and the whole output."""
        caches = {
            alias: {"BACKEND": "larder.django.LarderCache", "LOCATION": location, "OPTIONS": given}
            for alias, given in aliases.items()
        }
        (tmp_path / "site_settings.py").write_text(f"SECRET_KEY = 'test'\nCACHES = {caches}")
        command = [sys.executable, "-m", "django", "check", "--settings=site_settings", *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE
        )
        ids = re.findall(r"\(larder\.(\w+)\)", done.stderr)
        assert done.returncode == ("E001" in ids), done.stderr
        return ids, done.stderr

    return run


def test_good_settings_pass_and_create_nothing(check, folder):
    same = {"size": "2M", "mode": 0o660}, {"SIZE": 2 << 20, "mode": "0660"}
    assert check(default=same[0], other=same[1], bare={}) == ([], "")
    assert list(folder.iterdir()) == []


def test_an_invalid_option_is_an_error(check):
    ids, text = check("--tag=caches", default={"size": "2M"}, other={"policy": "newest"})
    assert ids == ["E001"] and "newest" in text


def test_a_size_that_cannot_be_had(check, folder):
    ids, text = check(default={"size": "512G"})
    assert ids == ["W001"] and "524,288 MiB" in text
    ids, text = check(location=f"{folder}/absent/file", default={})
    assert len(ids) == 1 and f"{folder}/absent" in text


def test_a_size_that_must_wait_for_a_restart(check):
    with larder.Cache("pages", size="1M") as cache:
        ids, text = check(default={"size": 2 * cache.info()["size_max"]})
        assert ids == ["W001"] and "larder apply" in text
        assert cache.info()["size"] == 1 << 20


def test_a_disk_tier_that_cannot_be_had(check, disk):
    assert check(default={"disk": str(disk), "disk_size": "8M"}) == ([], "") and not disk.exists()
    ids, text = check(default={"disk": f"{disk}/absent"})
    assert ids == ["W005"] and "Create that folder" in text
    ids, text = check(default={"disk": str(disk), "disk_size": "8T"})
    assert ids == ["W005"] and "8,388,608 MiB" in text

    larder.Cache("pages", size="1M", disk=disk, disk_size="8M").close()
    disk.unlink()
    ids, text = check(default={"disk": str(disk), "disk_size": "8M"})
    assert ids == ["W005"] and "missing" in text and not disk.exists()


def test_aliases_that_disagree(check):
    ids, text = check(default={"size": "2M"}, sessions={"size": "4M"})
    assert ids == ["W003"] and "'sessions': '4M'" in text and "all get '4M'" in text


@as_root
@pytest.mark.parametrize("actual, configured", [(NOBODY, {}), (0, {"owner": NOBODY})])
def test_a_wrong_owner(check, actual, configured):
    larder.Cache("pages", size="1M", owner=actual).close()
    assert check(default=configured)[0] == ["W002"]
    assert check(default={"owner": actual})[0] == []
