"""Starting the server, who may connect, and the limits on what they send."""
import os
import socket
import stat
from pathlib import Path

import pytest

from harness import (BUILD, NOBODY, ROOT, as_nobody, eventually, larder, needs_root, refusal, run,
                     stats)
from wire import encode


def test_the_socket_is_private_and_goes_with_the_server(serve):
    server = serve("pages", "--size", "1M", umask=0)
    assert stat.S_IMODE(os.stat("socket").st_mode) == 0o600
    assert "already" in refusal("serve", "pages", "--socket", "socket")
    server.kill()
    serve("pages", "--socket-mode", "660").stop()
    assert not Path("socket").exists()


@pytest.mark.parametrize("words, remedy", [
    ("pages --size 1M", "--socket or --port"), ("pages --socket socket", "--size makes one"),
    ("pages --size 1M --port 0", "LARDER_PASSWORD"), ("pages --socket file", "not a socket"),
    ("pages --size 1M --socket socket --notify KEA", "as in Ex"),
    ("pages --size 1M --socket none/socket", "a folder that you may write"),
    (f"pages --socket {'s' * 200}", "1 to 107 bytes"), ("pages --socket s --bind ::1", "--port"),
])
def test_a_bad_start_leaves_nothing(folder, words, remedy):
    Path("file").write_text("mine")
    assert remedy in refusal("serve", *words.split())
    assert not list(folder.iterdir()) and os.listdir() == ["file"]


def test_the_server_grows_a_cache_and_never_shrinks_it(serve, pages):
    larder("set", "pages", "a", "1")
    for size, result in ("8M", 16 << 20), ("32mb", 32 << 20):
        server = serve("pages", "--size", size)
        assert server.connect()("GET a") == b"1" and stats()["size_bytes"] == result
        server.stop()


def test_a_cache_that_is_removed_is_an_error_until_it_is_made_again(serve, pages):
    client = serve("pages").connect()
    larder("rm", "pages")
    assert client("GET a").startswith("ERR")
    larder("create", "pages", "--size", "1M")
    eventually(lambda: client("INCR a") == 1)


@needs_root
def test_an_unprivileged_server_for_a_cache_that_root_made(serve):
    larder("create", "pages", "--size", "1M", "--owner", "nobody")
    assert "--owner nobody" in refusal("serve", "pages", "--socket", "socket")
    server = serve("pages", "--owner", "nobody", path="by-root")
    assert server.connect()("PING") == b"PONG" and os.stat("by-root").st_uid == NOBODY
    options = as_nobody()
    os.chown(".", NOBODY, NOBODY)
    assert serve("pages", **options).connect()("INCR n") == 1


def test_tcp_is_on_loopback_and_needs_the_password(serve):
    server = serve("pages", "--size", "1M", "--port", "0", password="pass word")
    listening = [row.split()[1] for row in Path("/proc/net/tcp").read_text().splitlines()
                 if row.split()[3] == "0A" and row.split()[1].endswith(f":{server.port:04X}")]
    assert listening == [f"0100007F:{server.port:04X}"]
    for client in server.connect(("127.0.0.1", server.port)), server.connect():
        for command in "SET a 1", "MULTI", "CLIENT LIST", "SUBSCRIBE a", "HELLO 3", "nothing":
            assert client(command).startswith("NOAUTH")
        assert client("AUTH pass").startswith("WRONGPASS")
        assert client("HELLO", 3, "AUTH", "default", "pass word")[5] == 3
        assert [client("GET a"), client("RESET"), client("GET a")[:6]] == [None, b"RESET", "NOAUTH"]
    for request in b"*11\r\n", b"*1\r\n$20000\r\n":
        client = server.connect()
        client.socket.sendall(request)
        assert "before AUTH" in client.read_to_end()[0]


@pytest.mark.parametrize("request_, cause", [
    (b"*x\r\n", "invalid multibulk length"), (b"*5000000\r\n", "the limit is 4194304"),
    (b"*1\r\nGET\r\n", "expected '$', got 'G'"), (b"*1\r\n$-1\r\n", "invalid bulk length"),
    (b"*1\r\n$600000000\r\n", "the limit is 536870912 bytes"), (b"*1\r\n$1\r\nab\r\n", "CRLF"),
    (b"*" + b"1" * 99, "invalid multibulk length"), (b'GET "a\r\n', "unbalanced quotes"),
    (b"x" * 70000, "too big inline request"), (b"POST / HTTP/1.1\r\n\r\nINCR n\r\n", "HTTP"),
], ids=range(10))
def test_a_malformed_request_closes_that_connection_alone(server, client, request_, cause):
    other = server.connect()
    other.socket.sendall(b"INCR n\r\n\r\n" + request_)
    first, error = other.read_to_end()
    assert first == 1 and cause in error and client("INCR n") == 2


