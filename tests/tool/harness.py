"""Running the tool, and workers for it to look at."""
import json
import os
import pty
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
SANITIZED = "sanitize" in os.environ.get("VARIANT", "")
PATIENCE = 120  # Seconds before a test gives up on something that should take none.
NOBODY = 65534

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="acts as another user")

# Keys that could be taken for markup, formulas, terminal commands or several lines.
AWKWARD_KEYS = [
    b"", b"a\0b", b"two\nlines", b"tab\there", b"back\\slash", b"\x1b[2J", b"\x7f", b"\xc2\x9b2J",
    b"\xff\xfe", b"\xc3", "café".encode(), "\u202eevil".encode(), b"<script>alert(1)</script>",
    b"=1+1", b"+1", b"-1", b"@SUM(A1)", b"'quoted", b'a,"b"', b"\\xff\\xfe", b"k" * 4096,
]


def run(*words, status=0, **options):
    options.setdefault("input", b"")
    done = subprocess.run(words, capture_output=True, timeout=PATIENCE, **options)
    assert done.returncode == status, done.stderr.decode(errors="replace")
    return done


def larder(*words, **options):
    return run("larder", *words, **options).stdout.decode()


def larder_json(*words):
    return json.loads(larder(*words, "--json"))


def refusal(*words, **options):
    """The one line with which the tool refuses."""
    done = run("larder", *words, status=2, **options)
    message = done.stderr.decode()
    assert done.stdout == b"" and message.startswith("larder: ") and message.count("\n") == 1
    return message


def shell(script, **options):
    return run("bash", "-euo", "pipefail", "-c", script, **options).stdout.decode()


def stats(name="pages"):
    return larder_json("stat", name)


def as_nobody():
    """Options that run the tool as another user, who may not reach the checkout."""
    for path in os.environ["LARDER_DIR"], ".":
        os.chmod(path, 0o755)
    return dict(executable=shutil.copy(BUILD / "bin/larder", "./tool"),
                user=NOBODY, group=NOBODY, extra_groups=[])


def on_terminal(*words):
    """What the tool writes to a terminal, and its exit status."""
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(["larder", *words], stdin=theirs, stdout=theirs, stderr=theirs) as tool:
        os.close(theirs)
        with pytest.raises(OSError):  # How Linux tells that the other side has closed.
            while True:
                shown += os.read(ours, 65536)
    os.close(ours)
    return shown.decode(), tool.returncode


def eventually(look):
    deadline = time.monotonic() + PATIENCE
    while not (seen := look()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return seen


class Worker:
    """worker.c, attached to a cache."""

    def __init__(self, *words):
        self.process = subprocess.Popen([BUILD / "tests/tool/worker", *words], text=True, bufsize=1,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pid = self.process.pid
        assert self.process.stdout.readline() == "ready\n"

    def order(self, *words):
        print(*words, file=self.process.stdin)
        return int(self.process.stdout.readline())

    def fill(self, prefix, count, size=100, ttl_ms=0):
        assert self.order("fill", prefix, count, size, ttl_ms) == count

    def read(self, prefix, count):
        return self.order("read", prefix, count)

    def churn(self, prefix, count, size=100):
        self.order("churn", prefix, count, size)

    def kill(self):
        if self.process.returncode is None:
            self.process.kill()
            self.process.communicate()
