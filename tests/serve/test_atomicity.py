"""What workers and other clients can see of a client's transactions, and what holds them up."""
import subprocess
import threading

import pytest

from harness import eventually, larder
from wire import encode

SLOW = "for i = 1, 3e7 do end return 1"


def worker(script):
    """A process that uses the cache directly."""
    process = subprocess.Popen(["larder", "shell", "pages"], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, text=True)
    process.stdin.write(script)
    process.stdin.close()
    return process


def in_worker(script):
    return larder("shell", "pages", input=script.encode()).split()


@pytest.mark.parametrize("add", [
    lambda client: client.transaction("HINCRBY h n 1", "EXPIRE h 100", "INCR other")[0],
    lambda client: client("HINCRBYFLOAT h n 1"),
    lambda client: client("EVAL", "return redis.call('hset', KEYS[1], 'n', "
                          "(redis.call('hget', KEYS[1], 'n') or 0) + 1) + 1", 1, "h"),
    lambda client: client("WATCH h") and
    client.transaction(["HSET", "h", "n", int(client("HGET h n") or 0) + 1]),
], ids=["multi", "steps", "script", "watch"])
def test_no_write_of_a_worker_is_lost(client, add):
    added = 0
    with worker("200000 HINCRBY h n 1") as other:
        reader = threading.Thread(target=other.stdout.read)
        reader.start()
        while other.poll() is None or added < 100:
            reply = add(client)
            assert not isinstance(reply, str), reply
            added += reply is not None
        reader.join()
    assert int(client("HGET h n")) == 200000 + added


@pytest.mark.parametrize("fill, change", [
    ("SET k 5", "INCR k\nDECR k"), ("SET k 5", "SET k 5"), ("SADD k a", "SADD k b\nSREM k b"),
    ("SET k 5", "EXPIRE k 100"), ("SET k 5", "FLUSHDB"), ("DEL k", "SET k 5")])
def test_a_watch_sees_any_change_by_a_worker(client, fill, change):
    client(fill)
    client("WATCH k")
    assert client.transaction("EXISTS k", "PING")[1] == b"PONG"
    client("WATCH k")
    in_worker(change)
    assert client.transaction("SET k mine") is None and client("MGET k") != [b"mine"]


def test_a_watch_covers_one_key(client):
    assert client("WATCH a b").startswith("CROSSSLOT")
    assert client.transaction("SET a 1", "SET b 1") == [b"OK", b"OK"]
    client("WATCH a")
    assert client("WATCH b").startswith("CROSSSLOT")
    assert [client(command) for command in ("MULTI", "SET a 2")] == [b"OK", b"QUEUED"]
    assert client("SET b 2").startswith("CROSSSLOT") and client("EXEC").startswith("EXECABORT")
    assert client("MGET a b") == [b"1", b"1"]


def test_a_refused_part_leaves_its_key_and_the_others_stand(serve):
    client = serve("pages", "--size", "2M", "--policy", "noeviction").connect()
    client("MSET a old gone 1")
    count = 0
    while client("SET", count, "x" * 20000) == b"OK":
        count += 1
    for size, error in (400000, "OOM"), (600000, "ERR"):
        client("SET gone 1")
        replies = client.transaction("APPEND a er", "GETDEL gone", ["APPEND", "a", "x" * size],
                                     "MGET a gone", "PING")
        assert [str(reply)[:3] for reply in replies[::2]] == [error, error, "b'P"]
        assert replies[1] == b"1" and client("MGET a gone") == [b"old", None]
    assert client("MSET", "a", "x" * 600000, 0, "small").startswith("ERR")
    assert client("MGET a 0") == [b"old", b"small"]


def test_commands_on_many_keys_keep_their_place(client):
    assert client.transaction("SADD a 1 2", "SADD b 2", "SINTER a b", "DBSIZE", "SCARD a") == \
        [2, 1, [b"2"], 2, 2]
    assert client.transaction("GET c", "FLUSHDB", "SET c 1", "KEYS *") == \
        [None, b"OK", b"OK", [b"c"]]
    assert "both before and after" in client.transaction("INCR c", "DBSIZE", "INCR c")
    assert client("GET c") == b"1"


def test_a_transaction_may_select(serve):
    client = serve("pages", "second", "--size", "1M").connect()
    assert client.transaction("INCR k", "SELECT 1", "INCRBY k 5", "SELECT 2", "GET k")[::2] == \
        [1, 5, b"5"]
    assert (client("GET k"), larder("get", "pages", "k")) == (b"5", "1")
    assert client("FLUSHALL") == b"OK" and in_worker("DBSIZE") == ["0"]


def start_slow_transaction(client):
    """It writes `first`, takes a while, and then writes `last`. Returns when it is half done."""
    commands = [["SET", "first", 1], *[["EVAL", SLOW, 0]] * 4, ["SET", "last", 1]]
    client.socket.sendall(b"".join(encode(*words) for words in [["MULTI"], *commands, ["EXEC"]]))
    eventually(lambda: in_worker("GET first"))


@pytest.mark.parametrize("look, whole", [
    ("MGET first last", [b"1", b"1"]), ("DBSIZE", 2), ("EXISTS last", 1), ("DEL last", 1)])
def test_no_client_sees_a_slow_transaction_half_done(server, client, look, whole):
    start_slow_transaction(server.connect())
    assert client(look) == whole


def test_other_keys_are_served_while_a_script_never_ends(server, client):
    stuck = server.connect()
    stuck.send("EVAL", "return string.find(string.rep('a', 99), string.rep('.*', 30) .. 'b')", 0)
    stuck.socket.setblocking(False)
    for count in range(1, 2000):
        assert client.transaction("INCR a", "INCR b") == [count, count]
    with pytest.raises(BlockingIOError):
        stuck.socket.recv(1)
    stuck.socket.setblocking(True)
    assert "2 seconds" in stuck.read() and stuck("EVAL", "return 1", 0) == 1


def test_no_client_sees_a_large_mset_half_done(server):
    def write(client, value):
        for _ in range(15):
            assert client("MSET", *(word for key in keys for word in (key, value))) == b"OK"

    keys = [f"key{number}" for number in range(20000)]
    writers = [threading.Thread(target=write, args=[server.connect(), value]) for value in "ab"]
    reader = server.connect()
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        assert len(set(reader("MGET", *keys[::1999]))) == 1
    assert len(set(reader("MGET", *keys))) == 1


def test_a_killed_server_leaves_each_keys_part_whole(serve):
    for trial in range(1, 6):
        server = serve("pages", "--size", "8M")
        commands = [["MULTI"], *(["HINCRBY", key, field, 1] for field in range(300)
                                 for key in "ab"), ["EXEC"]]
        client = server.connect()
        client.socket.sendall(b"".join(encode(*words) for words in commands) * 50)
        for _ in range(trial * len(commands)):
            client.read()
        server.kill()
        assert [len(set(in_worker(f"HVALS {key}"))) for key in "ab"] == [1, 1]
    larder("check", "pages")


def test_a_server_that_is_told_to_end_finishes_its_transaction(server):
    client = server.connect()
    start_slow_transaction(client)
    server.process.terminate()
    assert client.read_to_end()[-1] == [b"OK", 1, 1, 1, 1, b"OK"]
    assert in_worker("GET last") == ["1"]
