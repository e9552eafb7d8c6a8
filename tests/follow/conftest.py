import tempfile

import pytest
from rig import Machine, Server, cleanup


@pytest.fixture(autouse=True)
def surroundings(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as caches, cleanup:
        monkeypatch.setenv("LARDER_DIR", caches)
        for variable in "LARDER_PASSWORD", "REDISCLI_AUTH":
            monkeypatch.delenv(variable, raising=False)
        yield


@pytest.fixture
def server():
    return Server()


@pytest.fixture
def machine(server):
    return Machine(server.url)


@pytest.fixture
def near(machine, server):
    return machine.near(server)


def pytest_configure(config):
    # redis-py 4.3 leaves half-made nodes behind when it cannot reach a cluster.
    config.addinivalue_line("filterwarnings", "ignore:Exception ignored in.*ClusterNode.__del__")
