"""get, set, del, incr and scan."""
import json
import random
import signal
import subprocess

import pytest

from dumpfile import Item, store
from harness import AWKWARD_KEYS, larder, larder_json, on_terminal, refusal, run, stats


def scanned(*words):
    return sorted(larder("scan", "pages", *words).splitlines())


def test_a_value_from_standard_input_comes_back_exactly(pages):
    value = random.Random(1).randbytes(1 << 20)
    larder("set", "pages", "k", "-", input=value)
    assert run("larder", "get", "pages", "k").stdout == value


def test_an_empty_value_is_a_hit_and_an_absent_key_a_miss(pages):
    larder("set", "pages", "k", "")
    assert larder("get", "pages", "k") == ""
    larder("del", "pages", "k", "other")
    assert larder("get", "pages", "k", status=1) == ""
    larder("del", "pages", "k", status=1)


def test_a_terminal_gets_a_value_escaped(pages):
    larder("set", "pages", "k", "\x1b[2J\n")
    assert on_terminal("get", "pages", "k") == ("\\x1b[2J\\n\r\n", 0)


def test_input_past_a_limit_is_refused_and_the_old_value_stays(pages):
    larder("set", "pages", "k", "old")
    with open("/dev/zero") as endless:
        assert "4M" in refusal("set", "pages", "k", "-", stdin=endless, input=None)
    assert "4096" in refusal("set", "pages", "k" * 4097, "v").replace(",", "")
    assert larder("get", "pages", "k") == "old"


@pytest.mark.parametrize("typed, ms", [
    ("600", 600_000), ("600s", 600_000), ("10M", 600_000), ("600000ms", 600_000),
    ("1.5 hours", 5_400_000), ("1h30m", 5_400_000), ("7d", 604_800_000)])
def test_ttls_as_people_type_them(pages, typed, ms):
    larder("set", "pages", "k", "v", "--ttl", typed)
    assert ms - 60_000 < larder_json("scan", "pages")["ttl_ms"] <= ms


@pytest.mark.parametrize("typed", ["", "soon", "-5", "1h30", "1e3", "0x10", "nan", "5 parsecs"])
def test_a_bad_ttl_stores_nothing(pages, typed):
    assert "30s" in refusal("set", "pages", "k", "v", "--ttl", typed)
    assert stats()["items"] == 0


def test_incr(pages):
    assert larder("incr", "pages", "n") == "1\n"
    assert larder("incr", "pages", "n", "-5") == "-4\n"
    assert "64 bits" in refusal("incr", "pages", "n", str(-2**63))
    larder("set", "pages", "text", "five")
    assert "integer" in refusal("incr", "pages", "text")
    assert (larder("get", "pages", "n"), larder("get", "pages", "text")) == ("-4", "five")


def test_words_after_two_dashes_are_no_options(pages):
    larder("set", "pages", "--", "--key", "--help")
    assert larder("get", "pages", "--", "--key") == "--help"


def test_each_key_is_one_printable_line_that_leads_back_to_it(pages):
    store(Item(key, b"%d" % i) for i, key in enumerate(AWKWARD_KEYS))
    lines = larder("scan", "pages").split("\n")[:-1]
    assert all(line.isprintable() for line in lines)
    assert {"a\\x00b", "two\\nlines", "café", "\\xff\\xfe"} <= set(lines)
    assert sorted(int(larder("get", "pages", "--escaped", "--", line)) for line in lines) == \
        list(range(len(AWKWARD_KEYS)))


def test_json_loses_no_byte_of_a_key(pages):
    store(Item(key) for key in AWKWARD_KEYS)
    lines = scanned("--json")
    assert all(line.isascii() and line.isprintable() for line in lines)
    keys = [bytes.fromhex(row["key_hex"]) if "key_hex" in row else row["key"].encode()
            for row in map(json.loads, lines)]
    assert sorted(keys) == sorted(AWKWARD_KEYS)


@pytest.mark.parametrize("pattern, keys", [
    ("h?llo", "h*llo hallo hello hxllo"), ("h*llo", "h*llo hallo heeello hello hllo hxllo"),
    ("h[ae]llo", "hallo hello"), ("h[^e]llo", "h*llo hallo hxllo"), ("h[a-e]llo", "hallo hello"),
    ("h[e-a]llo", "hallo hello"), ("h\\*llo", "h*llo"), ("h[!e]llo", "hello"), ("*/*", "a/b"),
    ("H*", ""), ("hell", "")])
def test_patterns_are_redis_globs(pages, pattern, keys):
    store(Item(key) for key in b"hello hallo hxllo hllo heeello h*llo a/b".split())
    assert scanned(pattern) == keys.split()


def test_a_pattern_of_many_stars_ends(pages):
    store([Item(b"a" * 4096)])
    assert scanned("a*" * 200 + "b") == []


def test_del_by_pattern(worker):
    worker.fill("user:", 300)
    worker.fill("page:", 2)
    assert larder("del", "pages", "--match", "user:*") == "300\n"
    assert scanned() == ["page:0", "page:1"]
    assert larder("del", "pages", "--match", "user:*", status=1) == "0\n"
    assert "--match" in refusal("del", "pages")


def test_size_and_ttl_on_request(worker):
    worker.fill("lasting", 1, size=2048)
    worker.fill("timed", 1, size=5, ttl_ms=2 * 86_400_000 + 1_800_000)
    assert scanned("--size", "--ttl") == ["lasting0\t2K\t-", "timed0\t5B\t2d"]
    assert scanned("l*", "-o", "size,type", "--bytes") == ["2048\tstring"]


def test_scan_gives_each_lasting_key_once_while_others_write(worker, start):
    larder("config", "pages", "maxmemory-policy", "noeviction")
    worker.fill("lasting:", 20_000)
    start().churn("passing:", 20_000)
    for _ in range(5):
        assert scanned("lasting:*") == sorted(f"lasting:{i}" for i in range(20_000))


def test_a_scan_that_nobody_reads_holds_no_one_up(worker):
    worker.fill("k" * 50, 20_000)
    with subprocess.Popen(["larder", "scan", "pages"], stdout=subprocess.PIPE) as scan:
        scan.stdout.peek()
        worker.fill("more", 150_000, size=1000)  # Nine laps of the log. Small items last four.
        assert scan.poll() is None
        scan.kill()
    assert worker.read("k" * 50, 20_000) == 0 and stats()["refused_busy"] == 0


def test_scan_into_head_ends_quietly_even_if_sigpipe_is_ignored(worker):
    worker.fill("k" * 50, 20_000)
    done = run("bash", "-c", "trap '' PIPE; larder scan pages | head -1; exit ${PIPESTATUS[0]}",
               status=128 + signal.SIGPIPE)
    assert done.stdout.count(b"\n") == 1 and done.stderr == b""


def test_output_that_cannot_be_written_is_an_error(worker):
    worker.fill("k", 1)
    assert b"No space" in run("bash", "-c", "larder scan pages > /dev/full", status=2).stderr
