"""dump and restore."""
import dataclasses
import os
import random
import resource
import subprocess
import time
from pathlib import Path

import pytest

from dumpfile import (HEAD, SET, ZSET, Item, blocks, contents, decode, encode, number, store,
                      stream, wrap)
from harness import (AWKWARD_KEYS, SANITIZED, larder, on_terminal, refusal, run, shell, stats)

HOUR = 3_600_000


def now_ms():
    return int(time.time() * 1000)


def limit(kind, most):
    return dict(preexec_fn=lambda: resource.setrlimit(kind, (most, most)))


def test_every_byte_flag_and_note_survives(pages):
    chance = random.Random(3)
    items = [Item(key, chance.randbytes(chance.choice([0, 1, 127, 128, 5000, 300_000])),
                  flags=chance.getrandbits(16), note=chance.getrandbits(64))
             for key in AWKWARD_KEYS]
    store(items)
    shell("larder dump pages - | larder restore copy - --create")
    assert {key: dataclasses.replace(item, footprint=0) for key, item in contents("copy").items()} \
        == {item.key: item for item in items}


def test_a_large_dump_is_restored_whole_and_in_order(pages):
    items = [Item(b"%d" % (i % 15_000), b"%d" % i) for i in range(20_000)]
    Path("f").write_bytes(b"skipped" + encode(items))
    with open("f", "rb", buffering=0) as file:
        file.seek(len(b"skipped"))
        assert "restored 20000" in larder("restore", "pages", "-", "--overwrite", stdin=file,
                                          input=None)
    assert {key: item.value for key, item in contents().items()} == \
        {item.key: item.value for item in items}


def test_deadlines_are_on_the_wall_clock(pages):
    due = now_ms() + HOUR
    dump = encode([Item(b"later", deadline=due), Item(b"past", deadline=now_ms() - 1),
                   Item(b"far", deadline=2**64 - 1), Item(b"never")], taken_ms=now_ms() - HOUR)
    assert larder("restore", "pages", "-", input=dump) == "restored 3 items; 1 had expired\n"
    items = contents()
    assert abs(items[b"later"].deadline - due) < 10_000 and items[b"never"].deadline == 0
    assert not 0 < items[b"far"].deadline < due + 50 * 365 * 24 * HOUR


def test_create_takes_the_dumped_settings_unless_told_others():
    larder("create", "pages", "--size", "3M", "--policy", "clock")
    larder("dump", "pages", "f")
    assert "--create" in refusal("restore", "same", "f")
    larder("restore", "same", "f", "--create")
    larder("restore", "larger", "f", "--create", "--size", "5M")
    larder("restore", "larger", "f", "--create")
    assert [(stats(name)["size_bytes"] >> 20, stats(name)["policy"])
            for name in ["same", "larger"]] == [(3, "clock"), (5, "clock")]
    assert "--create" in refusal("restore", "pages", "f", "--size", "5M")


def test_a_compressed_dump_is_not_called_a_damaged_cache(pages):
    shell("larder dump pages - | gzip > f.gz")
    assert "unpack" in refusal("scan", "./f.gz")


def test_a_newer_value_stays_unless_overwriting_is_asked(pages):
    larder("set", "pages", "k", "old")
    larder("dump", "pages", "f")
    larder("set", "pages", "k", "new")
    assert b"--overwrite" in run("larder", "restore", "pages", "f").stderr
    assert larder("get", "pages", "k") == "new"
    larder("restore", "pages", "f", "--overwrite")
    assert larder("get", "pages", "k") == "old"


def test_what_does_not_fit_is_told():
    larder("create", "pages", "--size", "1M")
    dump = encode([Item(b"hu\0ge", bytes(300_000)), Item(b"small")])
    message = run("larder", "restore", "pages", "-", input=dump, status=2).stderr
    assert b"hu\\x00ge: " in message and b"1 item did not fit" in message
    assert list(contents()) == [b"small"]
    dump = encode(Item(b"%d" % i, bytes(1000)) for i in range(2000))
    assert b"evicted" in run("larder", "restore", "pages", "-", input=dump).stderr


def test_a_busy_cache_gives_whole_values_and_every_lasting_key(worker, start):
    larder("config", "pages", "maxmemory-policy", "noeviction")
    worker.fill("lasting:", 2000)
    start().churn("passing:", 50, size=40_000)
    for _ in range(5):
        items = contents()
        assert sum(key.startswith(b"lasting:") for key in items) == 2000
        assert all(item.value == item.value[:1] * len(item.value) for item in items.values())


