"""Writers race readers on two machines, while followers, servers and the network fail."""

import os
import random
import signal
import time
from contextlib import suppress

from rig import UPSTREAM_ERRORS, Cable, Cluster, Machine, Server, eventually, fork, forking

BOUND = 0.3
KEYS = [f"{{{tag}}}{number}" for tag in "abc" for number in range(4)]
VERSIONS = 100_000
# redis-py 4.3 raises AttributeError when it is sent to a node that it does not know yet.
CLIENT_ERRORS = (*UPSTREAM_ERRORS, AttributeError)


class Race:
    """Each key has one writer, who stores 1, 2, 3 and so on, and notes when each was replaced."""

    def __init__(self, upstream, machines):
        self.upstream, self.machines = upstream, machines
        self.replaced = {key: forking.RawArray("d", VERSIONS) for key in KEYS}
        self.over = forking.RawValue("b")
        self.workers = [fork(self._read, machine) for machine in machines]
        self.workers += [fork(self._write, machine, KEYS[number::2])
                         for number, machine in enumerate(machines)]

    def _requests(self, machine, keys, pause):
        near = eventually(lambda: machine.near(self.upstream))
        choose = random.Random(machine.name).choice
        while not self.over.value:
            yield near, choose(keys)
            time.sleep(pause)

    def _write(self, machine, keys):
        tried, acknowledged = dict.fromkeys(keys, 0), dict.fromkeys(keys, 0)
        for near, key in self._requests(machine, keys, 0.005):
            tried[key] += 1
            with suppress(*CLIENT_ERRORS):
                near.set(key, tried[key])
                for older in range(acknowledged[key], tried[key]):
                    self.replaced[key][older] = time.monotonic()
                acknowledged[key] = tried[key]
                assert near.get(key) in (b"%d" % tried[key], None), "a writer missed its own write"

    def _read(self, machine):
        for near, key in self._requests(machine, KEYS, 0.0002):
            with suppress(*CLIENT_ERRORS):
                start = time.monotonic()
                replaced = self.replaced[key][int(near.get(key) or -1)]
                assert not replaced or start - replaced <= BOUND, f"{start - replaced} s stale"

    def recover(self):
        """Wait until both machines serve from their caches."""
        for machine in self.machines:
            hits = machine.cache.stats()["hits"]
            eventually(lambda: machine.cache.stats()["hits"] > hits + 100 and machine.is_up()
                       or not all(worker.is_alive() for worker in self.workers))

    def finish(self):
        self.recover()
        self.over.value = True
        for worker in self.workers:
            worker.join()
            assert worker.exitcode == 0

        time.sleep(BOUND)
        client = self.upstream.connect()
        truth = [client.get(key) for key in KEYS]
        for machine in self.machines:
            assert machine.near(self.upstream).mget(KEYS) == truth


def outage(begin, end):
    begin()
    time.sleep(2 * BOUND)
    end()


def pause(process):
    outage(lambda: os.kill(process.pid, signal.SIGSTOP),
           lambda: os.kill(process.pid, signal.SIGCONT))


def test_one_server():
    server = Server()
    cable = Cable(server)
    one, two = (Machine(url, name=name, bound=f"{BOUND}s")
                for name, url in [("one", server.url), ("two", cable.url)])
    race = Race(server, [one, two])
    for fault in [
        lambda: outage(one.kill, one.follow),
        lambda: pause(two.follower),
        lambda: outage(server.kill, server.start),
        lambda: pause(cable.process),
        lambda: outage(cable.cut, cable.plug),
        lambda: (cable.cut(), cable.plug()),
    ]:
        race.recover()
        fault()
    race.finish()


def test_a_cluster():
    cluster = Cluster()
    first, second, third = cluster.nodes
    replica = cluster.add(replica_of=first)
    one, two = (Machine(cluster.url, name=name, bound=f"{BOUND}s") for name in ("one", "two"))
    race = Race(cluster, [one, two])

    def hand_over():
        """An orderly failover, as one after a death may itself bring older values back."""
        while not replica.is_primary():
            replica.cluster("FAILOVER")
            time.sleep(1)

    for fault in [
        lambda: pause(one.follower),
        lambda: cluster.move("{c}", second, third),
        lambda: outage(two.kill, two.follow),
        lambda: cluster.move("{a}", third, cluster.add()),
        hand_over,
    ]:
        race.recover()
        fault()
        time.sleep(2 * BOUND)
    race.finish()
