"""Running programs from a test."""

import os
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
PATIENCE = 600  # Seconds. Only a hang should reach it, even on a loaded machine.


def run(*command, status=0, stdin="", **variables):
    """Return what a command prints on both streams. Keywords are environment variables."""
    done = subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        env=os.environ | {name: str(value) for name, value in variables.items()}, timeout=PATIENCE)
    assert done.returncode == status, done.stdout
    return done.stdout


def wait_until(condition):
    give_up = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


def listening(path):
    """A server's socket file exists a moment before it accepts connections."""
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(path) == 0
