"""Each test runs in a folder of its own, with a private LARDER_DIR."""
import os
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, Worker, larder


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    # /tmp may be in memory, where there can be no disk tier.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as here, \
            tempfile.TemporaryDirectory(dir="/dev/shm") as caches:
        monkeypatch.chdir(here)
        monkeypatch.setenv("LARDER_DIR", caches)
        monkeypatch.setenv("TMPDIR", here)
        monkeypatch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)
        yield Path(caches)


@pytest.fixture
def pages(folder):
    """The file of an empty cache, `pages`."""
    larder("create", "pages", "--size", "16M")
    return folder / "larder.pages"


@pytest.fixture
def start():
    """Starts workers, which end with the test."""
    workers = []

    def start_one(name="pages", *settings):
        workers.append(Worker(name, *settings))
        return workers[-1]

    yield start_one
    for worker in workers:
        worker.kill()


@pytest.fixture
def worker(pages, start):
    return start()
