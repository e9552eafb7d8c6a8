"""Hashes, lists, sets and sorted sets in scan, bigkeys, report, dump and restore."""
import json
import math
import random
import resource
import struct
import subprocess
import time
from pathlib import Path

import pytest

from dumpfile import HASH, LIST, SET, VOID, ZSET, Item, contents, encode, store
from harness import AWKWARD_KEYS, eventually, larder, larder_json, run, shell, stats

TYPES = {"hash": HASH, "list": LIST, "set": SET, "zset": ZSET}
each_type = pytest.mark.parametrize("kind", TYPES.values(), ids=TYPES)
WIDE = b"%0100d"
HOUR = 3_600_000


def ask(script, name="pages"):
    return larder("shell", name, input=script.encode()).split()


def collection(kind, names, key=b"k", **fields):
    def value(name):
        return {HASH: name[::-1], ZSET: struct.pack("<d", len(name) / 10)}.get(kind, b"")

    return Item(key, [(name, value(name)) for name in names], kind, **fields)


def numbered(count, form=b"%010d"):
    return [form % number for number in range(count)]


def members(item):
    return item.type, item.value if item.type == LIST else sorted(item.value)


@pytest.fixture
def roomy():
    larder("create", "pages", "--size", "64M", "--policy", "noeviction")


def test_a_cache_and_its_dump_show_the_same_collections(pages):
    larder("set", "pages", "text", "hello")
    store([collection(kind, numbered(count), name.encode())
           for (name, kind), count in zip(TYPES.items(), [3, 20_000, 500, 40])])
    larder("dump", "pages", "f")
    for source in "pages", "f":
        rows = {row["key"]: row for row in map(json.loads,
                                               larder("scan", source, "--json").splitlines())}
        assert {key: (row["type"], row["length"]) for key, row in rows.items()} == {
            "text": ("string", 5), "hash": ("hash", 3), "list": ("list", 20_000),
            "set": ("set", 500), "zset": ("zset", 40)}
        assert [str(rows["list"]["memory_bytes"])] == ask("MEMORY USAGE list")
        survey = larder_json("bigkeys", source, "--threshold", "1M")
        assert [row["key"] for row in survey["most_members"]] == ["list", "set", "zset", "hash"]
        assert [(row["key"], row["members"]) for row in survey["big"]] == [("list", 20_000)]
        assert [row["type"] for row in survey["types"]] == ["string", *TYPES]
        page = larder("report", source)
        assert all(f">{name}<" in page for name in TYPES) and "most members" in page


@each_type
def test_every_member_and_deadline_survives(roomy, kind):
    due = int(time.time() * 1000) + HOUR
    large = [random.Random(size).randbytes(size) for size in (200, 5000, 1_200_000, 1_100_000)]
    items = [collection(kind, AWKWARD_KEYS + large, b"odd"), collection(kind, [b""], b""),
             collection(kind, numbered(3), b"timed", deadline=due),
             collection(kind, numbered(35_000), b"large and timed", deadline=due)]
    store(items)
    shell("larder dump pages - | larder restore copy - --create; larder check copy")
    copies = contents("copy")
    assert len(copies) == len(items)
    for item in items:
        assert members(copies[item.key]) == members(item)
        assert abs(copies[item.key].deadline - item.deadline) <= (60_000 if item.deadline else 0)


def test_the_shell_sees_what_was_restored(pages):
    scores = [(b"low", -math.inf), (b"tenth", 0.1), (b"high", math.inf)]
    store([Item(b"z", [(name, struct.pack("<d", score)) for name, score in scores], ZSET),
           collection(LIST, [b"b", b"a", b"b"], b"l"), Item(b"h", [(b"f", b"v")], HASH)])
    assert ask("ZRANGE z 0 -1 WITHSCORES\nLRANGE l 0 -1\nHGETALL h") == \
        "low -inf tenth 0.10000000000000001 high inf b a b f v".split()


@each_type
def test_a_collection_is_kept_or_replaced_and_never_merged(pages, kind):
    old, new = collection(kind, [b"old"]), collection(kind, [b"new"])
    store([old])
    assert b"--overwrite" in run("larder", "restore", "pages", "-", input=encode([new])).stderr
    assert members(contents()[b"k"]) == members(old)
    for item in new, Item(b"k", b"text"), old:
        larder("restore", "pages", "-", "--overwrite", input=encode([item]))
        assert members(contents()[b"k"]) == members(item)


def test_a_void_or_empty_collection_changes_nothing(pages):
    larder("set", "pages", "k", "kept")
    dump = encode([collection(SET, numbered(20_000), ending=VOID), collection(SET, []),
                   collection(LIST, [b"a"], b"l", ending=VOID), collection(LIST, [b"b"], b"l")])
    assert "restored 1 " in larder("restore", "pages", "-", "--overwrite", input=dump)
    assert ask("GET k\nLRANGE l 0 -1") == ["kept", "b"]


