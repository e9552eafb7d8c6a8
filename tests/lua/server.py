"""An nginx master with two workers, which run the Lua that is posted to their unix socket."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from programs import BUILD, PATIENCE, run, wait_until

HERE = Path(__file__).parent
MODULES = "/usr/lib/nginx/modules"
WORKERS = 2
M = 1 << 20

IS_ROOT = os.geteuid() == 0
as_root = pytest.mark.skipif(not IS_ROOT, reason="only root runs workers as another user")
# As on a real server, the workers leave root behind if they can.
USER = "user www-data;" if IS_ROOT else ""
OWNER = "www-data" if IS_ROOT else None

CONFIG = """
load_module {modules}/ndk_http_module.so;
load_module {modules}/ngx_http_lua_module.so;
{main}
daemon off;
env LARDER_DIR;
worker_processes {workers};
pid {folder}/nginx.pid;
error_log {folder}/error.log notice;
events {{}}
http {{
    access_log off;
    {temp_paths}
    client_body_buffer_size 1m;
    keepalive_requests 1000000;
    keepalive_timeout {patience};
    {http}
    init_by_lua_block {{
        local larder = require("resty.larder")
        package.loaded.handler = dofile("{here}/handler.lua")
        {init}
    }}
    server {{
        listen unix:{folder}/nginx.sock;
        location / {{ content_by_lua_block {{ require("handler")() }} }}
    }}
}}
"""


class LuaError(Exception):
    pass


def tool(*words):
    """Run the command-line tool, and return its JSON."""
    return json.loads(run(BUILD / "bin/larder", *words, "--json"))


class Connection(http.client.HTTPConnection):
    """It stays with the worker that accepts it."""

    def __init__(self, path):
        super().__init__("nginx")
        self.path = path

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(PATIENCE)
        self.sock.connect(str(self.path))

    def begin(self, code):
        """Start some Lua, in which `dict` is the dictionary."""
        self.request("POST", "/", code.encode())

    def finish(self):
        """Return the list of that code's results."""
        succeeded, *results = json.loads(self.getresponse().read())
        if not succeeded:
            raise LuaError(results[0])
        return results

    def run(self, code):
        self.begin(code)
        return self.finish()


class Nginx:
    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "error.log"
        self.log.touch()
        self.master = None
        self.connections = []
        self.edit()

    def edit(self, options='size = "4M"', init=None, main=USER, http=None):
        """Write nginx.conf anew."""
        (self.folder / "nginx.conf").write_text(CONFIG.format(
            modules=MODULES, folder=self.folder, here=HERE, workers=WORKERS, patience=PATIENCE,
            main=main,
            init=init or f'larder.shared("pages", {{{options}}})',
            http=f'lua_package_path "{BUILD}/lua/?.lua;;";' if http is None else http,
            temp_paths=" ".join(f"{kind}_temp_path {self.folder}/temp;" for kind in
                                ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))))
        return self

    def command(self, *words):
        return ["/usr/sbin/nginx", "-c", self.folder / "nginx.conf", *words]

    def logged(self, pattern):
        return re.findall(pattern, self.log.read_text())

    def complaints(self):
        """Return what was logged as an error or worse, apart from the tests' own kills."""
        return [line for line in self.logged(r".*\[(?:error|crit|alert|emerg)\].*")
                if "exited on signal 9" not in line]

    def workers(self):
        children = Path(f"/proc/{self.master.pid}/task/{self.master.pid}/children")
        return set(map(int, children.read_text().split()))

    def await_workers(self, former=frozenset()):
        def replaced():
            assert self.master.poll() is None, self.log.read_text()
            workers = self.workers()
            return len(workers) == WORKERS and not workers & former

        wait_until(replaced)

    def start(self):
        self.master = subprocess.Popen(self.command())
        self.await_workers()
        return self

    def refusal(self):
        """Return what nginx says as it fails to start."""
        said = run(*self.command(), status=1)
        self.log.write_text("")
        return said

    def reload(self):
        former = self.workers()
        self.master.send_signal(signal.SIGHUP)
        self.await_workers(former)

    def kill(self, worker):
        os.kill(worker, signal.SIGKILL)
        self.await_workers({worker})

    def stop(self):
        for connection in self.connections:
            connection.close()
        if self.master:
            self.master.terminate()
            assert self.master.wait(PATIENCE) == 0

    def connect(self):
        self.connections.append(Connection(self.folder / "nginx.sock"))
        return self.connections[-1]

    def connect_to(self, worker):
        """Stop the other workers meanwhile, so that this one accepts."""
        others = self.workers() - {worker}
        for other in others:
            os.kill(other, signal.SIGSTOP)
            wait_until(lambda: ") T" in Path(f"/proc/{other}/stat").read_text())
        try:
            connection = self.connect()
            assert connection.run("return ngx.worker.pid()") == [worker]
        finally:
            for other in others:
                os.kill(other, signal.SIGCONT)
        return connection

    def run(self, code):
        connection = Connection(self.folder / "nginx.sock")
        try:
            return connection.run(code)
        finally:
            connection.close()

    def run_in_each_worker(self, code):
        """Run it in all of them at once."""
        connections = [self.connect_to(worker) for worker in self.workers()]
        for connection in connections:
            connection.begin(code)
        return [connection.finish() for connection in connections]