def test_a_cache_that_is_replaced_midway_fails_the_dump(worker):
    worker.fill("k", 20_000)
    with subprocess.Popen(["larder", "dump", "pages", "-"], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as dump:
        dump.stdout.peek()
        larder("create", "pages", "--size", "1M", "--replace")
        rest, message = dump.communicate()
    assert dump.returncode == 2 and b"replaced" in message


SOUND = stream([Item(b"first"), Item(b"second", bytes(range(40)))], taken_ms=1)


def test_any_cut_or_changed_byte_changes_nothing(pages):
    dump = wrap(SOUND, size=50)
    for at in range(0, len(dump), 5 if SANITIZED else 1):
        assert "cut short" in refusal("restore", "pages", "-", input=dump[:at])
        Path("f").write_bytes(dump[:at] + bytes([dump[at] ^ 1 << at % 8]) + dump[at + 1:])
        assert "nothing was restored" in refusal("restore", "pages", "f")
    assert stats()["writes"] == 0 and os.listdir() == ["f"]
    assert "restored 2" in larder("restore", "pages", "-", input=dump)


def reordered(order):
    parts = list(blocks(SOUND, size=30))
    return HEAD + b"".join(parts[i] for i in order)


@pytest.mark.parametrize("dump, cause", [
    (b"hi", "not a dump"),
    (HEAD[:8] + b"\2\0\0\0", "version 2"),
    (reordered([0, 2, 1, 3]), "checksum"), (reordered([0, 1, 3]), "checksum"),
    (wrap(SOUND).replace(b"\n", b"\r\n"), "not a dump"),
    (wrap(SOUND) * 2, "past its end"), (wrap(SOUND + b"\0"), "past its end"),
    (wrap(SOUND[:-1]), "too early"), (encode([Item(b"k" * 4097)]), "key"),
    (encode([Item(b"k", [], type=9)]), "type"), (encode([], taken_ms="noon"), "property"),
    (wrap(b"\0\1\0\0" + b"\xff" * 11), "note"),
    (wrap(b"\0\1\0\0\0\0\0" + number(512 << 20) + b"\0"), "too early"),
    (encode([Item(b"k", [(b"member", b"\xff" * 8)], ZSET)]), "member"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_dump_is_named_as_such(folder, dump, cause):
    assert cause in refusal("scan", "-", "nothing", input=dump)
    refusal("restore", "pages", "-", "--create", input=dump)
    assert os.listdir(folder) == []


def test_endless_rubbish_is_refused_at_once(pages):
    assert "not a dump" in refusal("restore", "pages", "/dev/zero")


def test_unknown_properties_and_tiny_blocks_are_read(pages):
    larder("restore", "pages", "-", input=wrap(stream([Item(b"k", b"value")], colour="red"), 1))
    assert larder("get", "pages", "k") == "value"


def test_a_dump_is_private_even_in_place_of_a_public_file(pages):
    Path("real").touch(mode=0o666)
    Path("link").symlink_to("real")
    larder("dump", "pages", "link", umask=0)
    assert Path("link").is_symlink() and os.stat("real").st_mode & 0o777 == 0o600
    assert decode(Path("real").read_bytes())[0]["policy"] == "adaptive"


def test_a_full_disk_leaves_the_earlier_dump(worker):
    larder("dump", "pages", "f")
    earlier = Path("f").read_bytes()
    worker.fill("k", 5000)
    assert "f cannot be written" in refusal("dump", "pages", "f",
                                            **limit(resource.RLIMIT_FSIZE, 200_000))
    assert os.listdir() == ["f"] and Path("f").read_bytes() == earlier
    assert "No space" in refusal("dump", "pages", "/dev/full")
    larder("clear", "pages")  # A short dump's only write fails too.
    assert "No space" in refusal("dump", "pages", "/dev/full")


def test_a_full_spool_changes_nothing(pages):
    assert "TMPDIR" in refusal("restore", "pages", "-", input=encode([Item(b"k", bytes(9000))]),
                               **limit(resource.RLIMIT_FSIZE, 1000))
    assert stats()["writes"] == 0


def test_a_dump_goes_onto_neither_a_cache_nor_a_terminal(pages):
    assert "is a cache" in refusal("dump", "pages", pages)
    assert on_terminal("dump", "pages", "-")[1] == 2
    assert "No such file" in refusal("dump", "pages", "missing/f")
    assert larder("check", "pages") == "ok\n"


@pytest.mark.unsanitized  # ASan needs more than the limit.
def test_memory_is_constant(worker):
    small = limit(resource.RLIMIT_DATA, 4 << 20)
    worker.fill("k", 80_000)
    assert "80000 items" in larder("dump", "pages", "f", **small)
    larder("clear", "pages")
    assert "80000 items" in larder("restore", "pages", "-", input=Path("f").read_bytes(), **small)
    crowd = encode([Item(b"crowd", [(bytes(100), b"")] * 80_000, SET)])
    assert larder("scan", "-", "--size", input=crowd, **small) == "crowd\t80000\n"