def test_a_request_may_come_a_byte_at_a_time(client):
    for byte in encode("SET", "a", "b\r\nc") + b"GET a\n":
        client.socket.sendall(bytes([byte]))
    assert [client.read(), client.read()] == [b"OK", b"b\r\nc"]


def test_clients_past_the_limit_are_told_so(serve):
    server = serve("pages", "--size", "1M", "--max-clients", "2")
    first, second = server.connect(), server.connect()
    assert [first("PING"), second("PING")] == [b"PONG", b"PONG"]
    assert server.connect().read_to_end() == ["ERR max number of clients reached"]
    second.send("QUIT")
    assert second.read_to_end() == [b"OK"] and server.connect()("PING") == b"PONG"


def test_a_long_pipeline_may_be_sent_before_any_reply_is_read(client):
    client("SET", "a", "x" * 1000)
    client.socket.sendall(encode("GET", "a") * 50000)
    assert all(client.read() == b"x" * 1000 for _ in range(50000))


@pytest.mark.parametrize("hang_up", [socket.SHUT_WR, socket.SHUT_RDWR])
def test_what_a_client_sent_before_it_left_is_run(server, client, hang_up):
    other = server.connect()
    other.socket.sendall(b"INCR n\r\n" * 50000)
    other.socket.shutdown(hang_up)
    if hang_up == socket.SHUT_WR:
        assert other.read_to_end() == list(range(1, 50001))
    eventually(lambda: client("GET n") == b"50000" and client.info("connected_clients") == "1")


def test_a_client_that_does_not_read_holds_one_reply(server, client):
    client("SET", "big", "x" * 2000000)
    server.connect().socket.sendall(b"GET big\r\n" * 1000)
    eventually(lambda: int(client.info("mem_clients_normal")) > 1000000)
    assert client("PING") == b"PONG" and int(client.info("mem_clients_normal")) < 5000000


def test_past_the_limit_on_all_buffers_the_largest_client_goes(serve):
    server = serve("pages", "--size", "64M", "--max-buffers", "10M")
    client, modest, greedy = (server.connect() for _ in range(3))
    client("SET", "big", "x" * 1000000)
    modest.send("MGET big big")
    greedy.send("MGET" + " big" * 7)
    eventually(lambda: "--max-buffers" in server.log.read_text())
    assert greedy.read_to_end() == [] and len(modest.read()) == 2
    assert "buffers allow" in client("MGET" + " big" * 20)


def test_a_waiting_client_gives_back_the_buffer_of_an_earlier_command(server, client):
    other = server.connect()
    other.socket.sendall(encode("SET", "big", "x" * 5000000) + encode("BLPOP", "jobs", 0))
    eventually(lambda: client.info("blocked_clients") == "1")
    assert int(client.info("mem_clients_normal")) < 500000
    assert client("RPUSH jobs a") == 1 and [other.read(), other.read()] == [b"OK", [b"jobs", b"a"]]


@pytest.mark.unsanitized
def test_a_reply_has_a_limit(client):
    client("SET", "big", "x" * 10000000)
    assert "longer than 1G" in client("MGET" + " big" * 100000) and client("PING") == b"PONG"


def test_a_cursor_fits_a_double(client):
    client("MSET", *(word for key in range(3000) for word in (key, 1)))
    cursor, keys = b"0", []
    while cursor != b"0" or not keys:
        cursor, more = client(b"SCAN", cursor)
        assert int(cursor) < 2**53
        keys += more
    assert sorted(map(int, keys)) == list(range(3000))


def test_the_unit_is_valid(tmp_path):
    template = (ROOT / "tools/larder/serve/larder-serve@.service.in").read_text()
    unit = tmp_path / "larder-serve@pages.service"
    unit.write_text(template.replace("@PREFIX@", str(BUILD)))
    assert run("systemd-analyze", "verify", "--man=no", unit).stderr == b""
