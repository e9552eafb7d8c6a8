"""The disk tier, as an operator sets it up, watches it and takes it away."""
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (NOBODY, as_nobody, eventually, larder, larder_json, needs_root, refusal, run,
                     stats)

M = 1 << 20
KEYS = 2000  # Of 4,000 bytes, which is four times the memory.


def create(*words):
    larder("create", "pages", "--size", "2M", "--disk", "tier", "--disk-size", "64M", *words)


@pytest.fixture
def spilled(start):
    """A worker that has filled a cache to well past its memory."""
    create()
    worker = start()
    worker.fill("k", KEYS, size=4000)
    return worker


@pytest.fixture
def maintainer():
    running = []

    def start(*words):
        running.append(subprocess.Popen(["larder", "maintain", *words], stderr=subprocess.PIPE))
        return running[-1]

    yield start
    for process in running:
        process.kill()
        process.communicate()


def test_create_sets_the_space_aside_and_rm_gives_it_back():
    create("--mode", "0640")
    file = os.stat("tier")
    assert file.st_size == 64 * M <= file.st_blocks * 512 and file.st_mode & 0o777 == 0o640
    assert larder("config", "pages", "disk") == os.path.abspath("tier") + "\n"
    larder("rm", "pages")
    assert os.listdir() == []


@pytest.mark.parametrize("size", ["64m", "64MB", "64MiB", " 64 mb", str(64 * M)])
def test_a_size_is_read_as_people_type_it(size):
    larder("create", "pages", "--size", "1M", "--disk", "tier", "--disk-size", size)
    assert stats()["disk_size_bytes"] == 64 * M


@pytest.mark.parametrize("words, cause", [
    (["--disk-size", "64M"], "file"), (["--disk", "tier", "--disk-size", "4K"], "1 MiB"),
    (["--disk", "tier", "--disk-size", "lots"], "lots"), (["--disk", "absent/tier"], "absent"),
    (["--disk", "notes"], "notes"), (["--disk", "."], "file"), (["--disk", ""], "path")])
def test_a_tier_that_cannot_be_made_leaves_nothing_behind(folder, words, cause):
    Path("notes").write_text("mine")
    assert cause in refusal("create", "pages", "--size", "1M", *words)
    assert os.listdir(folder) == [] and os.listdir() == ["notes"]
    assert Path("notes").read_text() == "mine"


def test_a_file_in_memory_or_in_use_is_refused(folder):
    assert "memory" in refusal("create", "pages", "--disk", str(folder / "tier"))
    create()
    assert "pages" in refusal("create", "other", "--size", "1M", "--disk", "tier")


def test_every_view_shows_the_disk(spilled):
    assert spilled.read("k", KEYS) == KEYS
    seen = stats()
    assert seen["items"] == KEYS and seen["evictions"] == seen["disk_errors"] == 0
    assert KEYS / 2 < seen["disk_items"] < KEYS and seen["disk_hits"] > KEYS / 2
    assert seen["disk_read_bytes"] == 4000 * seen["disk_hits"]
    assert seen["disk"] == dict(path=os.path.abspath("tier"), problem=None, maintained=False,
                                mean_read_us=pytest.approx(seen["disk_read_us"] / seen["disk_hits"],
                                                           rel=0.01))

    assert re.search(r"^disk_size_bytes +64M ", larder("stat", "pages"), re.M)
    assert "disk_hits/s" in larder("stat", "pages", "1ms", "1")
    metrics = larder("stat", "pages", "--prometheus")
    run("promtool", "check", "metrics", input=metrics.encode())
    seconds = seen["disk_read_us"] / 1e6
    assert f'larder_disk_hits_total{{cache="pages"}} {seen["disk_hits"]}\n' in metrics
    assert f'larder_disk_read_seconds_total{{cache="pages"}} {seconds:.6f}\n' in metrics
    assert larder("ls", "pages", "--noheadings", "-o", "disk,disk_path").split() == \
        ["64M", os.path.abspath("tier")]


def test_a_report_has_a_panel_for_the_disk_even_from_a_dump(spilled):
    spilled.read("k", 100)
    larder("dump", "pages", "pages.dump")
    for source in "pages", "pages.dump":
        panel = larder("report", source).split("The disk tier<")[1].split("</section>")[0]
        assert "64M" in panel and f">{stats()['disk_hits']}<" in panel
        assert "Over 10 ms" in panel and re.search(r"The mean was \d+ µs", panel)


def test_a_cache_with_no_disk_does_not_speak_of_one(pages):
    assert "disk" not in larder("stat", "pages") and stats()["disk"] is None
    assert "disk" not in larder("report", "pages")
    assert larder("config", "pages", "disk") == "off\n"


def test_a_path_stays_text():
    name = "a\x1b[2J\n\"<b>"
    larder("create", "pages", "--size", "1M", "--disk", name, "--disk-size", "1M")
    for view in ["stat", "pages"], ["config", "pages"], ["ls", "-o", "disk_path"]:
        assert "a\\x1b[2J\\n" in larder(*view)
    assert stats()["disk"]["path"] == os.path.abspath(name)


def test_values_on_the_disk_are_read_scanned_checked_and_dumped(spilled):
    assert len(larder("get", "pages", "k1000")) == 4000
    assert len(larder("scan", "pages").split()) == KEYS
    larder("check", "pages")

    before = stats()
    larder("dump", "pages", "pages.dump")
    assert stats()["disk_items"] == before["disk_items"]
    larder("restore", "copy", "pages.dump", "--create", "--size", "2M", "--disk", "copy.tier",
           "--disk-size", "32M")
    assert stats("copy")["items"] == KEYS
    for key in "k0", "k1000", "k1999":
        assert larder("get", "copy", key) == larder("get", "pages", key)


