"""The memory that reading takes, and the memory that a snapshot's keys would take in a cache."""
import json
import random
import resource
from pathlib import Path

import pytest

from harness import larder, larder_json, refusal, run, stats
from rdbfile import (JSON_MODULE, aux, compressed, deadline, item, listpack, lzf, number, raw,
                     select, snapshot)
from samples import YEAR_2100, cached, restore

SMALL_HEAP = dict(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (8 << 20, 8 << 20)))
LARGE = 12 << 20


def zeros(length):
    """A compressed string of about that many."""
    copies = length // 264 + 1
    return compressed(b"\0\0" + b"\xe0\xff\0" * copies, 1 + 264 * copies)


def long_list(nodes):
    node = listpack([b"7"] * 1000)
    return number(nodes) + (b"\2" + compressed(lzf(node), len(node))) * nodes


GIANTS = {
    "string": lambda: b"\0\1k" + raw(bytes(LARGE)),
    "compressed": lambda: b"\0\1k" + zeros(LARGE),
    "list": lambda: b"\x12\1k" + long_list(3000),
    "hash": lambda: b"\4\1k" + number(120_000) + (raw(bytes(50)) * 2) * 120_000,
    "node": lambda: item(b"k", {bytes(LARGE)}, "set-listpack"),
}


@pytest.mark.unsanitized  # ASan needs more than the limit.
@pytest.mark.parametrize("giant", GIANTS)
def test_a_giant_value_is_measured_and_refused_in_little_memory(giant):
    data = snapshot(GIANTS[giant](), item(b"last"), checksum=False)
    largest = json.loads(larder("bigkeys", "-", "--json", input=data, **SMALL_HEAP))["largest"]
    assert [row["key"] for row in largest] == ["k", "last"] and largest[0]["size_bytes"] > 12e6
    larder("create", "pages", "--size", "1M")
    shown = run("larder", "restore", "pages", "-", input=data, status=2, **SMALL_HEAP).stderr
    assert b"k: the value is over the limit" in shown and list(cached()) == [b"last"]


@pytest.mark.unsanitized
def test_a_giant_of_another_kind_is_passed_in_little_memory(pages):
    giant = raw(bytes(LARGE))
    data = snapshot(b"\0" + giant + b"\1v", b"\0" + zeros(LARGE) + b"\1v", b"\xf5" + giant,
                    b"\xfa\1a" + giant, b"\7\1m" + JSON_MODULE + b"\5" + giant + b"\0",
                    b"\0\4huge" + zeros(513 << 20), item(b"last"), checksum=False)
    shown = run("larder", "restore", "pages", "-", input=data, **SMALL_HEAP).stderr
    assert b"2 keys of over 4096 bytes" in shown and list(cached()) == [b"last"]
    assert b"huge: a restore leaves out 1 value of over 512M" in shown


@pytest.mark.unsanitized
@pytest.mark.parametrize("lie", [
    b"\0\1k" + number(400 << 20), b"\0" + number(400 << 20), b"\x10\1k" + number(400 << 20),
    b"\x09\1k" + number(400 << 20), b"\0\1k\xc3" + number(200 << 20) + number(400 << 20),
    b"\x10\1k\xc3" + number(400 << 20) + number(99), b"\x10\1k\xc3\x20" + number(400 << 20),
], ids=["string", "key", "listpack", "zipmap", "compressed", "stored", "decompressed"])
def test_a_length_that_lies_takes_no_memory(pages, lie):
    data = snapshot(lie, item(b"k" * 20, bytes(1000)) * 12_000, checksum=False)
    for command in ["restore", "pages"], ["bigkeys"]:
        assert "the record at byte 9 " in refusal(*command, "-", input=data, **SMALL_HEAP)


@pytest.mark.unsanitized
def test_countless_keys_and_databases_take_no_memory():
    data = snapshot(*(select(i // 4) + item(b"%020d" % i, bytes(100)) for i in range(100_000)),
                    checksum=False)
    found = json.loads(larder("bigkeys", "-", "--json", input=data, **SMALL_HEAP))
    assert sum(row["items"] for row in found["databases"]) == 100_000
    assert "restored 4 items" in larder("restore", "pages", "-", "--create", "--db", "24999",
                                        input=data, **SMALL_HEAP)


def test_the_estimate_of_a_key_is_near_what_it_takes_in_a_cache():
    chance = random.Random(5)
    items = [item(b"string:%d" % length, bytes(length))
             for length in (0, 100, 511, 512, 5000, 100_000, 2_000_000)]
    for count, length in [(1, 5), (20, 10), (200, 10), (5000, 10), (300, 100), (100, 1000)]:
        names = [chance.randbytes(length) for _ in range(count)]
        items += [item(f"{encoding}:{count}:{length}".encode(), value, encoding)
                  for encoding, value in [("list", names), ("set", names),
                                          ("hash", {name[:8]: name for name in names}),
                                          ("zset", dict.fromkeys(names, 1.0))]]
    data = snapshot(*(deadline(YEAR_2100) * (i % 2) + record for i, record in enumerate(items)),
                    checksum=False)
    restore(data, "--create")

    def memory(*source, **options):
        return {key: int(size) for key, size in map(str.split, larder(
            "scan", *source, "-b", "-o", "key,memory", **options).splitlines())}

    assert memory("-", input=data) == pytest.approx(memory("pages"), rel=0.15)


@pytest.mark.parametrize("records", [
    lambda: [b"\0\1k" + zeros(10 << 20)], lambda: [b"\x12\1k" + long_list(2100)],
    lambda: [b"\0" + raw(b"%d" % i) + zeros(1000) for i in range(35_000)],
], ids=["string", "list", "many"])
def test_create_makes_a_cache_that_holds_it_all(records):
    assert restore(snapshot(*records(), checksum=False), "--create").count("\n") == 1
    assert stats()["items"] == len(records()) and 32 << 20 < stats()["size_bytes"] < 64 << 20


def test_a_survey_counts_time_from_when_the_snapshot_was_taken():
    Path("dump.rdb").write_bytes(snapshot(aux("ctime", 1000), deadline(1_030_000), item(b"k")))
    assert larder("scan", "dump.rdb", "--ttl") == "k\t30s\n"
    assert [row["up_to"] for row in larder_json("bigkeys", "dump.rdb")["ttls"]] == ["1m"]


def test_a_survey_ranks_what_no_cache_can_hold_and_its_names_stay_text():
    Path("dump.rdb").write_bytes(snapshot(
        b"\7" + raw(b"<script>") + JSON_MODULE + b"\5" + zeros(50_000) + b"\0", item(b"k"),
        aux("redis-ver", "<script>")))
    found = larder_json("bigkeys", "dump.rdb")
    assert [(row["key"], row["type"]) for row in found["big"]] == [("<script>", "module")]
    assert found["left_out"] == \
        [{"kind": "values of modules", "items": 1, "names": "<script> (ReJSON-RL)"}]
    html = larder("report", "dump.rdb")
    assert "What a restore leaves out" in html and "<script>" not in html
    assert "Hit ratio" not in html
