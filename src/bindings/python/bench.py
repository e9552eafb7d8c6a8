"""The Python binding beside its peers, in one process, with servers on unix sockets.

Each figure is the median of several rounds, and the contenders take turns within a round.
"""

import asyncio
import itertools
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import diskcache
import django
import redis
from django.conf import settings
from django.core.cache import caches
from django.utils.connection import ConnectionProxy

import larder

LOOP = asyncio.new_event_loop()
ROUNDS = 9
ROUND_SECONDS = 0.05
KEYS = [f"page:{number:015}" for number in range(1000)]
NUMBERS = itertools.count()
VALUES = {
    "100 B": bytes(100),
    "dict": {"id": 7, "name": "x" * 40, "tags": ["a", "b", "c"], "price": 9.5},
}


@contextmanager
def server(socket: str, *command: str) -> Iterator[None]:
    """Run a server until the block ends."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while not os.path.exists(socket):
                if process.poll() is not None:
                    raise SystemExit(f"{command[0]} did not start")
                time.sleep(0.01)
            yield
        finally:
            process.terminate()


def get_all(cache: Any, value: object) -> None:
    for key in KEYS:
        cache.get(key)


def aget_all(cache: Any, value: object) -> None:
    async def run() -> None:
        for key in KEYS:
            await cache.aget(key)

    LOOP.run_until_complete(run())


def set_all(cache: Any, value: object) -> None:
    for key in KEYS:
        cache.set(key, value)


def set_new(cache: Any, value: object) -> None:
    for number in itertools.islice(NUMBERS, len(KEYS)):
        cache.set(f"new:{number:016}", value)


def find_backend(proxy: Any, value: object) -> None:
    for _ in KEYS:
        proxy.get


Operation = Callable[[Any, object], None]


def one_round(operation: Operation, cache: Any, value: object) -> float:
    """Return the nanoseconds that one call takes."""
    calls = 0
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < ROUND_SECONDS:
        operation(cache, value)
        calls += len(KEYS)
    return elapsed * 1e9 / calls


def compare(
    title: str, operation: Operation, value: object, ours: Any, peers: dict[str, tuple[Any, int]]
) -> None:
    """Print a row for each peer, which comes with its target ratio, or 0 for none."""
    contenders = [ours, *(cache for cache, _ in peers.values())]
    for cache in contenders:
        set_all(cache, value)
        if any(cache.get(key) != value for key in KEYS):
            raise SystemExit(f"{cache!r} did not keep the values")

    rounds = [[one_round(operation, cache, value) for cache in contenders] for _ in range(ROUNDS)]
    medians: list[float] = [statistics.median(times) for times in zip(*rounds)]
    our_time, *peer_times = medians
    for (peer, (_, target)), peer_time in zip(peers.items(), peer_times):
        ratio = peer_time / our_time
        verdict = f"{target:>4} x  {'met' if ratio >= target else 'MISSED'}" if target else ""
        times = f"{our_time:>10,.0f}  {peer:<12}{peer_time:>9,.0f}"
        print(f"{title:<38}{times}{ratio:>8.1f} x{verdict}")


def compare_django(name: str, memcached: str) -> None:
    builtin = "django.core.cache.backends"
    settings.configure(
        CACHES={
            "default": {"BACKEND": "larder.django.LarderCache", "LOCATION": name},
            "LocMemCache": {
                "BACKEND": f"{builtin}.locmem.LocMemCache",
                "OPTIONS": {"MAX_ENTRIES": 2 * len(KEYS)},
            },
            "memcached": {
                "BACKEND": f"{builtin}.memcached.PyMemcacheCache",
                "LOCATION": f"unix:{memcached}",
            },
        }
    )
    targets = {"LocMemCache": 2, "memcached": 10}
    for verb, operation in ("get", get_all), ("set", set_all):
        for kind, value in VALUES.items():
            peers = {alias: (caches[alias], target) for alias, target in targets.items()}
            compare(f"Django {verb}, {kind}", operation, value, caches["default"], peers)

        # django.core.cache.cache is such a proxy. It finds the thread's backend on every call.
        peers = {
            alias: (ConnectionProxy(caches, alias), target) for alias, target in targets.items()
        }
        proxy = ConnectionProxy(caches, "default")
        compare(f"Django {verb}, 100 B, through the proxy", operation, bytes(100), proxy, peers)

    locmem = ConnectionProxy(caches, "LocMemCache")
    bound = statistics.median(
        one_round(get_all, locmem, None) / one_round(find_backend, locmem, None)
        for _ in range(ROUNDS)
    )
    print(f"Through the proxy, a get that took no time would reach {bound:.1f} x LocMemCache.")

    ours = caches["default"]
    cost = statistics.median(
        one_round(aget_all, ours, None) / one_round(get_all, ours, None) for _ in range(ROUNDS)
    )
    verdict = "met" if cost <= 5 else "MISSED"
    print(f"Django's aget takes {cost:.1f} x its get. The target is at most 5 x: {verdict}")


def compare_on_disk(name: str) -> None:
    """Time a stream of sets, once larder's memory is full. diskcache has the page cache."""
    value = os.urandom(4096)
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR") or "/var/tmp") as folder:
        ours = larder.Cache(name, size="32M", disk=f"{folder}/tier", disk_size="1G")
        while not ours.stats()["disk_items"]:
            set_new(ours, value)
        theirs = diskcache.Cache(f"{folder}/diskcache", size_limit=1 << 30)
        peers = {"diskcache": (theirs, 5)}
        compare("Cache.set, new 4 KiB, with a disk", set_new, value, ours, peers)
        larder.remove(name)


def main() -> None:
    print(f"Python: Django {django.__version__}, redis-py {redis.__version__}, {len(KEYS)} keys")
    print(f"{'':<38}{'larder ns':>10}  {'peer':<12}{'peer ns':>9}{'ratio':>10} target")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        name, socket = f"{folder}/larder", f"{folder}/redis"
        with server(socket, "redis-server", "--port", "0", "--unixsocket", socket, "--save", ""):
            cache, client = larder.Cache(name), redis.Redis(unix_socket_path=socket)
            compare("Cache.get, 100 B", get_all, bytes(100), cache, {"redis-py": (client, 50)})
            compare("Cache.set, 100 B", set_all, bytes(100), cache, {"redis-py": (client, 0)})

        socket = f"{folder}/memcached"
        # memcached requires -u when run as root, and ignores it otherwise.
        with server(socket, "memcached", "-s", socket, "-u", "root"):
            compare_django(name, socket)
        compare_on_disk(f"{folder}/tiered")


if __name__ == "__main__":
    main()
