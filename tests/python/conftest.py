import multiprocessing
import pickle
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
def disk():
    """A path for a disk tier. /tmp may be in memory, where there can be none."""
    with tempfile.TemporaryDirectory(prefix="larder-test-", dir="/var/tmp") as path:
        yield Path(path) / "tier"


@pytest.fixture
def moved():
    """An object that can be pickled, and whose pickle names a class that is gone on loading."""

    class Moved:
        def __reduce__(self):
            return pickle.loads, (b"cold_release\nBasket\n.",)

    return Moved()


@pytest.fixture
def cache(folder):
    with larder.Cache("test", size="4M") as opened:
        yield opened
