"""Looking disturbs nothing."""
import os
import signal

import pytest

from harness import as_nobody, eventually, larder, needs_root, on_terminal, stats

LOOKS = [["ls", "pages"], ["stat", "pages"], ["stat", "--prometheus"], ["check", "pages"],
         ["config", "pages"], ["get", "pages", "k1"], ["scan", "pages", "--long"],
         ["hotkeys", "pages"], ["advise", "pages"],
         ["bigkeys", "pages"], ["report", "pages"], ["dump", "pages", "/dev/null"]]


def test_no_byte_of_a_cache_changes_while_its_workers_are_hung(worker, start, pages):
    worker.fill("k", 1000)
    worker.fill("expired", 1000, ttl_ms=1)
    larder("config", "pages", "maxmemory-policy", "noeviction")
    busy = [start(), start()]
    for hung in busy:
        hung.churn("busy", 1000)
    eventually(lambda: stats()["deletes"] > 1000)
    for hung in busy:
        os.kill(hung.pid, signal.SIGSTOP)
        os.waitpid(hung.pid, os.WUNTRACED)

    def arena():
        with open(pages, "rb") as file:
            return file.read(16 << 20)

    before = arena()
    for look in LOOKS:
        larder(*look)
    larder("get", "pages", "expired1", status=1)
    assert arena() == before


@needs_root
def test_read_permission_is_enough(worker, pages):
    worker.fill("k", 10)
    pages.chmod(0o444)
    nobody = as_nobody()
    for look in LOOKS:
        larder(*look, **nobody)
    assert larder("scan", "pages", **nobody) == larder("scan", "pages")
    larder("clear", "pages", status=2, **nobody)


@pytest.mark.parametrize("command", ["scan", "bigkeys", "report"])
def test_values_appear_only_where_asked_for(pages, command):
    larder("set", "pages", "token", "hunter2")
    shown = larder(command, "pages")
    assert "token" in shown and "hunter2" not in shown


@pytest.mark.parametrize("words, verb", [
    (["bigkeys", "pages"], "reading"), (["dump", "pages", "f"], "dumping"),
    (["restore", "pages", "f"], "restoring")])
def test_a_terminal_is_shown_progress(worker, words, verb):
    worker.fill("k", 10)
    larder("dump", "pages", "f")
    shown, status = on_terminal(*words)
    assert status == 0 and f"\r{verb}: 0 items, 0%\r\x1b[K" in shown
