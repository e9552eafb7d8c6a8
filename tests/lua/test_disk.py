"""The disk tier, in workers that have left root behind."""

import tempfile
from pathlib import Path

import pytest
from server import M

PAGES = 1500  # Of 4,000 bytes, which is three times the memory.
EACH_PAGE = """
    local count = 0
    for n = 1, %d do
        local key, page = "page:" .. n, ("%%07d "):format(n):rep(500)
        count = count + (%%s and 1 or 0)
    end
    return count
""" % PAGES
STORE = EACH_PAGE.replace("%s", "dict:set(key, page, 3600, n)")
KEPT = EACH_PAGE.replace("%s", "dict:get(key) == page and select(2, dict:get(key)) == n")


@pytest.fixture
def disk():
    with tempfile.TemporaryDirectory(prefix="larder-lua-", dir="/var/tmp") as path:
        Path(path).chmod(0o755)
        yield Path(path) / "tier"


@pytest.mark.parametrize("off", ["disk = false", 'disk = "Off"', "disk_size = false"])
def test_values_stay_on_the_disk_through_reloads_until_it_is_turned_off(unstarted, disk, off):
    nginx = unstarted.edit(f'size = "2M", disk = "{disk}", disk_size = "32M"').start()
    assert nginx.run(STORE) == [PAGES]
    nginx.edit(f'size = "2M", disk = "{disk}", disk_size = "64mb"').reload()
    assert nginx.run_in_each_worker(KEPT) == [[PAGES]] * 2
    assert disk.stat().st_size == 64 * M

    nginx.stop()
    nginx.edit(f'size = "2M", {off}').start()
    assert 0 < nginx.run(KEPT)[0] < PAGES / 2 and not disk.exists()
