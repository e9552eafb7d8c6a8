"""A real server on a unix socket, whose files are in the current folder."""
import os
import subprocess
from pathlib import Path

import redis

from harness import PATIENCE, eventually

PROGRAM = os.environ.get("REDIS_SERVER", "redis-server")


class Server:
    def __init__(self, *settings):
        self.socket = os.path.abspath("socket")
        self.process = subprocess.Popen(
            [PROGRAM, "--port", "0", "--unixsocket", self.socket, "--dir", ".", "--save", "",
             "--repl-diskless-sync-delay", "0", *settings], stdout=subprocess.DEVNULL)
        self.client = redis.Redis(unix_socket_path=self.socket, socket_timeout=PATIENCE)
        eventually(self._ready)

    def _ready(self):
        assert self.process.poll() is None, "the server did not start"
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def stop(self):
        self.client.connection_pool.disconnect()
        self.process.kill()
        self.process.wait()

    def do(self, line):
        return self.client.execute_command(*line.split())

    def knows(self, command):
        self.client.response_callbacks.pop("COMMAND", None)
        return self.do(f"COMMAND INFO {command}") != [None]

    def save(self):
        self.client.save()
        return Path("dump.rdb").read_bytes()

    def fill(self, values):
        with self.client.pipeline(transaction=False) as pipe:
            for key, value in values.items():
                if isinstance(value, bytes):
                    pipe.set(key, value)
                elif isinstance(value, dict):
                    if isinstance(next(iter(value.values())), bytes):
                        pipe.hset(key, mapping=value)
                    else:
                        pipe.zadd(key, value)
                elif isinstance(value, list):
                    pipe.rpush(key, *value)
                else:
                    pipe.sadd(key, *sorted(value))
            pipe.execute()

    def values(self):
        client = self.client
        read = {b"string": client.get, b"hash": client.hgetall, b"set": client.smembers,
                b"list": lambda key: client.lrange(key, 0, -1),
                b"zset": lambda key: dict(client.zrange(key, 0, -1, withscores=True))}
        return {key: read[client.type(key)](key) for key in client.keys()}
