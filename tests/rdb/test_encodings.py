"""Every encoding, from the tests' own writer and from the fixtures."""
import time
from pathlib import Path

import pytest

import record
from dumpfile import contents
from harness import AWKWARD_KEYS, larder
from rdbfile import (ENCODINGS, JSON_MODULE, MODULE_DATA, TIMED_HASHES, aux, compact, deadline,
                     item, listpack, little, number, raw, select, snapshot, timed_hash)
from samples import FIXTURES, PADDED_LENGTHS, YEAR_2100, cached, restore, values_for

pytestmark = pytest.mark.usefixtures("pages")


def sample(name, text):
    values = {b"%d" % i: value for i, value in enumerate(values_for(ENCODINGS[name].holds))}
    return values, snapshot(select(0), *(item(key, value, name, text)
                                         for key, value in values.items()),
                            version=ENCODINGS[name].version)


def is_near(ms, wanted):
    return abs(ms - wanted) < 10_000


@pytest.mark.parametrize("text", [raw, compact])
@pytest.mark.parametrize("name", ENCODINGS)
def test_an_encoding_is_restored_and_measured(name, text):
    values, data = sample(name, text)
    assert restore(data) == f"restored {len(values)} items; 0 had expired\n"
    assert cached() == values
    words = "--output", "key,type,size", "--bytes"
    assert sorted(larder("scan", "-", *words, input=data).splitlines()) == \
        sorted(larder("scan", "pages", *words).splitlines())


def test_a_server_agrees_with_the_writer(serve):
    server = serve("--enable-debug-command", "yes")
    newest = int(server.save()[6:9])
    for name in (name for name, encoding in ENCODINGS.items() if encoding.version <= newest):
        for text in raw, compact:
            values, data = sample(name, text)
            Path("dump.rdb").write_bytes(data)
            server.do("DEBUG RELOAD NOSAVE")
            assert server.values() == values, name


@pytest.mark.parametrize("version", [*range(2, 15), 80])
def test_every_version_is_read(version):
    restore(snapshot(select(0), item(b"k", b"value"), version=version))
    assert cached() == {b"k": b"value"}


