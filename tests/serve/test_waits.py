"""Blocking pops, and events."""
import subprocess
import threading

import pytest

from harness import eventually, larder, refusal

EXPIRED = b"__keyevent@0__:expired"


def in_worker(script, name="pages"):
    return larder("shell", name, input=script.encode()).split()


def blocked(server, observer, command):
    before = int(observer.info("blocked_clients"))
    client = server.connect()
    client.send(command)
    eventually(lambda: int(observer.info("blocked_clients")) > before)
    return client


def test_waiters_are_served_in_order_and_before_the_next_command(server, client):
    scored = blocked(server, client, "BZPOPMIN jobs 0")
    waiters = [blocked(server, client, "BLPOP other jobs 0") for _ in range(3)]
    client.socket.sendall(b"RPUSH jobs a b\r\nLLEN jobs\r\nRPUSH jobs c d\r\nDEL jobs\r\n")
    assert [client.read() for _ in range(4)] == [2, 0, 2, 1]
    assert [waiter.read()[1] for waiter in waiters] == [b"a", b"b", b"c"]
    client.transaction("ZADD jobs 1 gone", "DEL jobs", "ZADD jobs 2 kept")
    assert scored.read() == [b"jobs", b"kept", b"2"]


def test_a_workers_push_wakes_a_client_even_in_a_new_cache(server, client):
    for remove in False, True:
        waiter = blocked(server, client, "BLPOP jobs 0")
        waiter.send("PING")
        if remove:
            larder("rm", "pages")
            eventually(lambda: "pages" in larder("ls"))
        in_worker("RPUSH jobs a")
        assert [waiter.read(), waiter.read()] == [[b"jobs", b"a"], b"PONG"]


def test_a_waiter_that_has_left_takes_nothing(server, client):
    blocked(server, client, "BLPOP jobs 0").close()
    assert [client("RPUSH jobs a"), client("LLEN jobs"), client.info("blocked_clients")] == \
        [1, 1, "0"]


def test_a_wait_ends_by_its_timeout_or_another_client(server, client):
    waiter = blocked(server, client, "BLPOP jobs 1000")
    assert client("BLPOP jobs 0.01") is None
    number = next(row.split()[0][3:] for row in client("CLIENT LIST").splitlines()
                  if b"flags=b" in row)
    assert client(b"CLIENT", b"UNBLOCK", number, b"ERROR") == 1
    assert waiter.read().startswith("UNBLOCKED")
    assert client(b"CLIENT", b"KILL", b"ID", number) == 1 and waiter.read_to_end() == []


def test_each_job_goes_to_one_client(server, client):
    def consume(consumer):
        while (job := consumer("BLPOP jobs last 0"))[0] == b"jobs":
            taken.append(int(job[1]))

    taken = []
    consumers = [threading.Thread(target=consume, args=[server.connect()]) for _ in range(8)]
    for consumer in consumers:
        consumer.start()
    for start in range(0, 2000, 200):
        in_worker("".join(f"RPUSH jobs {job}\n" for job in range(start, start + 100)))
        for job in range(start + 100, start + 200):
            client(f"RPUSH jobs {job}")
    eventually(lambda: len(taken) >= 2000)
    client("RPUSH last 1 2 3 4 5 6 7 8")
    for consumer in consumers:
        consumer.join()
    assert sorted(taken) == list(range(2000))


def subscribed(server, command):
    client = server.connect()
    assert client(command)[2] == 1
    return client


def test_every_expiry_is_heard_with_nobody_looking(server, client):
    listener = subscribed(server, f"SUBSCRIBE {EXPIRED.decode()}")
    assert client("CONFIG SET notify-keyspace-events Ex") == b"OK"
    assert client("CONFIG GET notify-keyspace-events")[1] == b"xE"
    in_worker("".join(f"SET key{n} v PX {1 + n % 50}\n" for n in range(3000)))
    client("SET", "a\r\n+b", 1, "PX", 100)
    heard = [listener.read() for _ in range(3001)]
    assert sorted(heard) == sorted([b"message", EXPIRED, key] for key in
                                   [b"a\r\n+b", *(b"key%d" % n for n in range(3000))])
    assert "only (P)SUBSCRIBE" in listener("GET a")


def test_evictions_in_a_second_cache_by_pattern_in_resp3(serve):
    server = serve("pages", "second", "--size", "1M", "--notify", "Ke")
    listener = server.connect()
    listener("HELLO 3")
    listener("PSUBSCRIBE __keyspace@1__:*")
    in_worker("".join(f"SET key{n} {'x' * 20000}\n" for n in range(80)), "second")
    kind, message = listener.read_typed()
    assert (kind, message[0][1], message[2][1][:18], message[3][1]) == \
        (">", b"pmessage", b"__keyspace@1__:key", b"evicted")


@pytest.mark.parametrize("lose", ["overrun", "replace"])
def test_a_subscriber_that_has_missed_events_is_disconnected(serve, lose):
    server = serve("pages", "--size", "1M", "--events", "16K", "--notify", "Exe")
    listener = subscribed(server, "SUBSCRIBE __keyevent@0__:evicted")
    bystander = subscribed(server, "SUBSCRIBE news")
    if lose == "replace":
        larder("create", "pages", "--replace")
    else:
        server.process.send_signal(subprocess.signal.SIGSTOP)
        in_worker("".join(f"SET key{n} {'x' * 500}\n" for n in range(9000)))
        server.process.send_signal(subprocess.signal.SIGCONT)
    assert len(listener.read_to_end()) < 1000 and bystander("PING") == [b"pong", b""]
    again = subscribed(server, f"SUBSCRIBE {EXPIRED.decode()}")
    in_worker("SET brief 1 PX 1")
    assert again.read()[2] == b"brief"


def test_a_subscriber_that_does_not_read_is_disconnected(serve):
    server = serve("pages", "--size", "64M", "--events", "16M", "--notify", "Ex")
    listener = server.connect()
    listener.send("PSUBSCRIBE", *("*" * stars for stars in range(1, 41)))
    listener.read()
    assert "at most 128 patterns" in server.connect()("PSUBSCRIBE", "*" * 129)
    in_worker("".join(f"SET {n:04000} v PX 1\n" for n in range(300)))
    eventually(lambda: "over 32M behind" in server.log.read_text())
    assert len(listener.read_to_end()) < 1000


def test_events_that_would_never_come_are_refused(serve, pages):
    assert "--events" in refusal("serve", "pages", "--socket", "socket", "--notify", "Ex")
    client = serve("pages", "--size", "1M").connect()
    assert "no event ring" in client("CONFIG SET notify-keyspace-events Ex")
    assert "only expiry and eviction" in client("CONFIG SET notify-keyspace-events KEA")
