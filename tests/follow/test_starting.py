"""URLs, passwords, and the messages when following cannot start."""

import socket
from pathlib import Path

import pytest
from rig import (SECRET, Machine, Node, Server, cleanup, eventually, fork, refusal, reserve_port,
                 tool)

import larder


@pytest.mark.parametrize("url, variable", [
    ("redis://:{escaped}@127.0.0.1:{port}/3", None),
    ("redis://{escaped}@127.0.0.1:{port}/3/", None),
    (" REDIS://default:{escaped}@localhost:{port}?db=3\r\n", None),
    ("valkey://127.0.0.1:{port}/3?username=default&password={escaped}", None),
    ("unix://:{escaped}@{socket}?db=3", None),
    ("unix://{socket}?db=3", "LARDER_PASSWORD"),
    ("redis://default:@127.0.0.1:{port}/3", "REDISCLI_AUTH"),
])
def test_a_password_works_and_is_never_shown(url, variable, monkeypatch):
    password = f"{SECRET} @/%s"
    server = Server("--requirepass", password)
    if variable:
        monkeypatch.setenv(variable, password)
    machine = Machine(
        url.format(escaped=f"{SECRET}%20%40%2F%25s", port=server.port, socket=server.socket))
    near = machine.near(server, password=password, db=3)
    near.set("k", "v")
    machine.wait_for_copy(near, "k", b"v")

    server.kill()
    eventually(lambda: "the link is down" in machine.log())
    for shown in (Path(f"/proc/{machine.follower.pid}/cmdline").read_bytes(),
                  Path(machine.cache.info()["path"]).read_bytes(), machine.log().encode()):
        assert SECRET.encode() not in shown


@pytest.mark.parametrize("settings, url, cause", [
    (["--requirepass", "right"], "redis://:{secret}@{host}", "wrong password"),
    (["--requirepass", "right"], "redis://{host}", "needs a password"),
    ([], "redis://:{secret}@{host}", "has no password"),
    (["--rename-command", "AUTH", ""], "redis://:{secret}@{host}", "refused the login"),
    (["--rename-command", "HELLO", ""], "redis://{host}", "does not offer client tracking"),
    (["--rename-command", "CLIENT", ""], "redis://{host}", "does not offer client tracking"),
    ([], "redis://{host}/99", "DB index is out of range"),
])
def test_a_server_that_will_not_do(settings, url, cause):
    server = Server(*settings)
    assert cause in refusal(url.format(secret=SECRET, host=f"127.0.0.1:{server.port}"))


def test_the_least_rights_that_a_follower_needs(server):
    url = f"redis://follower:{SECRET}@127.0.0.1:{server.port}"
    server.do("ACL", "SETUSER", "follower", "on", f">{SECRET}", "resetchannels", "+ping",
              "+client|tracking", "+subscribe")
    assert "subscribe to __redis__:invalidate" in refusal(url)
    server.do("ACL", "SETUSER", "follower", "&__redis__:invalidate", "%R~*")
    machine = Machine(url)
    server.do("SET", "k", "v")
    eventually(lambda: machine.cache.stats()["invalidations"])


def test_an_unreachable_server():
    port = reserve_port()
    assert f"127.0.0.1:{port}: Connection refused" in refusal(f"redis://:{SECRET}@127.0.0.1:{port}")
    assert "No such file" in refusal(f"unix://{larder._native.folder()}/no.sock")


def test_a_server_of_another_kind():
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))

    def answer():
        client = listener.accept()[0]
        client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        while client.recv(100):
            pass

    fork(answer)
    assert "Redis protocol" in refusal(f"redis://127.0.0.1:{listener.getsockname()[1]}")


def test_a_replica_and_a_node_of_no_cluster(server):
    assert "is a replica" in refusal(Server("--replicaof", "127.0.0.1", str(server.port)).url)
    assert "no cluster that has slots" in refusal(Node().url)


@pytest.mark.parametrize("words, cause", [
    ("{host}", "URL"),
    ("http://:{secret}@{host}", "neither redis:// nor unix://"),
    ("rediss://:{secret}@{host}", "no TLS"),
    ("redis://:a@b{secret}@{host}", "percent-encode"),
    ("redis://:{secret}/a@{host}", "percent-encode"),
    ("redis://127.0.0.1:{port}/{secret}@{host}", "database that is not a number"),
    ("redis://127.0.0.1:{port}#{secret}@{host}", "malformed"),
    ("redis://127.0.0.1:{port}?{secret}@{host}", "parameter"),
    ("redis://:{secret}%00@{host}", "NUL"),
    ("redis://{host}/0/1", "extra text"),
    ("redis://127.0.0.1:70000", "port"),
    ("unix://relative/path", "absolute path"),
    ("unix:///" + "x" * 300, "too long"),
    ("redis://{host} --password={secret}", "no option --password"),
    ("redis://{host} --max-stale 1ms", "--max-stale takes"),
    ("redis://{host} --prefix user:*", "not a pattern"),
    ("redis://{host} --prefix " + "x" * 128, "at most 127 bytes"),
    ("redis://{host}" + "".join(f" --prefix {n}:" for n in range(33)), "at most 32 prefixes"),
], ids=lambda text: text[:40])
def test_bad_arguments(words, cause):
    port = reserve_port()
    line = words.format(secret=SECRET, host=f"127.0.0.1:{port}", port=port)
    assert cause in refusal(*line.split())


def test_a_wrong_name_or_order(server):
    assert "there is no cache 'typo'" in tool("follow", "typo", server.url, status=2)
    message = tool("follow", f"redis://:{SECRET}@127.0.0.1:{server.port}", "near", status=2)
    assert "comes before the URL" in message and SECRET not in message
