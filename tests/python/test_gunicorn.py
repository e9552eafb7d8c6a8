"""A Django and a Flask application, each under gunicorn with several workers."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from apps.actions import LIMIT
from support import PATIENCE, wait_until

import larder

WORKERS = 3


def edit_settings(**options):
    Path(os.environ["SITE_OPTIONS"]).write_text(json.dumps(options))


class Site:
    def __init__(self, master, address):
        self.master = master
        self.address = address

    def ask(self, path):
        with closing(http.client.HTTPConnection(*self.address, timeout=PATIENCE)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            assert response.status == 200
            return json.load(response)

    def ask_every_worker(self, path, other_than=()):
        """Return each worker's result by its process id."""
        results = {}

        def all_have_answered():
            for answer in self.ask_at_once(path, 2 * WORKERS):
                if answer["worker"] not in other_than:
                    results[answer["worker"]] = answer["result"]
            return len(results) == WORKERS

        wait_until(all_have_answered)
        return results

    def ask_at_once(self, path, times):
        with ThreadPoolExecutor(2 * WORKERS) as pool:
            return list(pool.map(self.ask, [path] * times))

    def stored(self, key):
        """Read the application's cache from outside, for when every worker is busy."""
        with larder.Cache("pages", read_only=True) as cache:
            return next((cache.get(full) for full in cache if full.endswith(key)), None)

    def admitted(self, requests):
        return sum(answer["result"] for answer in self.ask_at_once("/admit/client", requests))


@pytest.fixture(params=["django_app", "flask_app"])
def site(request, folder, monkeypatch):
    monkeypatch.setenv("SITE_OPTIONS", str(folder / "options.json"))
    edit_settings(size="8M")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", f"--workers={WORKERS}", request.param]
        command += [f"--bind=fd://{listener.fileno()}", f"--timeout={PATIENCE}"]
        with subprocess.Popen(
            command,
            cwd=Path(__file__).parent / "apps",
            pass_fds=[listener.fileno()],
            start_new_session=True,
        ) as master:
            try:
                yield Site(master, listener.getsockname())
            finally:
                os.killpg(master.pid, signal.SIGKILL)


def test_workers_share_one_cache_through_kills_and_a_reload(site):
    written = site.ask("/write/page")["result"]
    first = site.ask_every_worker("/read/page")
    assert list(first.values()) == [written] * WORKERS
    assert site.admitted(40) == 40

    # Kill every worker while it does nothing but write.
    with ThreadPoolExecutor(WORKERS) as pool:
        requests = [pool.submit(site.ask, "/churn/blob") for _ in range(WORKERS)]
        try:
            wait_until(lambda: site.stored("churning") == WORKERS and site.stored("churned"))
        finally:
            for worker in first:
                os.kill(worker, signal.SIGKILL)
    assert all(isinstance(request.exception(), ConnectionError) for request in requests)
    second = site.ask_every_worker("/read/page", other_than=first)
    assert list(second.values()) == [written] * WORKERS
    assert site.ask("/is-whole/blob")["result"] is True

    site.master.send_signal(signal.SIGHUP)
    assert site.admitted(40) == 40
    third = site.ask_every_worker("/read/page", other_than=second)
    assert list(third.values()) == [written] * WORKERS
    assert site.admitted(LIMIT) == LIMIT - 80
