"""What followers cost a server, in CPU time, and so how many machines it can carry."""

import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from deployment import Deployment

MACHINES = 32
BATCH = 100
BUDGET_US = 500_000  # Half of the one core that runs a server's commands.
KEY = "page:000__rand_int__"  # 20 bytes, once redis-benchmark has put in 12 digits.
VALUE = "x" * 100


def cpu_us(process: "subprocess.Popen[bytes]", work: Callable[[], object]) -> float:
    """Return the median CPU time that a process's main thread takes during the work."""
    def used() -> float:
        return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1000

    times = []
    for _ in range(5):
        before = used()
        work()
        times.append(used() - before)
    return statistics.median(times)


def command_us(
    site: Deployment, process: "subprocess.Popen[bytes]", batch: int, *command: str
) -> float:
    """Return the CPU time per command, when the server gets them so many at a time."""
    count = 1000 if batch == 1 else 30_000
    words = f"redis-benchmark -h 127.0.0.1 -p {site.port} -c 1 -r 100000 -n {count} -P {batch}"
    return cpu_us(
        process,
        lambda: subprocess.run([*words.split(), *command], check=True, stdout=subprocess.DEVNULL),
    ) / count


def subscribers(site: Deployment) -> set[str]:
    return {client["id"] for client in site.client.client_list("pubsub")}


def main() -> None:
    with Deployment() as site:
        server = site.server
        site.client.mset({f"page:{number:015}": VALUE for number in range(100_000)})
        idle = cpu_us(server, lambda: time.sleep(1))
        write = command_us(site, server, 1, "SET", KEY, VALUE)
        batched_write = command_us(site, server, BATCH, "SET", KEY, VALUE)
        # GET and PTTL come in one packet.
        miss = command_us(site, server, 1, "GET", KEY)
        miss += command_us(site, server, BATCH, "PTTL", KEY)

        for _ in range(MACHINES):
            site.add_machine("1M")
        followers = subscribers(site)
        heartbeat = (cpu_us(server, lambda: time.sleep(1)) - idle) / MACHINES
        message = (command_us(site, server, 1, "SET", KEY, VALUE) - write) / MACHINES
        shared = (command_us(site, server, BATCH, "SET", KEY, VALUE) - batched_write) / MACHINES
        follower = command_us(site, site.followers[0], BATCH, "SET", KEY, VALUE)
        if subscribers(site) != followers:
            raise SystemExit("a follower had to reconnect: run this on an idle machine")

    print("| CPU time of | µs |\n|---|---|")
    for title, time_us in [
        ("`write`: the server, for a SET with no followers", write),
        ("`miss`: the server, for a GET and a PTTL", miss),
        ("`report`: the server, per write and machine, when writes come singly", message),
        (f"`report`, when writes come {BATCH} at a time", shared),
        ("`heartbeat`: the server, per machine and second", heartbeat),
        (f"A follower, per key reported {BATCH} at a time", follower),
    ]:
        print(f"| {title} | {time_us:.2f} |")

    print("\n| Machines | Singly, all reread | Singly, a tenth reread | Batched, none reread |")
    print("|---|---|---|---|")
    for machines in 2, 10, 30, 100, 300, 1000:
        spare = BUDGET_US - machines * heartbeat
        costs = (message + miss, message + miss / 10, shared)
        rates = (float(f"{spare / (write + machines * cost):.2g}") for cost in costs)
        print(f"| {machines:,} | {' | '.join(f'{rate:,.0f}' for rate in rates)} |")


if __name__ == "__main__":
    main()
