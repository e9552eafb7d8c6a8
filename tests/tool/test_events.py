"""events."""
import json
import os
import signal
import subprocess
import time

import pytest

from harness import AWKWARD_KEYS, as_nobody, larder, needs_root, refusal, run, stats


@pytest.fixture
def pages(folder):
    larder("create", "pages", "--size", "4M", "--events", "64K", "--mode", "0644")


@pytest.fixture
def listener(pages):
    with subprocess.Popen(["larder", "events", "pages", "--from", "0"], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as tool:
        yield tool
        tool.kill()


def events(*words, **options):
    return [line.split("\t") for line in larder("events", "pages", *words, **options).splitlines()]


def expire(key, *words):
    larder("set", "pages", key, "v", "--ttl", "1ms", *words)


def test_each_line_comes_at_once_and_its_cursor_goes_on_from_there(listener):
    expire("first")
    cursor, *rest = listener.stdout.readline().split()
    assert rest == ["expired", "first"]
    listener.terminate()
    assert listener.wait() == -signal.SIGTERM

    expire("second")
    [[later, *rest]] = events("--from", cursor, "--count", "1")
    assert rest == ["expired", "second"]
    assert events("--from", later, "--timeout", "50ms") == events("--timeout", "0") == []
    assert events("--from", later, "-t", "0", "-c", "1", status=1) == []


def test_losses_and_evictions_add_up(worker):
    worker.fill("k", 10000, size=1000)
    (_, kind, lost), *heard = events("--from", "0", "--timeout", "0")
    assert kind == "lost" and {kind for _, kind, _ in heard} == {"evicted"}
    assert int(lost) + len(heard) == stats()["evictions"]
    assert json.loads(larder("events", "pages", "--from=0", "-c1", "--json"))["lost"] == int(lost)


def test_any_key_is_one_line_and_json_loses_no_byte(pages):
    began = time.time()
    for key in AWKWARD_KEYS:
        expire("".join(f"\\x{byte:02x}" for byte in key), "--escaped")
    words = "events", "pages", "--from", "0", "--count", str(len(AWKWARD_KEYS))
    lines = larder(*words).split("\n")[:-1]
    assert len(lines) == len(AWKWARD_KEYS)
    assert all(line.replace("\t", "", 2).isprintable() for line in lines)

    heard = [json.loads(line) for line in larder(*words, "--json").splitlines()]
    assert [bytes.fromhex(event["key_hex"]) if "key_hex" in event else event["key"].encode()
            for event in heard] == AWKWARD_KEYS
    assert heard[0]["type"] == "string" and began - 1 < heard[0]["time_ms"] / 1000 < time.time()


def test_it_follows_a_replaced_cache_and_ends_with_a_removed_one(listener):
    expire("old")
    assert listener.stdout.readline().split()[2] == "old"
    larder("create", "pages", "--size", "1M", "--events", "16K", "--replace")
    expire("new")
    assert listener.stdout.readline().split()[1] == "reset"
    assert listener.stdout.readline().split()[2] == "new"
    larder("rm", "pages")
    assert listener.wait() == 2 and "no cache 'pages'" in listener.stderr.read()
    assert os.listdir(os.environ["LARDER_DIR"]) == []


def test_a_passive_one_removes_nothing(pages):
    expire("k")
    assert events("--passive", "--timeout", "50ms") == [] and stats()["items"] == 1


@needs_root
def test_read_permission_is_enough_and_is_pointed_out(pages):
    expire("k")
    heard = larder("events", "pages", "--count", "1")
    done = run("larder", "events", "pages", "--from", "0", "--count", "1", **as_nobody())
    assert done.stdout.decode() == heard and b"may only read" in done.stderr


def test_refusals(pages):
    larder("create", "plain", "--size", "1M")
    assert "--events" in refusal("events", "plain")
    assert "pages, plain" in refusal("events", "pagse")
    assert "not a cursor" in refusal("events", "pages", "--from=-1")
    assert "not a whole number" in refusal("events", "pages", "--from", "abc")
