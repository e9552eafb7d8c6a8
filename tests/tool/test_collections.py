"""Hashes, lists, sets and sorted sets in scan, bigkeys, report, dump and restore."""
import contextlib
import json
import math
import random
import resource
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

from dumpfile import HASH, LIST, SET, VOID, ZSET, Item, contents, decode, encode, store
from harness import AWKWARD_KEYS, eventually, larder, larder_json, run, shell

TYPES = {"hash": HASH, "list": LIST, "set": SET, "zset": ZSET}
each_type = pytest.mark.parametrize("kind", TYPES.values(), ids=TYPES)
# Those that are read and stored in the most different ways.
two_types = pytest.mark.parametrize("kind", [LIST, ZSET], ids=["list", "zset"])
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
             collection(kind, numbered(16_384), b"one step"),
             collection(kind, numbered(16_385), b"two steps"),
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
    dump = encode([collection(kind, names), collection(kind, names, b"taken", footprint=3 << 20),
                   Item(b"small")])
    message = run("larder", "restore", "pages", "-", "--overwrite", input=dump, status=2).stderr
    assert b"k: " in message and b"taken: " in message and b"2 items did not fit" in message
    assert ask("EXISTS k\nGET taken\nGET small") == ["0", "kept", "v"]


def test_a_restored_collection_without_expiry_is_not_volatile(start):
    larder("create", "pages", "--size", "8M", "--policy", "volatile-lru")
    store([collection(SET, numbered(30_000))])
    start().fill("timed:", 30_000, size=1000, ttl_ms=HOUR)
    assert ask("SCARD k\nTTL k") == ["30000", "-1"]


@contextlib.contextmanager
def restore_under_way():
    """A restore of the set `k`, stopped with a part of it stored."""
    Path("f").write_bytes(encode([collection(SET, numbered(200_000))]))
    with subprocess.Popen(["larder", "shell", "pages"], text=True, bufsize=1, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as watcher:
        def stored():
            print("SCARD k", file=watcher.stdin)
            return int(watcher.stdout.readline())

        for _ in range(20):
            ask("DEL k")
            with subprocess.Popen(["larder", "restore", "pages", "f"], stdout=subprocess.DEVNULL,
                                  stderr=subprocess.PIPE) as restore:
                try:
                    while stored() <= 16_384 and restore.poll() is None:
                        pass
                    restore.send_signal(signal.SIGSTOP)
                    if stored() < 190_000:
                        yield restore
                        return
                finally:
                    restore.kill()
    pytest.fail("the restore was never caught half-way")


def test_a_collection_that_is_lost_half_way_is_told(roomy):
    with restore_under_way() as restore:
        ask("DEL k")
        restore.send_signal(signal.SIGCONT)
        assert b"k: it was evicted" in restore.stderr.read() and restore.wait() == 2
    assert ask("EXISTS k") == ["0"]


def test_the_part_that_a_killed_restore_leaves_expires(roomy):
    with restore_under_way():
        pass
    [ttl] = map(int, ask("TTL k"))
    assert ttl != -1 and ttl <= 10


def dump_around(*changes, **how):
    """Dumps `k`, which is held up for each change after another 4 MB, and the first after 0.5."""
    with subprocess.Popen(["larder", "dump", "pages", "-"], stdout=subprocess.PIPE) as dump:
        parts = [dump.stdout.read(500_000)]
        for change in changes:
            eventually(lambda: ") R " not in Path(f"/proc/{dump.pid}/stat").read_text())
            change()
            parts.append(dump.stdout.read(4_000_000))
        parts.append(dump.stdout.read())
    assert dump.returncode == 0
    return decode(b"".join(parts), **how)[1].get(b"k")


WIDE = b"%0100d"


@two_types
def test_a_collection_that_is_replaced_under_the_dump_is_not_mixed(roomy, kind):
    store([collection(kind, numbered(40_000, WIDE))])
    new = collection(kind, numbered(20_000, b"new%097d"))
    Path("new").write_bytes(encode([new]))
    dumped = dump_around(lambda: larder("restore", "pages", "new", "--overwrite"), passing=b"k")
    assert members(dumped) == members(new)


@pytest.mark.parametrize("change, expected", [("DEL k", None), ("SET k text", b"text")])
def test_a_collection_that_goes_under_the_dump_leaves_no_part(roomy, change, expected):
    store([collection(SET, numbered(50_000, WIDE))])
    dumped = dump_around(lambda: ask(change))
    assert (dumped and dumped.value) == expected


def test_a_list_that_shifts_under_every_reading_loses_no_element(roomy):
    names = numbered(80_000, WIDE)
    store([collection(LIST, names)])
    removals = [lambda name=name: ask(f"LREM k 1 {name.decode()}") for name in names[1:12]]
    dumped = [name for name, _ in dump_around(*removals).value]
    assert dumped[0] == names[0] and dumped[-len(names[12:]):] == names[12:]


def test_a_queue_in_use_is_read_once(roomy):
    names = numbered(50_000, WIDE)
    store([collection(LIST, names)])
    dumped = dump_around(lambda: ask("LPOP k 100\nRPUSH k last"))
    assert [name for name, _ in dumped.value] == names + [b"last"]


@pytest.mark.unsanitized  # ASan needs more than the limit.
@two_types
def test_memory_is_constant(kind):
    small = dict(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (10 << 20, 10 << 20)))
    larder("create", "pages", "--size", "256M")
    Path("f").write_bytes(encode([collection(kind, numbered(150_000, WIDE))]))
    larder("restore", "pages", "f", **small)
    larder("dump", "pages", "g", **small)
    assert larder("scan", "g", "--size") == "k\t150000\n"
    assert abs(Path("g").stat().st_size - Path("f").stat().st_size) < 2000