@each_type
def test_a_collection_that_does_not_fit_leaves_no_part(kind):
    larder("create", "pages", "--size", "8M")
    larder("set", "pages", "taken", "kept")
    names = numbered(25_000, b"%0100d")
    dump = encode([collection(kind, names), collection(kind, names, b"taken"),
                   Item(b"small")])
    message = run("larder", "restore", "pages", "-", "--overwrite", input=dump, status=2).stderr
    assert b"k: " in message and b"taken: " in message and b"2 items did not fit" in message
    assert ask("EXISTS k\nGET taken\nGET small") == ["0", "kept", "v"]


def test_a_restored_collection_without_expiry_is_not_volatile(start):
    larder("create", "pages", "--size", "8M", "--policy", "volatile-lru")
    store([collection(SET, numbered(30_000))])
    start().fill("timed:", 30_000, size=1000, ttl_ms=HOUR)
    assert ask("SCARD k\nTTL k") == ["30000", "-1"]


def test_an_overwrite_that_finds_no_space_keeps_the_old_value(start):
    larder("create", "pages", "--size", "4M", "--policy", "noeviction")
    store([collection(SET, numbered(100))])
    start().order("fill", "filler:", 4000, 1000, 0)
    dump = encode([collection(SET, numbered(8000, WIDE))])
    assert b"is full" in run("larder", "restore", "pages", "-", "--overwrite", input=dump,
                             status=2).stderr
    assert ask("SCARD k\nSREM k 0000000001") == ["100", "1"]


def test_a_killed_restore_leaves_no_part_and_can_be_repeated(roomy):
    due = int(time.time() * 1000) + HOUR
    Path("f").write_bytes(encode([collection(ZSET, numbered(100_000), deadline=due)]))
    with subprocess.Popen(["larder", "restore", "pages", "f"]) as restore:
        while not stats()["payload_bytes"] and restore.poll() is None:
            pass
        restore.kill()
    assert ask("ZCARD k") in (["0"], ["100000"])
    larder("restore", "pages", "f")
    count, ttl = map(int, ask("ZCARD k\nTTL k"))
    assert count == 100_000 and 3000 < ttl <= 3600 and larder("check", "pages") == "ok\n"


@pytest.mark.parametrize("kinds", [["SET"], ["HSET", "RPUSH"], ["SET", "SET", "ZADD", "SADD"]],
                         ids=["strings", "collections", "mixed"])
@pytest.mark.parametrize("policy, first_size", [
    ("noeviction", "2M"), ("noeviction", "1M"), ("volatile-lru", "8M")])
def test_a_full_cache_fits_one_of_its_size(kinds, policy, first_size):
    def command(n, kind):
        text = f"{n:0{chance.randrange(1, 300)}}"
        return {"SET": f"SET {n} {text}", "HSET": f"HSET h{n % 9} {n} {text}",
                "ZADD": f"ZADD z{n % 9} {n} {text}"}.get(kind, f"{kind} c{n % 9} {text}")

    chance = random.Random(1)
    larder("create", "pages", "--size", first_size, "--policy", policy)
    larder("config", "pages", "maxmemory", "2M")
    script = "\n".join(command(n, chance.choice(kinds)) for n in range(14_000))
    filled = subprocess.run(["larder", "shell", "pages"], input=script, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert "OOM" in filled.stdout
    shell("larder dump pages - | larder restore copy - --create; larder check copy")
    assert sorted(larder("scan", "copy", "--size").splitlines()) == \
        sorted(larder("scan", "pages", "--size").splitlines())


def test_a_busy_hash_is_dumped_as_of_one_instant(roomy):
    names = numbered(40_000)
    store([Item(b"k", [(name, b"0") for name in names], HASH)])
    spread = [name.decode() for name in names[::2000]]
    script = "\n".join("HSET k " + " ".join(f"{name} {n}" for name in spread) for n in range(1, 50))
    with subprocess.Popen(["yes", script], stdout=subprocess.PIPE) as feed, subprocess.Popen(
            ["larder", "shell", "pages"], stdin=feed.stdout, stdout=subprocess.DEVNULL) as writer:
        try:
            eventually(lambda: ask(f"HGET k {spread[0]}") != ["0"])
            for _ in range(3):
                fields = dict(contents()[b"k"].value)
                assert len({fields[name.encode()] for name in spread}) == 1
            assert writer.poll() is None
        finally:
            feed.kill()
            writer.kill()


@pytest.mark.unsanitized  # ASan needs more than the limit.
def test_a_collection_that_is_far_too_big_does_not_fill_the_heap():
    small = dict(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (10 << 20, 10 << 20)))
    larder("create", "pages", "--size", "1M")
    Path("f").write_bytes(encode([collection(LIST, numbered(150_000, WIDE))]))
    assert b"a quarter of" in run("larder", "restore", "pages", "f", status=2, **small).stderr
