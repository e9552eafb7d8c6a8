import shutil
import tempfile
from pathlib import Path

import pytest

from fpm import WWW, Fpm


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    """A private LARDER_DIR. Like /dev/shm, it lets every user make files."""
    path = Path(tempfile.mkdtemp(prefix="larder-php-"))
    path.chmod(0o1777)
    monkeypatch.setenv("LARDER_DIR", str(path))
    yield path
    shutil.rmtree(path)


@pytest.fixture
def serve(folder):
    """Starts PHP-FPM with these lines of php.ini, and with these pools besides www."""
    servers = []

    def start(*settings, **pools):
        servers.append(Fpm(folder, {"www": WWW, **pools}, settings))
        servers[-1].await_start()
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
