"""Snapshots are read by commands of the tool, and are tested with its harness and fixtures."""
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "tool")]

from servers import Server  # noqa: E402
from tool.conftest import folder, pages  # noqa: E402, F401


@pytest.fixture
def serve():
    """Starts servers in the test's folder, which end with the test."""
    servers = []

    def start_one(*settings):
        servers.append(Server(*settings))
        return servers[-1]

    yield start_one
    for server in servers:
        server.stop()
