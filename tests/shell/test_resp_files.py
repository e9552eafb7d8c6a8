"""Commands in RESP, as in a file for `redis-cli --pipe` or an append-only file."""
import gzip
import subprocess
import time
from pathlib import Path

import pytest

from harness import eventually, larder, refusal, run
from programs import listening


def resp(*commands):
    return b"".join(b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word)
                                                       for word in words)
                    for words in (command.encode().split(b" ") for command in commands))


def ask(script, name="pages"):
    return larder("shell", name, input=script.encode()).split()


def test_values_are_never_run_as_commands(pages):
    ask("SET kept yes")
    commands = resp("SET word flushdb", "SET lines a\r\nflushdb\r\n")
    assert larder("shell", "pages", input=b"PING\n" + commands) == "PONG\nOK\nOK\n"
    assert ask("MGET kept word\nSTRLEN lines") == ["yes", "flushdb", "12"]


@pytest.mark.parametrize("spoil, cause", [
    (lambda whole: whole[:-3], "ends in the middle of RESP command 1"),
    (lambda whole: whole.replace(b"\r", b""), "CRLF"),
    (lambda whole: whole.replace(b"$4", b"$3"), "its length must count bytes"),
    (gzip.compress, "zcat"),
    (lambda whole: b"REDIS0010\nflushdb\n" + whole, "larder restore"),
])
def test_a_spoiled_file_is_refused_by_name(pages, spoil, cause):
    ask("SET kept yes")
    assert cause in refusal("shell", "pages", input=spoil(resp("SET word flushdb")))
    assert ask("KEYS *") == ["kept"]


@pytest.mark.parametrize("commands, cause", [
    (["SET a 1", "RENAME a b"], b"1 of the 2 commands"),
    (["SET a 1", "MULTI", "SET a 2"], b"no EXEC"),
    (["SET a 1", "SELECT 1", "FLUSHDB"], b"selects database 1"),
])
def test_a_file_that_was_not_wholly_run_is_an_error(pages, commands, cause):
    assert cause in run("larder", "shell", "pages", input=resp(*commands), status=2).stderr
    assert ask("GET a") == ["1"]


def test_dates_that_have_passed_are_applied_at_the_end(pages):
    now = int(time.time() * 1000)
    past, soon = now - 5000, now + 600000
    larder("shell", "pages", input=resp(
        "SELECT 0", "HSET session user ada", f"PEXPIREAT session {past}", "HSET session seen 1",
        f"PEXPIREAT session {soon}", f"SET count 5 PXAT {past}", "INCR count",
        f"SET kept 1 PXAT {past}", "PERSIST kept"))
    assert ask("HLEN session\nPEXPIRETIME session\nEXISTS count\nTTL kept") == \
        ["2", str(soon), "0", "-1"]


def test_the_form_in_which_redis_8_logs_hincrbyfloat(pages):
    larder("shell", "pages", input=resp("HSET u a 1", "HSETEX u KEEPTTL FIELDS 1 b 1.5"))
    assert ask("HGETALL u") == ["a", "1", "b", "1.5"]
    assert "lifetimes" in ask("HSETEX u EX 5 FIELDS 1 b 2")


def test_the_append_only_file_of_a_real_server(pages):
    larder("create", "second", "--size", "1M")
    script = b"SET a 1 EX 1000\nMULTI\nRPUSH l x y\nINCRBYFLOAT f 1.5\nEXEC\nBLPOP l 0\n" \
             b"EVAL 'return redis.call(\"sadd\", KEYS[1], \"m\")' 1 s\nSELECT 1\nSET a 2\n"
    with subprocess.Popen(["redis-server", "--port", "0", "--unixsocket", "socket", "--save", "",
                           "--appendonly", "yes", "--appendfsync", "always",
                           "--aof-timestamp-enabled", "yes"], stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: listening("socket"))
            run("redis-cli", "-s", "socket", input=script)
        finally:
            server.kill()
    file, = Path("appendonlydir").glob("*.incr.aof")
    larder("shell", "pages", "second", input=file.read_bytes())
    assert ask("MGET a f\nLRANGE l 0 -1\nSMEMBERS s") == ["1", "1.5", "y", "m"]
    assert 900 < int(ask("TTL a")[0]) <= 1000 and ask("GET a", "second") == ["2"]
