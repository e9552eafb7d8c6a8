import shutil
import tempfile
from pathlib import Path

import pytest
from server import Nginx


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    """A private LARDER_DIR. Like /dev/shm, it lets every user make files."""
    path = Path(tempfile.mkdtemp(prefix="larder-lua-", dir="/dev/shm"))
    path.chmod(0o1777)
    monkeypatch.setenv("LARDER_DIR", str(path))
    yield path
    shutil.rmtree(path)


@pytest.fixture
def unstarted(folder):
    server = Nginx(folder)
    yield server
    server.stop()
    assert server.complaints() == []


@pytest.fixture
def nginx(unstarted):
    """A running server whose dictionary `pages` has 4 MiB."""
    return unstarted.start()
