"""A PHP-FPM master that serves app.php, with a unix socket for each pool."""

import json
import os
import shutil
import signal
import subprocess
import time
from urllib.parse import quote

import pytest

from interpreter import HERE, LARDER, TIMEOUT, output

VERSION = output("php", "-n", "-r", "echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION;")
WORKERS = 4

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root runs pools as other users")
# As on a real server, the workers leave root behind if they can.
WWW = ["user=www-data"] if os.geteuid() == 0 else []


def until(condition):
    """Return the first true answer."""
    deadline = time.monotonic() + TIMEOUT
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return answer


class Fpm:
    def __init__(self, folder, pools, settings):
        """Pools holds the lines of each pool's section, and settings those of php.ini."""
        self.folder = folder
        self.log = folder / "fpm.log"
        self.log.touch()
        for script in "app.php", "helpers.php":
            shutil.copyfile(HERE / script, folder / script)
            (folder / script).chmod(0o644)

        lines = ["[global]", f"error_log={self.log}", "daemonize=no"]
        for name, own in pools.items():
            lines += [f"[{name}]", f"listen={folder}/{name}.sock", "pm=static",
                      f"pm.max_children={WORKERS}", f"env[LARDER_DIR]={folder}", *own]
        (folder / "fpm.conf").write_text("\n".join(lines))
        self.edit(*settings)
        self.starts = 0
        self.master = subprocess.Popen(
            [f"/usr/sbin/php-fpm{VERSION}", "--allow-to-run-as-root", "-y", folder / "fpm.conf",
             "-c", folder / "php.ini"],
            env={**os.environ, "PHP_INI_SCAN_DIR": ""},
        )

    def edit(self, *settings):
        """Write php.ini anew."""
        (self.folder / "php.ini").write_text(
            "\n".join([f"extension={LARDER}", "html_errors=0", "log_errors=0", *settings])
        )

    def await_start(self):
        self.starts += 1

        def started():
            assert self.master.poll() is None, self.log.read_text()
            return self.log.read_text().count("ready to handle connections") == self.starts

        until(started)

    def reload(self):
        self.master.send_signal(signal.SIGUSR2)
        self.await_start()

    def stop(self):
        self.master.terminate()
        self.master.wait(TIMEOUT)

    def begin(self, action, *arguments, pool="www"):
        request = {
            "REQUEST_METHOD": "GET",
            "SCRIPT_FILENAME": str(self.folder / "app.php"),
            "QUERY_STRING": quote(json.dumps([action, arguments])),
        }
        return subprocess.Popen(
            ["/usr/bin/cgi-fcgi", "-bind", "-connect", self.folder / f"{pool}.sock"],
            env=request, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
        )

    def call(self, action, *arguments, pool="www"):
        return json.loads(body(self.begin(action, *arguments, pool=pool)))

    def call_at_once(self, count, action, *arguments):
        requests = [self.begin(action, *arguments) for _ in range(count)]
        return [json.loads(body(request)) for request in requests]


def body(request):
    return request.communicate(timeout=TIMEOUT)[0].partition("\n\n")[2]
