"""The disk tier, in a server whose workers have left root behind."""

import tempfile
from pathlib import Path

import pytest

from fpm import VERSION
from interpreter import output, php, tool

M = 1 << 20
NAMED = "larder.name=pages"
PAGES = 1500  # Of 4,000 bytes, which is three times the memory.


@pytest.fixture
def disk():
    """A path for the file. /tmp may be in memory, where there can be none."""
    with tempfile.TemporaryDirectory(prefix="larder-php-", dir="/var/tmp") as path:
        Path(path).chmod(0o1777)
        yield Path(path) / "tier"


def tiered(disk, size="32M"):
    return "apc.shm_size=2M", f"larder.disk={disk}", f"larder.disk_size={size}"


def test_the_default_cache_has_a_disk_through_a_reload(serve, disk):
    fpm = serve(*tiered(disk))
    for _ in range(2):
        assert fpm.call("kept_pages", PAGES) == 0
        assert fpm.call("store_pages", PAGES) == fpm.call("kept_pages", PAGES) == PAGES
        seen = tool("stat", f"pid:{fpm.master.pid}")
        assert seen["disk_hits"] > PAGES / 2 and seen["disk_errors"] == 0
        fpm.reload()


def test_a_script_and_a_second_master_leave_the_file_to_the_server(serve, disk, folder):
    assert php("return apcu_store('k', 1);", *tiered(disk)) and not disk.exists()
    fpm = serve(*tiered(disk))
    fpm.call("store_pages", PAGES)
    tested = output("env", "PHP_INI_SCAN_DIR=", f"/usr/sbin/php-fpm{VERSION}", "-t", "-R",
                    "-y", folder / "fpm.conf", "-c", folder / "php.ini", "-d", "log_errors=1")
    assert "larder.disk is ignored" in tested and "successful" in tested
    assert fpm.call("kept_pages", PAGES) == PAGES


@pytest.mark.parametrize("off", ["larder.disk=off", 'larder.disk="Off"', "larder.disk_size=off"])
def test_a_named_cache_keeps_its_disk_until_that_is_turned_off(serve, disk, off):
    fpm = serve(NAMED, *tiered(disk))
    assert fpm.call("store_pages", PAGES) == PAGES
    for settings, size in (tiered(disk, "64mb"), 64 * M), (["larder.disk_size=8M"], 64 * M):
        fpm.edit(NAMED, *settings)
        fpm.reload()
        assert fpm.call("apcu_store", "k", 1) and fpm.call("kept_pages", PAGES) == PAGES
        assert disk.stat().st_size == size

    fpm.edit(NAMED, *tiered(disk), off)
    fpm.reload()
    assert fpm.call("apcu_store", "k", 1) and not disk.exists()
    assert 0 < fpm.call("kept_pages", PAGES) < PAGES / 2
