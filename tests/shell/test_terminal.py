"""The shell as a person uses it, in tmux."""
import os
from pathlib import Path

import pytest

from harness import eventually, run


class Terminal:
    def tmux(self, *words):
        return run("tmux", "-u", "-f", "/dev/null", "-S", "tmux", *words).stdout.decode()

    def screen(self):
        return self.tmux("capture-pane", "-p").rstrip()

    def shows(self, *lines):
        eventually(lambda: self.screen().endswith("\n".join(lines)))

    def press(self, *keys):
        """Waits for the editor, since until then the kernel would take the control keys."""
        device = self.tmux("display-message", "-p", "#{pane_tty}").strip()
        eventually(lambda: b"-icanon" in run("stty", "-F", device).stdout)
        self.tmux("send-keys", *keys)

    def enter(self, text, *reply):
        self.press(text, "Enter")
        self.shows(*reply, "pages>")


@pytest.fixture
def terminal(pages, monkeypatch):
    """The shell, started again whenever it ends."""
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.delenv("LARDER_HISTFILE", raising=False)
    opened = Terminal()
    opened.tmux("new-session", "-d", "-x", "100", "-y", "50", "sh", "-c",
                "trap : INT; while larder shell pages; do echo ended; done")
    try:
        opened.shows("pages>")
        yield opened
    finally:
        opened.tmux("kill-server")


def test_replies_are_decorated_and_stay_text(terminal):
    terminal.enter(r'RPUSH l café "a\"b\x1b[2J" 3 4 5 6 7 8 9 10', "(integer) 10")
    terminal.enter("LRANGE l 0 -1", ' 1) "café"', r' 2) "a\"b\x1b[2J"',
                   *(f'{number:2}) "{number}"' for number in range(3, 11)))
    terminal.enter("GET nothing", "(nil)")
    terminal.enter("HKEYS nothing", "(empty array)")
    terminal.enter("HSET h f v", "(integer) 1")
    terminal.enter("HSCAN h 0", '1) "0"', '2) 1) "f"', '   2) "v"')
    terminal.enter(r'"\x1b[2J"',
                   r"(error) ERR unknown command '\x1b[2J', with args beginning with:")


def test_editing_and_completion(terminal):
    terminal.press("zrevrangebys", "Tab")
    terminal.shows("pages> ZREVRANGEBYSCORE")
    terminal.press("C-c")
    terminal.shows("pages>")
    terminal.press("zpopm", "Tab")
    terminal.shows("ZPOPMIN key [count]", "ZPOPMAX key [count]", "pages> zpopm")
    terminal.press("C-u", "CHO hello", "C-a", "E", "Enter")
    terminal.shows("pages> ECHO hello", '"hello"', "pages>")


def test_history_is_private_and_outlives_the_shell(terminal):
    history = Path(".larder_history")
    history.touch(0o644)
    terminal.enter("INCR é", "(integer) 1")
    assert history.stat().st_mode & 0o777 == 0o600
    terminal.press("C-d")
    terminal.shows("ended", "pages>")
    terminal.enter("Up", "pages> INCR é", "(integer) 2")


def test_history_follows_no_link(terminal):
    Path("precious").write_text("kept")
    Path(".larder_history").symlink_to("precious")
    terminal.enter("PING", "PONG")
    assert Path("precious").read_text() == "kept"
