"""The example server, and the script of `make demo`."""

import os
import re
import signal
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from programs import BUILD, PATIENCE, ROOT, run, wait_until

pytestmark = pytest.mark.usefixtures("scratch")


@contextmanager
def server(*options):
    """Give the master's process id and its URL."""
    with subprocess.Popen(["larder-demo", *options], stdout=subprocess.PIPE, text=True) as master:
        try:
            yield master.pid, master.stdout.readline().strip()
        finally:
            master.terminate()


def fetch(url, path):
    """Return the status, where the page came from, and the page."""
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.getheader("X-Cache"), response.read()


def test_a_page_is_rendered_once_and_then_every_worker_has_it():
    with server("--cache", "pages", "--size", "1mb") as (_, url):
        status, source, page = fetch(url, "/primes/0")
        assert (status, source) == (200, "miss") and b"<li>10000019</li>" in page
        for _ in range(12):
            assert fetch(url, "/primes/0") == (200, "hit", page)


def test_the_cache_outlives_every_worker():
    with server("--cache", "pages") as (master, url):
        assert fetch(url, "/primes/99999")[:2] == (200, "miss")
        workers = run("pgrep", "--parent", str(master)).split()
        assert len(workers) == 4
        for worker in workers:
            os.kill(int(worker), signal.SIGKILL)
        # A dying worker could still accept the request.
        wait_until(lambda: not any(Path("/proc", worker).exists() for worker in workers))
        assert fetch(url, "/primes/99999")[:2] == (200, "hit")


def test_other_paths_are_not_found():
    with server() as (_, url):
        for path in "/", "/primes/", "/primes/-1", "/primes/7x", "/primes/100000":
            assert fetch(url, path)[:2] == (404, None)


def test_bad_options_are_refused_with_a_reason():
    assert "--port 0..65535" in run("larder-demo", "--port", "65536", status=2)
    assert "64M" in run("larder-demo", "--cache", "pages", "--size", "64", status=2)


def test_the_demo_reports_its_figures_and_leaves_nothing_behind(scratch):
    output = run(ROOT / "tools/demo/demo.sh", BUILD / "bin", "2")
    assert re.search(r"With the cache  +[1-9]\d* requests a second", output)
    assert re.search(r"Hit ratio +[1-9]\d?%", output)
    assert re.search(r"of a ceiling of 4194304.*0 answers were errors.*evictions", output, re.S)
    assert not list(scratch.iterdir())
    with pytest.raises(ConnectionError):
        fetch(re.search(r"all workers, at (\S+)", output)[1], "/primes/1")
