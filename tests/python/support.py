"""Processes and waiting. Timeouts only end a test that has failed already."""

import multiprocessing
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import larder

PATIENCE = 60
forking = multiprocessing.get_context("fork")


def wait_until(condition):
    """Return the condition's first true result."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return result


def start(work):
    child = forking.Process(target=work, daemon=True)
    child.start()
    return child


def in_processes(count, work):
    """Return what work() gives in each of several processes, which all begin at once."""
    barrier, results = forking.Barrier(count), forking.Queue()

    def run():
        barrier.wait()
        try:
            results.put(work())
        except Exception as error:
            results.put(error)

    children = [start(run) for _ in range(count)]
    gathered = [results.get(timeout=PATIENCE) for _ in children]
    for child, result in zip(children, gathered):
        child.join()
        if isinstance(result, Exception):
            raise result
    return gathered


def run_python(code, **options):
    """Return what the code prints in a new interpreter."""
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, text=True, timeout=PATIENCE, **options).strip()


def mapped_bytes(folder):
    """Return how much of this process's address space maps files in the folder."""
    lines = Path("/proc/self/maps").read_text().splitlines()
    spans = (line.split()[0].split("-") for line in lines if str(folder) in line)
    return sum(int(end, 16) - int(begin, 16) for begin, end in spans)


def mortal(value):
    """Return a copy whose reference counts mean something. A constant may be immortal."""
    return pickle.loads(pickle.dumps(value))


def fill_up(cache):
    """Leave a noeviction cache with no room for even a small item."""
    for size in 1000, 0:
        with suppress(larder.FullError):
            for number in range(10**6):
                cache.set(f"filler-{size}-{number}", bytes(size))
