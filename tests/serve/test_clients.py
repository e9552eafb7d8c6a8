"""Redis's own tools and the usual clients, as Debian has them."""
import json
import os
import re
import socket
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import redis

from harness import eventually, larder, run
from wire import encode

CLIENTS = Path(__file__).parent / "clients"


def cli(*words, **options):
    done = run("redis-cli", "-s", "socket", *words, **options)
    assert done.stderr == b""
    return done.stdout.decode()


def output_of(*words, **options):
    return run(*words, os.path.abspath("socket"), **options).stdout.decode()


def test_redis_cli_loads_and_surveys(server, client):
    commands = [encode("SET", f"key{n}", "x" * n) for n in range(300)]
    commands += [encode("RPUSH", "queue", *range(999)), *[encode("GET", "key7")] * 20000]
    assert "errors: 0, replies: 20301" in cli("--pipe", input=b"".join(commands))
    assert len(cli("--scan", "--pattern", "key*").split()) == 300
    assert """list found '"queue"' has 999 items""" in cli("--bigkeys")
    assert re.search(r"""string found '"key29\d"' has 3\d\d bytes""", cli("--memkeys"))
    assert 'counter: 255\tkeyname: "key7"' in cli("--hotkeys")
    assert cli("-3", "HELLO", "3").split()[:2] == ["server", "redis"]
    assert "key [NX|XX] [GT|LT] [CH] [INCR] score member [score member ...]" in cli("HELP", "ZADD")

    with subprocess.Popen(["stdbuf", "-oL", "redis-cli", "-s", "socket", "--stat"],
                          stdout=subprocess.PIPE, text=True) as stat:
        row = [stat.stdout.readline() for _ in range(3)][-1].split()
        stat.terminate()
    assert row[0] == "301" and row[2:4] == ["2", "0"] and int(row[4]) > 20301


def test_redis_benchmark(server):
    done = run("redis-benchmark", "-s", "socket", "-n", "500", "-r", "100", "--csv")
    assert done.stderr == b"" and len(done.stdout.splitlines()) >= 20


def test_the_exporter(server, client):
    def scrape():
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as page:
                return dict(row.rsplit(" ", 1) for row in page.read().decode().splitlines())
        except OSError:
            return None

    client("SET a 1 EX 1000")
    client("SET b 1")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(["prometheus-redis-exporter", f"-web.listen-address=127.0.0.1:{port}",
                           f"-redis.addr=unix://{os.path.abspath('socket')}"]) as exporter:
        try:
            metrics = eventually(scrape)
        finally:
            exporter.terminate()
    assert [float(metrics[f"redis_{name}"]) for name in (
        "up", 'db_keys{db="db0"}', 'db_keys_expiring{db="db0"}', "config_maxmemory",
        'commands_total{cmd="set"}', 'exporter_last_scrape_error{err=""}')] == \
        [1, 2, 1, 64 << 20, 2, 0]


def test_redis_py(server):
    def count_under_lock(_):
        with peer.lock("lock", timeout=60, sleep=0.001) as lock:
            assert lock.extend(10) and lock.reacquire()
            peer.set("locked", int(peer.get("locked") or 0) + 1)
        peer.transaction(count_if_unchanged, "watched")

    def count_if_unchanged(pipe):
        count = int(pipe.get("watched") or 0)
        pipe.multi()
        pipe.set("watched", count + 1)

    peer = redis.Redis(unix_socket_path="socket", client_name="web")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_under_lock, range(200)))
    pipeline = peer.pipeline().mget("locked", "watched").incr("n").expire("n", 9, nx=True)
    assert pipeline.execute() == [[b"200", b"200"], 1, True]
    peer.script_flush()
    count_under_lock(0)
    assert peer.info()["db0"]["keys"] == 3 and peer.command()["mset"]["step_count"] == 2
    with pytest.raises(redis.ResponseError, match="one key at a time"):
        peer.rename("n", "m")


def test_django_and_django_redis(serve):
    serve("pages", "second", "--size", "1M")
    assert output_of(sys.executable, CLIENTS / "django_caches.py") == "done\n"


def test_node_redis(server):
    modules = os.environ.get("NODE_PATH", "/usr/share/nodejs")
    assert output_of("node", CLIENTS / "node_redis.js",
                     env={**os.environ, "NODE_PATH": modules}) == "done\n"


def test_phpredis_sessions(server):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: json.loads(output_of("php", CLIENTS / "session.php")),
                           range(12))
    assert sorted(results) == [[visit, [True, False], "a"] for visit in range(1, 13)]
    assert larder("scan", "pages").count("PHPREDIS_SESSION") == 1


def test_rails(server, client):
    assert json.loads(output_of("ruby", CLIENTS / "rails_store.rb")) == \
        ["made", {"a": 1, "b": [2]}, False, [1, 2], False]
    assert 0 < client("TTL app:hits") <= 60