def test_config_adds_grows_moves_and_removes_a_tier(start):
    larder("create", "pages", "--size", "2M")
    assert "file" in refusal("config", "pages", "disk-size", "32M")
    worker = start()
    larder("config", "pages", "disk", "tier")
    larder("config", "pages", "disk-size", "32M")
    worker.fill("k", KEYS, size=4000)
    larder("config", "pages", "disk-size", "64M")
    larder("config", "pages", "disk", "moved")
    assert os.listdir() == ["moved"] and os.path.getsize("moved") == 64 * M
    assert worker.read("k", KEYS) == KEYS

    larder("config", "pages", "disk", "Off")
    assert os.listdir() == [] and 0 < worker.read("k", KEYS) < KEYS / 2
    assert stats().items() >= dict(disk_items=0, disk_errors=0).items()


def test_a_replacement_keeps_the_tier_unless_it_is_told_not_to(spilled):
    larder("create", "pages", "--replace", "--size", "4M")
    assert stats().items() >= dict(items=0, disk_size_bytes=64 * M).items()
    spilled.fill("k", KEYS, size=4000)
    assert spilled.read("k", KEYS) == KEYS
    larder("create", "pages", "--replace", "--disk-size", "off")
    assert stats()["disk"] is None and os.listdir() == []


def test_a_lost_file_is_reported_and_can_be_made_again(spilled, start):
    spilled.kill()
    os.remove("tier")
    for view in "stat", "ls":
        assert b"larder config NAME disk PATH" in run("larder", view, "pages").stderr
    assert stats()["disk"]["problem"]
    run("larder", "get", "pages", "k1000", status=1)
    worker = start()
    assert worker.read("k", 1000) < 500 < stats()["disk_errors"]

    larder("config", "pages", "disk", "tier")
    worker.fill("new", KEYS, size=4000)
    assert worker.read("new", KEYS) == KEYS and stats()["disk"]["problem"] is None


def test_rm_spares_a_file_that_has_taken_the_tiers_place():
    create()
    os.remove("tier")
    Path("tier").write_text("mine")
    assert b"tier is left" in run("larder", "rm", "pages").stderr
    assert Path("tier").read_text() == "mine"


def test_a_dump_says_when_it_cannot_read_the_disk(spilled):
    assert run("larder", "dump", "pages", "whole.dump").stderr == b""
    os.remove("tier")
    assert b"left out" in run("larder", "dump", "pages", "part.dump").stderr


def test_a_restore_says_when_it_has_overwritten_values_on_the_disk(spilled):
    larder("dump", "pages", "pages.dump")
    for size, overwrites in ("32M", False), ("6M", True):
        said = run("larder", "restore", size, "pages.dump", "--create", "--disk", f"{size}.tier",
                   "--disk-size", size).stderr
        assert (b"overwritten" in said) == overwrites


@needs_root
def test_the_file_belongs_to_the_owner_of_the_cache():
    create("--owner", str(NOBODY))
    assert os.stat("tier").st_uid == NOBODY
    options = as_nobody()
    for i in range(12):
        larder("set", "pages", f"k{i}", "-", input=b"%x" % i * 200_000, **options)
    assert stats()["disk_items"] > 0
    for i in range(12):
        assert larder("get", "pages", f"k{i}", **options) == "%x" % i * 200_000


def test_advise_says_what_a_disk_would_gain(start):
    larder("create", "pages", "--size", "4M")
    worker = start()
    for _ in range(6):
        worker.read("k", 3000)
        worker.fill("k", 3000, size=4000)
    ratio = stats()["hit_ratio"]
    disk = larder_json("advise", "pages", "--disk-size", "32M")["disk"]
    assert disk["size_bytes"] == 32 * M and disk["hit_ratio"] == pytest.approx(5 / 6, abs=0.1)
    assert ratio < 0.4 and larder_json("advise", "pages")["disk"] is None
    assert re.search(r"^With a disk of 32M, the hit ratio would be [\d.]+%, against [\d.]+% now",
                     larder("advise", "pages", "--disk-size", "32M"), re.M)


def test_advise_says_when_values_are_too_short_for_a_disk(worker):
    worker.fill("k", 3000)
    worker.read("k", 3000)
    assert "None of the items" in larder("advise", "pages", "--disk-size", "1G")


def test_maintain_spills_until_it_is_told_to_end(spilled, maintainer):
    process = maintainer("pages")
    eventually(lambda: stats()["disk"]["maintained"])
    before = stats()["disk_spills"]
    spilled.fill("more", KEYS, size=4000)
    eventually(lambda: stats()["disk_spills"] > before and stats()["free_bytes"] > M / 16)
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 0 and not stats()["disk"]["maintained"]


def test_maintain_waits_for_a_cache_and_goes_on_with_the_next(maintainer):
    assert "larder create" in refusal("maintain", "pages")
    process = maintainer("pages", "--wait")
    assert b"waiting" in process.stderr.readline()
    create()
    eventually(lambda: stats()["disk"]["maintained"])
    create("--replace")
    eventually(lambda: stats()["disk"]["maintained"])
    larder("rm", "pages")
    create()
    eventually(lambda: stats()["disk"]["maintained"])


def test_maintain_once_does_what_is_due(spilled):
    before = stats()
    assert larder("maintain", "pages", "--once") == ""
    after = stats()
    assert after["disk_spills"] > before["disk_spills"] and after["items"] == KEYS
    assert not after["disk"]["maintained"]
