"""top, as tmux shows it."""
import os
import re

import pytest

from harness import eventually, larder, refusal, run


class Terminal:
    def __init__(self):
        self.socket = os.path.abspath("tmux")

    def tmux(self, *words):
        return run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words).stdout.decode()

    def start(self, command):
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", f"{command}; echo status $?; cat")

    def shows(self, pattern):
        return eventually(lambda: re.search(pattern, self.tmux("capture-pane", "-p"), re.M))


@pytest.fixture
def terminal():
    terminal = Terminal()
    yield terminal
    terminal.tmux("kill-server")


def test_top_follows_the_traffic_and_quits(worker, terminal):
    terminal.start("larder top pages -d 50ms")
    terminal.shows(r"^pages  adaptive, 16M, 0 items")
    worker.fill("k", 3000, size=1000)
    worker.read("k", 4000)
    terminal.shows(r"^hit_ratio +\S+ +75.0%")
    terminal.shows(r"^misses +\S+ +1000 .*▇")
    assert len(terminal.shows(r"^█+▓*▒*░+$")[0]) == 80
    terminal.tmux("resize-window", "-x", "20", "-y", "5")
    assert terminal.shows(r"^(?=.{20}$)█+▓*▒*░+$")
    terminal.tmux("send-keys", "q")
    terminal.shows("status 0")


def test_top_shows_hot_keys_and_advice(worker, terminal):
    terminal.start("larder top pages -d 50ms")
    worker.fill("hot\x1b", 1)
    for _ in range(100):
        worker.read("hot\x1b", 1)
    terminal.shows(r"^ *[\d.]+ +100.0% +yes +hot\\x1b0$")
    terminal.shows(r"^HIT% AT +4M 100.0% .* 128M 100.0%$")


def test_top_shows_the_disk(terminal, start):
    larder("create", "pages", "--size", "2M", "--disk", "tier", "--disk-size", "64M")
    terminal.start("larder top pages -d 50ms")
    terminal.shows(r"^DISK 0B of 64M, 0 items$")
    worker = start()
    worker.fill("k", 2000, size=4000)
    worker.read("k", 100)
    terminal.shows(r"^DISK [\d.]+M of 64M, \d+ items, \d+ µs a read$")
    terminal.shows(r"^disk_hits +\S+ +\d+")


def test_top_lists_caches_as_they_come_and_go(pages, terminal):
    terminal.start("larder top -d 50ms")
    terminal.shows(r"^pages  adaptive")
    larder("create", "sessions", "--size", "1M", "--policy", "clock")
    terminal.shows(r"^sessions +1M")
    terminal.tmux("send-keys", "Down")
    terminal.shows(r"^sessions  clock")
    larder("rm", "sessions")
    terminal.shows(r"^pages  adaptive")


def test_top_needs_a_terminal(pages):
    assert "larder stat" in refusal("top", "pages")
