"""A Django and a Flask application, each under gunicorn with several workers."""

import http.client
import json
import os
import random
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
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

    def reload(self, **options):
        """Edit the settings, and return when new workers have taken the place of all the old."""
        old = self.ask_every_worker("/read/session")
        edit_settings(**options)
        self.master.send_signal(signal.SIGHUP)
        self.ask_every_worker("/read/session", other_than=old)
        wait_until(lambda: not any(Path(f"/proc/{worker}").exists() for worker in old))

    @contextmanager
    def under_traffic(self):
        """Keep visitors asking for pages, and give the list of their answers."""
        answers, done = [], threading.Event()

        def browse(seed):
            chance = random.Random(seed)
            while not done.is_set():
                answers.append(self.ask(f"/visit/{int(5000 ** chance.random())}")["result"])

        with ThreadPoolExecutor(2) as pool:
            visitors = [pool.submit(browse, seed) for seed in range(2)]
            try:
                yield answers
            finally:
                done.set()
                for visitor in visitors:
                    visitor.result()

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


def test_a_full_cache_under_traffic_goes_through_edits_of_its_settings(site):
    site.ask("/write/first")
    with larder.Cache("pages", read_only=True) as cache:

        def evict(pages):
            enough = cache.stats()["evictions"] + pages
            wait_until(lambda: cache.stats()["evictions"] >= enough)

        with site.under_traffic() as filling:
            evict(100)

        # What is new and has not been read yet must outlast a few more pages.
        session = site.ask("/write/session")["result"]
        idle = site.ask("/write/idle")["result"]
        assert site.ask("/lock/job")["result"] is True
        with site.under_traffic() as first:
            evict(120)
        assert site.ask("/read/idle")["result"] == idle
        assert site.ask("/lock/job")["result"] is False

        with site.under_traffic() as later:
            for megabytes in 12, 6:
                site.reload(size=f"{megabytes}M")
                wait_until(lambda: cache.info()["size"] == megabytes << 20)
                evict(20)

            # This needs a new file, so it waits unless a new worker happens to be alone.
            site.reload(size="6M", events_size="64K")
            evict(20)
            assert 64 << 10 in (cache.info()["events_size"], cache.info()["pending_events_size"])

    assert all(answer["pages"] for answer in filling + first + later)
    assert all(answer["session"] == session for answer in first + later)
    visits = sorted(answer["visits"] for answer in filling + first + later)
    assert visits == list(range(1, len(visits) + 1))
