"""How soon an invalidation reaches a cache, and NearCache beside redis-py alone."""

import itertools
import os
import random
import statistics
import time
from collections.abc import Iterator
from typing import Any

import redis
from deployment import Deployment

import larder

KEYS = [f"page:{number:015}" for number in range(100_000)]
VALUE = bytes(100)
ZIPF = list(itertools.accumulate(rank**-0.99 for rank in range(1, len(KEYS) + 1)))
WRITE_SHARE = 0.01
TRIALS = 2000
ROUNDS = 9

dice = random.Random(1)


def invalidation_ms(near: larder.NearCache) -> Iterator[float]:
    """Yield the times from just before a write is sent until the cache has dropped its copy."""
    writer = near.client.connection_pool.get_connection("SET")
    for key in KEYS[:TRIALS]:
        while key not in near.cache:
            near.get(key)
        start = time.perf_counter()
        writer.send_command("SET", key, VALUE)
        while key in near.cache:
            os.sched_yield()
        yield (time.perf_counter() - start) * 1000
        writer.read_response()
    near.client.connection_pool.release(writer)


def round_trip_ms(client: Any) -> Iterator[float]:
    for _ in range(TRIALS):
        start = time.perf_counter()
        client.ping()
        yield (time.perf_counter() - start) * 1000


def one_round(client: Any, count: int) -> float:
    """Return the nanoseconds that an operation takes. Writes go to hot keys as reads do."""
    keys = dice.choices(KEYS, cum_weights=ZIPF, k=count)
    plan = [(key, dice.random() < WRITE_SHARE) for key in keys]
    start = time.perf_counter()
    for key, writes in plan:
        if writes:
            client.set(key, VALUE)
        elif client.get(key) != VALUE:
            raise SystemExit(f"{client!r} gave a wrong value")
    return (time.perf_counter() - start) * 1e9 / count


def report(title: str, figure: str, target: str, met: bool) -> None:
    print(f"{title:<38}{figure:<44}{target:>6}  {'met' if met else 'MISSED'}")


def main() -> None:
    with Deployment() as site:
        version = site.client.info()["redis_version"]
        print(f"Near cache: Redis {version} on loopback, redis-py {redis.__version__}, "
              f"{len(KEYS):,} keys of 100 B")
        site.client.mset(dict.fromkeys(KEYS, VALUE))
        near = larder.NearCache(site.add_machine("64M"), site.client)

        cuts = statistics.quantiles(invalidation_ms(near), n=100)
        report("Invalidation, 99th percentile", f"{cuts[98]:.2f} ms (median {cuts[49]:.2f})",
               "5 ms", cuts[98] <= 5)
        cuts = statistics.quantiles(round_trip_ms(site.client), n=100)
        print(f"A PING's round trip takes {cuts[98]:.2f} ms (median {cuts[49]:.2f}).")

        for start in range(0, len(KEYS), 1000):
            near.mget(KEYS[start:start + 1000])
        # Until as many cold keys are read back as are dropped, the hit ratio would flatter.
        one_round(near, 1_000_000)
        before = near.cache.stats()
        rounds = [(one_round(near, 40_000), one_round(site.client, 2000)) for _ in range(ROUNDS)]
        hits, misses = (near.cache.stats()[name] - before[name] for name in ("hits", "misses"))
        ours, alone = sorted(rounds, key=lambda pair: pair[1] / pair[0])[ROUNDS // 2]
        report("NearCache, 99% reads, Zipf 0.99",
               f"{alone / ours:.1f} x redis-py ({ours:,.0f} and {alone:,.0f} ns)",
               "10 x", alone >= 10 * ours)
        print(f"{hits / (hits + misses):.1%} of those reads were hits.")


if __name__ == "__main__":
    main()
