"""Real servers on loopback, and machines that follow them. Everything ends with its test."""

import multiprocessing
import os
import select
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import redis

import larder
from programs import listening

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
TOOL = BUILD / "bin/larder"
PATIENCE = 60  # Seconds before a test gives up on something that should take none.
SECRET = "s3cr3t"
UPSTREAM_ERRORS = (redis.RedisError, redis.exceptions.RedisClusterException)

forking = multiprocessing.get_context("fork")
cleanup = ExitStack()


def eventually(look):
    """Wait for a true result, ignoring errors from a server."""
    give_up = time.monotonic() + PATIENCE
    while time.monotonic() < give_up:
        with suppress(*UPSTREAM_ERRORS):
            if seen := look():
                return seen
        time.sleep(0.01)
    raise AssertionError("it never came true")


def tool(*words, status=0):
    """Return all that the tool prints."""
    done = subprocess.run([TOOL, *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, timeout=PATIENCE)
    assert done.returncode == status, done.stdout
    return done.stdout


def refusal(url, *flags, name="near"):
    """Return the one line that `larder follow` ends with, having left the cache alone."""
    with larder.Cache(name, size="1M") as cache:
        cache.set("k", "kept")
        message = tool("follow", name, url, *flags, status=2)
        assert cache.link() is None and cache.get("k") == "kept"
    assert message.count("\n") == 1 and SECRET not in message
    return message


def spawn(*command, **options):
    process = cleanup.enter_context(subprocess.Popen(command, **options))
    cleanup.callback(process.kill)
    return process


def fork(work, *args):
    process = forking.Process(target=work, args=args)
    process.start()
    cleanup.callback(process.join)
    cleanup.callback(process.kill)
    return process


def reserve_port():
    """A port that no one else is given, though a server with SO_REUSEADDR may listen on it."""
    holder = cleanup.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


class Server:
    def __init__(self, *settings):
        self.folder = cleanup.enter_context(tempfile.TemporaryDirectory())
        self.port = reserve_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.socket = f"{self.folder}/socket"
        self.settings = settings
        self.client = self.connect()
        self.do = self.client.execute_command
        self.start()

    def connect(self, **options):
        return redis.Redis("127.0.0.1", self.port, socket_timeout=PATIENCE, **options)

    def start(self):
        self.process = spawn(
            os.environ.get("REDIS_SERVER", "redis-server"), "--bind", "127.0.0.1",
            "--port", str(self.port), "--unixsocket", self.socket, "--dir", self.folder,
            "--save", "", "--repl-diskless-sync-delay", "0", *self.settings,
            stdout=subprocess.DEVNULL)
        eventually(self._listens)

    def _listens(self):
        assert self.process.poll() is None, "the server did not start"
        return listening(self.socket)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Node(Server):
    def __init__(self):
        self.bus = reserve_port()
        super().__init__("--cluster-enabled", "yes", "--cluster-port", str(self.bus),
                         "--cluster-node-timeout", "1500", "--cluster-replica-validity-factor", "0",
                         "--cluster-allow-replica-migration", "no")
        self.id = self.cluster("MYID").decode()

    def cluster(self, *words):
        self.client.response_callbacks.pop("CLUSTER", None)
        return self.do("CLUSTER", *words)

    def is_primary(self):
        return self.do("ROLE")[0] == b"master"


class Cluster:
    """Three primaries. The keys {b}, {c} and {a} are in the first, second and third."""

    def __init__(self):
        self.nodes = [Node() for _ in range(3)]
        self.url = self.nodes[0].url
        for epoch, (node, slots) in enumerate(
                zip(self.nodes, [(0, 5460), (5461, 10922), (10923, 16383)]), 1):
            node.cluster("SET-CONFIG-EPOCH", epoch)
            node.cluster("ADDSLOTSRANGE", *slots)
        self._meet()

    def _meet(self):
        for number, node in enumerate(self.nodes):
            for other in self.nodes[:number]:
                node.cluster("MEET", "127.0.0.1", other.port, other.bus)
        eventually(lambda: all(
            b"cluster_state:ok" in node.cluster("INFO")
            and all(other.id.encode() in node.cluster("NODES") for other in self.nodes)
            for node in self.nodes))

    def add(self, replica_of=None):
        node = Node()
        self.nodes.append(node)
        self._meet()
        if replica_of:
            node.cluster("REPLICATE", replica_of.id)
            eventually(lambda: node.client.info()["master_link_status"] == "up" and all(
                other.cluster("REPLICAS", replica_of.id) for other in self.nodes))
        return node

    def begin_move(self, key, source, target):
        slot = source.cluster("KEYSLOT", key)
        target.cluster("SETSLOT", slot, "IMPORTING", source.id)
        source.cluster("SETSLOT", slot, "MIGRATING", target.id)
        return slot

    def move(self, key, source, target):
        """Move a key's slot, as redis-cli does."""
        slot = self.begin_move(key, source, target)
        while keys := source.cluster("GETKEYSINSLOT", slot, 100):
            source.do("MIGRATE", "127.0.0.1", target.port, "", 0, PATIENCE * 1000, "KEYS", *keys)
        for node in target, source:
            node.cluster("SETSLOT", slot, "NODE", target.id)

    def connect(self, **options):
        return redis.RedisCluster("127.0.0.1", self.nodes[2].port, **options)


class Cable:
    """A relay to a server. Stopping its process is a network that drops everything.

    `edit` may change whatever passes, in either direction.
    """

    def __init__(self, server, edit=lambda data: data):
        self.edit = edit
        self.port, self.far_port = reserve_port(), server.port
        self.url = f"redis://127.0.0.1:{self.port}"
        self.plug()

    def plug(self):
        with socket.create_server(("127.0.0.1", self.port)) as listener:
            self.process = fork(self._relay, listener)

    def cut(self):
        self.process.kill()
        self.process.join()

    def _relay(self, listener):
        peers = {}
        while True:
            ready = select.select([listener, *peers], [], [])[0][-1]
            if ready is listener:
                near, far = listener.accept()[0], socket.socket()
                far.connect_ex(("127.0.0.1", self.far_port))
                peers |= {near: far, far: near}
                continue
            with suppress(OSError):
                if data := ready.recv(65536):
                    peers[ready].sendall(self.edit(data))
                    continue
            peers.pop(peers.pop(ready)).close()
            del ready


class Machine:
    """A cache and its follower. The bound is long, so that only a report drops a key in time."""

    def __init__(self, url, *flags, name="near", bound="10m"):
        self.name = name
        self.cache = cleanup.enter_context(larder.Cache(name, size="4M"))
        self.command = [TOOL, "follow", name, url, *flags, *(["--max-stale", bound] * bool(bound))]
        self.output = cleanup.enter_context(tempfile.NamedTemporaryFile("a"))
        self.follow()

    def follow(self):
        self.follower = spawn(*self.command, stdout=self.output, stderr=self.output)
        eventually(self._vouches)

    def _vouches(self):
        assert self.follower.poll() is None, self.log()
        link = self.cache.link()
        return link and link["up"] and link["follower"] == self.follower.pid

    def kill(self):
        self.follower.kill()
        self.follower.wait()

    def is_up(self):
        return self.cache.stats()["link_up"]

    def log(self):
        return Path(self.output.name).read_text()

    def near(self, upstream, **options):
        return larder.NearCache(self.cache, upstream.connect(**options))

    def wait_for_copy(self, near, key, value):
        """Wait until the cache has this copy, and no report is still on its way to drop it."""
        def settled():
            before = self.cache.stats()["invalidations"]
            near.get(key)
            time.sleep(0.02)
            return self.cache.stats()["invalidations"] == before and self.cache.get(key) == value
        eventually(settled)
