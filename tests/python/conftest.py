import multiprocessing
import tempfile
from pathlib import Path

import pytest

import larder


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    """Give each test a private LARDER_DIR."""
    with tempfile.TemporaryDirectory(prefix="larder-test-") as path:
        monkeypatch.setenv("LARDER_DIR", path)
        yield Path(path)
    for child in multiprocessing.active_children():
        child.kill()
        child.join()


@pytest.fixture
def cache(folder):
    with larder.Cache("test", size="4M") as opened:
        yield opened
