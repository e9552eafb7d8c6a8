import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    """A private LARDER_DIR. Like /dev/shm, it lets every user make files."""
    path = Path(tempfile.mkdtemp(prefix="larder-php-"))
    path.chmod(0o1777)
    monkeypatch.setenv("LARDER_DIR", str(path))
    yield path
    shutil.rmtree(path)
