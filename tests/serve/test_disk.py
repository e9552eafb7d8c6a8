"""Values on the disk tier, through the server."""
import pytest

from harness import stats

PAGES = 1500  # Of 4,000 bytes, which is three times the memory.


def page(number):
    return b"%07d " % number * 500


@pytest.fixture
def client(serve):
    client = serve("pages", "--size", "2M", "--disk", "tier", "--disk-size", "32M").connect()
    for number in range(PAGES):
        assert client("SET", f"page:{number}", page(number), "EX", "3600") == b"OK"
    assert stats()["disk_items"] > PAGES / 2
    return client


def test_commands_find_spilled_values(client):
    assert client("STRLEN page:1") == 4000 and client.info("disk_hits") == "0"
    assert client("GETRANGE page:2 0 6") == b"0000002"
    assert client("APPEND page:3 !") == 4001
    assert client("GETDEL page:4") == page(4)
    assert client("MGET page:4 page:5") == [None, page(5)]
    assert client("SET page:6 new GET") == page(6)
    assert client("PERSIST page:7") == 1 and client("GET page:7") == page(7)
    assert client("SETRANGE page:8 0 x") == 4000 and client("GET page:8") == b"x" + page(8)[1:]
    assert client("EVAL", "return redis.call('GET', KEYS[1])", "1", "page:9") == page(9)
    assert all(client(f"GET page:{number}") == page(number) for number in range(10, PAGES))
    assert client.info("evicted_keys") == client.info("disk_errors") == "0"


def test_a_watched_key_may_come_back_from_the_disk(client):
    assert client("WATCH page:1") == b"OK" and client("GET page:1") == page(1)
    assert client.transaction("APPEND page:1 !", "STRLEN page:1") == [4001, 4001]


def test_a_policy_that_would_protect_spilled_keys_is_refused(client):
    assert "disk" in str(client("CONFIG SET maxmemory-policy noeviction"))
    assert client("CONFIG SET maxmemory-policy volatile-lru") == b"OK"