@pytest.mark.parametrize("name, value", [
    ("list-ziplist", [b"%d" % (i % 200) for i in range(70_000)]),
    ("set-listpack", {b"%d" % i for i in range(66_000)}),
    ("hash-zipmap", {b"%d" % i: b"v" for i in range(300)}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_node_too_large_for_the_fields_of_a_small_one(name, value):
    restore(snapshot(item(b"k", value, name), checksum=False))
    assert cached() == {b"k": value}


@pytest.mark.parametrize("padded", [False, True])
def test_both_spellings_of_an_entrys_size(padded):
    members = [*map(bytes, PADDED_LENGTHS), b"last"]
    restore(snapshot(b"\x14\1k" + raw(listpack(members, padded)), checksum=False))
    assert cached() == {b"k": set(members)}


@pytest.mark.parametrize("text", [raw, compact])
def test_any_bytes_are_a_key(text):
    keys = AWKWARD_KEYS + [b"-128", b"70000"]
    restore(snapshot(*(item(key, key, text=text) for key in keys)))
    assert cached() == {key: key for key in keys}


def test_deadlines():
    due = int(time.time() + 3600) * 1000
    assert restore(snapshot(
        deadline(due), item(b"ms"), item(b"next"), b"\xfd" + little(due // 1000, 4), item(b"s"),
        deadline(-1), item(b"never"), deadline(0), item(b"zero"), deadline(-5), item(b"negative"),
        deadline(1000), item(b"past", [b"a"], "quicklist-2"),
        deadline(due), b"\xf8\x45\x00", b"\xf9\xff", item(b"used", [b"a"], "list"),
        deadline(2**63 - 1), item(b"far"))) == "restored 6 items; 3 had expired\n"
    dues = {key: stored.deadline for key, stored in contents().items()}
    assert all(is_near(dues[key], due) for key in [b"ms", b"s", b"used"])
    assert dues[b"next"] == dues[b"never"] == 0 and not 0 < dues[b"far"] < YEAR_2100 // 2


@pytest.mark.parametrize("code, version", TIMED_HASHES)
def test_fields_with_deadlines(code, version):
    soon = int(time.time() + 3600) * 1000
    gone, ends, later, lasts = \
        (b"gone", b"1", 1000), (b"ends", b"2", soon), (b"later", b"3", YEAR_2100), (b"l", b"4", 0)
    shown = restore(snapshot(
        timed_hash(b"mixed", [ends, gone, lasts], code, version),
        timed_hash(b"all", [later, gone, ends], code, version),
        deadline(soon), timed_hash(b"own", [later], code, version),
        timed_hash(b"lapsed", [gone, lasts], code, version),
        timed_hash(b"none", [gone], code, version), version=version))
    assert shown == ("restored 4 items; 1 had expired\n"
                     "larder: mixed, all, own: a restore leaves out 3 hashes' per-field TTLs\n")
    assert cached() == {b"mixed": {b"ends": b"2", b"l": b"4"}, b"lapsed": {b"l": b"4"},
                        b"all": {b"ends": b"2", b"later": b"3"}, b"own": {b"later": b"3"}}
    dues = {key: stored.deadline for key, stored in contents().items()}
    assert dues[b"mixed"] == dues[b"lapsed"] == 0
    assert is_near(dues[b"all"], YEAR_2100) and is_near(dues[b"own"], soon)


def test_an_empty_collection_is_no_key():
    data = snapshot(item(b"a", [], "list"), item(b"b", {}, "hash-listpack"), item(b"k"))
    assert restore(data) == "restored 1 items; 0 had expired\n"
    assert larder("scan", "-", input=data) == "k\n"


@pytest.mark.parametrize("version, hint", [
    (14, b"\xf4" + number(16383) + b"\1\0"), (14, b"\xfb\x80\xff\xff\xff\xff\0"),
    (11, b"\x6b" + number(70_000)), (11, aux("colour", "red" * 99)),
    (80, b"\xf3" + raw(b"j" * 40) + b"\2\0\5" + number(9000) * 2),
], ids=["slot", "sizes", "recency", "property", "import"])
def test_a_hint_to_the_server_is_passed_over(version, hint):
    assert restore(snapshot(item(b"a"), hint, item(b"b"), version=version)) == \
        "restored 2 items; 0 had expired\n"


def test_what_modules_and_scripts_saved_is_named():
    shown = restore(snapshot(
        b"\xf7" + JSON_MODULE + b"\2\1" + MODULE_DATA, b"\7" + raw(b"doc") + JSON_MODULE,
        MODULE_DATA, b"\xf3\2" + (b"META" + MODULE_DATA) * 2, item(b"tagged"), item(b"plain"),
        aux("lua", "return 1"), version=14))
    assert shown.splitlines() == [
        "restored 2 items; 0 had expired",
        "larder: doc (ReJSON-RL): a restore leaves out 1 value of a module",
        "larder: tagged: a restore leaves out 1 key's module metadata",
        "larder: ReJSON-RL: a restore leaves out 1 module's own state",
        "larder: a restore leaves out 1 cached script"]


def test_long_keys_are_counted_and_the_first_are_named():
    shown = restore(snapshot(*(item(b"\n%d" % i + b"k" * 4095, [b"a", b"b"], "quicklist-2", text)
                               for i, text in enumerate([raw, compact] * 6)), item(b"short")))
    assert shown.startswith("restored 1 items") and list(cached()) == [b"short"]
    assert shown.endswith(", and more: a restore leaves out 12 keys of over 4096 bytes\n")
    assert [f"\\n{i}kkk" in shown for i in range(12)] == [True] * 10 + [False] * 2


STREAMS = {"2 streams": {"events", "empty"}}
FUNCTIONS = {"1 library of functions": {"helpers"}}
FIELDS = {"2 hashes' per-field TTLs": {"timed:small", "timed:large"}}
VECTORS = {"1 value of a module": {"vectors (vectorset)"}}


@pytest.mark.parametrize("name, header, left_out", [
    ("redis-6.2.6", b"REDIS0009", STREAMS),
    ("redis-8.6.2", b"REDIS0013", STREAMS | FUNCTIONS | FIELDS | VECTORS),
    ("redis-8.8.0", b"REDIS0014",
     STREAMS | FUNCTIONS | FIELDS | VECTORS | {"2 arrays": {"sparse", "ring"}}),
    ("valkey-9.1.0", b"VALKEY080", STREAMS | FUNCTIONS | FIELDS),
])
def test_what_another_server_wrote(name, header, left_out):
    data = (FIXTURES / f"{name}.rdb").read_bytes()
    assert data.startswith(header)
    notices = [line.removeprefix("larder: ").split(": a restore leaves out ")
               for line in restore(data).splitlines()[1:]]
    assert {what: set(names.split(", ")) for names, what in notices} == left_out
    assert cached() == record.VALUES | (record.TIMED_HASHES if FIELDS.items() <= left_out.items()
                                        else {})
    assert is_near(contents()[b"hash:1"].deadline, YEAR_2100)
    assert "events\tstream\t3\n" in larder("scan", "-", "-o", "key,type,size", input=data)
    assert name.replace("-", " ").title() in larder("report", "-", input=data)
