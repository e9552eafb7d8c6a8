"""A server on loopback, and any number of caches that follow it."""

import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack

import redis

import larder


class Deployment(ExitStack):
    """Everything that it starts ends with its `with` block."""

    def __enter__(self) -> "Deployment":
        self._folder = self.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm"))
        self.followers: list[subprocess.Popen[bytes]] = []
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.client = redis.Redis("127.0.0.1", self.port)
        self.server = self._start(
            self._listens,
            *("redis-server", "--bind", "127.0.0.1", "--port", str(self.port)),
            *("--save", "", "--dir", self._folder),
        )
        return self

    def add_machine(self, size: str) -> larder.Cache:
        """Return a new cache, once its link is up."""
        name = f"{self._folder}/larder.{len(self.followers)}"
        cache = self.enter_context(larder.Cache(name, size))
        command = "larder", "follow", name, f"redis://127.0.0.1:{self.port}"
        self.followers.append(self._start(lambda: cache.stats()["link_up"] == 1, *command))
        return cache

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _start(self, ready: Callable[[], bool], *command: str) -> "subprocess.Popen[bytes]":
        log = self.enter_context(tempfile.TemporaryFile("w+"))
        process = self.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        self.callback(process.kill)
        while not ready():
            if process.poll() is not None:
                log.seek(0)
                message = f"{command[0]} did not start: {log.read()}"
                self.close()
                raise SystemExit(message)
            time.sleep(0.005)
        return process
