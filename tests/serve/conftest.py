"""The server is a command of the tool, and is tested with the tool's harness and fixtures."""
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "tool"), str(TESTS / "shell")]

from tool.conftest import folder, pages  # noqa: E402, F401
from wire import Server  # noqa: E402


@pytest.fixture
def serve():
    """Starts servers. Each that the test has not killed must then end cleanly."""
    servers = []

    def start(*words, **options):
        servers.append(Server(*words, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def server(serve):
    return serve("pages", "--size", "64M")


@pytest.fixture
def client(server):
    return server.connect()
