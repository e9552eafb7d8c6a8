"""A server, and a client that shows exactly what the server sent."""
import os
import socket
import subprocess
from pathlib import Path

from harness import PATIENCE, eventually


class Status(bytes):
    pass


class Error(str):
    pass


def encode(*words):
    words = [word if isinstance(word, bytes) else str(word).encode("latin-1") for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words)


class Client:
    def __init__(self, address):
        self.socket = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(address)
        self.file = self.socket.makefile("rb")

    def send(self, *words):
        """One string is split at its spaces."""
        self.socket.sendall(encode(*(words[0].split() if len(words) == 1 else words)))

    def read_typed(self):
        """A reply as its first byte and its contents. Raises EOFError if the server has hung up."""
        try:
            line = self.file.readline()
        except ConnectionResetError:
            line = b""
        if not line.endswith(b"\r\n"):
            raise EOFError
        kind, text = chr(line[0]), line[1:-2]
        if kind in "$=" and text != b"-1":
            return kind, self.file.read(int(text) + 2)[:-2]
        if kind in "*~>%" and text != b"-1":
            return kind, [self.read_typed() for _ in range(int(text) * (2 if kind == "%" else 1))]
        return kind, None if kind in "$*_" else text

    def read(self):
        def plain(kind, value):
            if isinstance(value, list):
                return [plain(*element) for element in value]
            convert = {":": int, "+": Status, "-": lambda text: Error(text.decode("latin-1"))}
            return convert[kind](value) if kind in convert else value
        return plain(*self.read_typed())

    def __call__(self, *words):
        self.send(*words)
        return self.read()

    def transaction(self, *commands):
        assert self("MULTI") == b"OK"
        for command in commands:
            assert self(*([command] if isinstance(command, str) else command)) == b"QUEUED"
        return self("EXEC")

    def info(self, name):
        return dict(row.split(":") for row in self("INFO all").decode().split() if ":" in row)[name]

    def read_to_end(self):
        """The replies that come before the server hangs up."""
        replies = []
        try:
            while True:
                replies.append(self.read())
        except EOFError:
            return replies

    def close(self):
        self.file.close()
        self.socket.close()


class Server:
    def __init__(self, *words, path="socket", password=None, **options):
        self.path = path
        self.clients = []
        self.log = Path(f"{path}.log")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                ["larder", "serve", *words, "--socket", path], stderr=log,
                env={**os.environ, "LARDER_PASSWORD": password or ""}, **options)
        eventually(self.answers)

    def answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            client = Client(self.path)
        except (FileNotFoundError, ConnectionRefusedError):
            return False
        client.send("QUIT")
        replies = client.read_to_end()
        client.close()
        return replies

    @property
    def port(self):
        return int(self.log.read_text().split("listening on port ")[1].split()[0])

    def connect(self, address=None):
        self.clients.append(Client(address or self.path))
        return self.clients[-1]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        for client in self.clients:
            client.close()
        if self.process.returncode is None:
            self.process.terminate()
            assert self.process.wait(PATIENCE) == 0, self.log.read_text()
