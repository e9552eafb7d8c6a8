"""What every pytest suite shares. This file also lets each suite import programs.py."""

import os
import tempfile
from pathlib import Path

import pytest
from programs import BUILD


def pytest_report_collectionfinish(config):
    return " ".join(config.args)


def pytest_collection_modifyitems(config, items):
    """A sanitized build only repeats a suite, so drop the tests that cannot run there."""
    if "sanitize" in os.environ.get("VARIANT", ""):
        unfit = [item for item in items if item.get_closest_marker("unsanitized")]
        config.hook.pytest_deselected(items=unfit)
        items[:] = [item for item in items if item not in unfit]


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") == "true" and reporter.stats.get("skipped"):
        reporter.write_line("\nCI may skip no test", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Work in an empty folder, with the built programs on PATH. Gives a private LARDER_DIR."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as caches:
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("LARDER_DIR", caches)
        monkeypatch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)
        yield Path(caches)
