"""Files that are cut, damaged, or not what they were taken for."""
import bz2
import gzip
import lzma
import math
import os
import re
from pathlib import Path

import pytest

from harness import SANITIZED, larder, refusal, stats
from rdbfile import (END, aux, compact, compressed, deadline, intset, item, listpack, little,
                     number, raw, select, snapshot, ziplist, zipmap)
from samples import cached, restore

RECORDS = [aux("ctime", 1), select(0), item(b"first", b"=" * 30, text=compact), deadline(1 << 50),
           item(b"second", {b"a": b"1"}, "hash-listpack"), item(b"third", {b"m": 1.5}, "zset")]
SOUND = snapshot(*RECORDS)


def test_any_cut_or_changed_byte_changes_nothing(pages):
    for at in range(0, len(SOUND), 5 if SANITIZED else 1):
        assert f"cut short at byte {at}" in refusal("restore", "pages", "-", input=SOUND[:at])
        Path("f").write_bytes(SOUND[:at] + bytes([SOUND[at] ^ 1 << at % 8]) + SOUND[at + 1:])
        assert "nothing was restored" in refusal("restore", "pages", "f")
    assert stats()["writes"] == 0 and os.listdir() == ["f"]
    assert "restored 3" in restore(SOUND)


@pytest.mark.parametrize("command", [["scan", "-", "nothing"], ["bigkeys", "-"], ["report", "-"]])
def test_an_error_says_how_far_it_got(command):
    third = SOUND.index(RECORDS[-1])
    assert f"at byte {third + 4}, after 2 keys, or the record at byte {third} " in \
        refusal(*command, input=SOUND[:third + 4])
    assert f"its 3 keys and {len(SOUND)} bytes do not match its checksum" in \
        refusal(*command, input=SOUND.replace(b"first", b"firSt"))


def keyed(code, value):
    """A snapshot whose checksum is right, and whose second key has this type and value."""
    return snapshot(item(b"first"), bytes([code]) + raw(b"k") + value, item(b"last"), version=14)


def changed(node, at, byte):
    return node[:at] + bytes([byte]) + node[at + 1:]


PAIR = listpack([b"a", b"b"])


@pytest.mark.parametrize("data, cause", [
    (keyed(0, b"\x82"), "a length"), (keyed(0, b"\xc4"), "a length"),
    (keyed(0, compressed(b"\0a", 1 << 29)), "compressed string's length"),
    (keyed(0, compressed(b"\0a\x20\1", 4)), "a compressed string"),
    (keyed(0, compressed(b"\0a\x20\0", 5)), "a compressed string"),
    (keyed(0, compressed(b"\5ab", 6)), "a compressed string"),
    (keyed(16, compressed(b"\0a\x20\1", 4)), "a compressed string"),
    (keyed(16, compact(PAIR[:-1].replace(b"\x0d", b"\x0c", 1))), "a compressed node"),
    (keyed(16, raw(listpack([b"odd"]))), "a listpack"), (keyed(16, b"\xc0\7"), "a listpack"),
    (keyed(16, raw(changed(PAIR, 0, 99))), "a listpack"),
    (keyed(16, raw(changed(PAIR, 4, 3))), "a listpack"),
    (keyed(16, raw(changed(PAIR, 6, 0xbf))), "a listpack"),
    (keyed(16, raw(changed(PAIR, 6, 0xf5))), "a listpack"),
    (keyed(20, raw(changed(changed(PAIR, 9, 0xff), 4, 1))), "a listpack"),
    (keyed(10, raw(changed(ziplist([b"a"]), 11, 0xc1))), "a ziplist"),
    (keyed(9, raw(changed(zipmap({b"a": b"b"}), 4, 9))), "a zipmap"),
    (keyed(11, raw(changed(intset([b"1"]), 0, 3))), "an intset"),
    (keyed(11, raw(changed(intset([b"1"]), 7, 1))), "an intset"),
    (keyed(18, b"\1\3" + raw(PAIR)), "a quicklist"),
    (keyed(17, raw(PAIR)), "a score"), (keyed(17, raw(listpack([b"a", b"nan"]))), "a score"),
    (keyed(3, b"\1\1a\xfd"), "a score"),
    (snapshot(item(b"first"), item(b"k", {b"a": math.nan}, "zset-binary")), "a score"),
    (keyed(23, raw(listpack([b"a", b"b", b"soon"]))), "a field's deadline"),
    (keyed(7, b"\1\6"), "a module's data"), (keyed(28, b"\1\0\0\4"), "an array"),
    (keyed(29, b""), "unknown type 29"), (keyed(6, b""), "unknown type 6"),
    (snapshot(item(b"first"), b"\x18", version=80), "unknown type 24"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_record_is_found_before_anything_is_stored(folder, data, cause):
    message = refusal("restore", "pages", "-", "--create", input=data)
    assert cause in message and "at byte 18" in message and re.search(r"after 1 key\b", message)
    assert os.listdir(folder) == []


@pytest.mark.parametrize("code", [0, 1, 2, 3, 4, 5, 14, 15, 18, 22, 27, 28])
def test_the_largest_count_ends_with_the_file(code):
    assert "after 1 key" in refusal("scan", "-", "nothing", input=keyed(code, number(2**64 - 1)))


@pytest.mark.parametrize("data, advice", [
    (gzip.compress(SOUND), "'gzip -dc'"), (bz2.compress(SOUND), "'bzip2 -dc'"),
    (lzma.compress(SOUND), "'xz -dc'"), (little(0xfd2fb528, 4) + SOUND, "'zstd -dc'"),
    (SOUND.decode("latin-1").encode("utf-16"), "as bytes"),
    (b"#TS:1700000000\r\n*1\r\n$4\r\nPING\r\n", "larder shell"),
    (snapshot(version=15), "Redis's RDB version 15"), (snapshot(version=81), "use a newer larder"),
    (snapshot(version=1), "save it again"), (b"REDIS_URL=redis://", "the version"),
    (SOUND * 2, "one snapshot at a time"), (SOUND + b"a" * 41, "past its end"),
    (b"port 6379\n", "not a dump or a Redis snapshot"), (b"", "cut short at byte 0"),
    (b"REDIS0010" + END, "cut short"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_another_kind_of_file_is_named_with_what_to_do(pages, data, advice):
    Path("dump.rdb").write_bytes(data)
    assert advice in refusal("restore", "pages", "-", input=data)
    for path in "dump.rdb", "./dump.rdb":
        assert advice in refusal("scan", path, "nothing")
    assert cached() == {}


def test_a_file_is_known_by_its_contents():
    Path("backup").write_bytes(SOUND)
    Path("backup.gz").write_bytes(gzip.compress(SOUND))
    assert larder("scan", "backup") == "first\nsecond\nthird\n"
    assert "gzip" in refusal("bigkeys", "backup.gz")
    assert "missing.rdb cannot be read: No such file" in refusal("report", "missing.rdb")


def test_only_a_snapshot_has_databases(pages):
    larder("dump", "pages", "pages.dump")
    for words in ["scan", "pages"], ["scan", "pages.dump"], ["restore", "pages", "pages.dump"]:
        assert "leave out --db" in refusal(*words, "--db", "0")
    assert "numbered from 0" in refusal("scan", "-", "--db", "-1", input=SOUND)
