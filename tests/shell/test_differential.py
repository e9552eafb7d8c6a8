"""The same input goes to `larder shell` and to redis-cli, and the output must be the same."""
import os
import random
import subprocess
import tempfile

import pytest

from commands import FORMS, FUTURE, HOUR, TYPES, Commands, line
from harness import eventually, larder, run

SEEDS = int(os.environ.get("SHELL_SEEDS", 1))
FENCE = "end-of-reply"

# The replies whose order is unspecified: how many lines lead, and how many make an entry.
UNORDERED = {"HKEYS": (0, 1), "HVALS": (0, 1), "HGETALL": (0, 2), "HSCAN": (1, 2), "KEYS": (0, 1),
             "SMEMBERS": (0, 1), "SPOP": (0, 1), "SRANDMEMBER": (0, 1), "SINTER": (0, 1),
             "SUNION": (0, 1), "SDIFF": (0, 1), "SSCAN": (1, 1), "ZSCAN": (1, 2), "SCAN": (1, 1),
             "HRANDFIELD": (0, 1), "ZRANDMEMBER": (0, 1)}


@pytest.fixture(scope="module")
def redis_cli():
    with tempfile.TemporaryDirectory() as folder:
        socket = f"{folder}/socket"
        server = subprocess.Popen(["redis-server", "--port", "0", "--unixsocket", socket, "--dir",
                                   folder, "--save", ""], stdout=subprocess.DEVNULL)
        try:
            words = ["redis-cli", "-s", socket]
            eventually(lambda: subprocess.run([*words, "ping"], capture_output=True).stdout)
            yield words
        finally:
            server.kill()
            server.wait()


@pytest.fixture
def both(redis_cli):
    larder("create", "pages", "--size", "32M", "--policy", "noeviction")
    run(*redis_cli, "flushdb")
    return lambda script: [run(*words, input=script).stdout
                           for words in (["larder", "shell", "pages"], redis_cli)]


def comparable(words, reply):
    """A reply without what may rightly differ: order, the time that has passed, and sizes."""
    verb = words[0].upper()
    if reply.startswith((b"ERR ", b"WRONGTYPE ")):
        return reply
    if verb in UNORDERED:
        lead, width = UNORDERED[verb]
        lines = reply.replace(b"\r\n\n", b"CRLF\n").split(b"\n")[:-1]
        return lines[:lead], sorted(lines[at:at + width] for at in range(lead, len(lines), width))
    if verb in ("TTL", "PTTL") and int(reply) >= 0:
        return "hours", round(int(reply) / (HOUR if verb == "TTL" else 1000 * HOUR))
    if verb in ("EXPIRETIME", "PEXPIRETIME") and int(reply) >= 0:
        return "hours", round((int(reply) / (1 if verb == "EXPIRETIME" else 1000) - FUTURE) / HOUR)
    if verb == "OBJECT" and reply.strip():
        return int(reply) > 0
    if verb == "MEMORY" and reply.strip():
        return int(reply) > 0
    return reply


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("size, count", [(4, 6000), (60, 6000), (400, 3000), (4000, 1200)])
def test_random_commands(both, seed, size, count):
    commands = list(Commands(seed, size).life(count))
    script = "".join(f"{line(words)}\nECHO {FENCE}\n" for words in commands)
    ours, theirs = (output.split(f"{FENCE}\n".encode()) for output in both(script.encode()))
    assert len(ours) == len(theirs) == len(commands) + 1
    for number, words in enumerate(commands):
        same = comparable(words, ours[number]) == comparable(words, theirs[number])
        assert same, (number, line(words)[:300], ours[number][:300], theirs[number][:300])
    larder("check", "pages")


def test_the_random_commands_leave_out_no_verb_on_a_type(pages):
    groups = "\n".join(f"HELP @{group}" for group in ["key", *TYPES])
    verbs = {row.split()[0] for row in larder("shell", "pages", input=groups.encode()).splitlines()}
    assert verbs - {form[0] for forms in FORMS.values() for form in forms} == \
        {"RANDOMKEY", "HSETEX"}


def test_random_quoting(both):
    pieces = [b'"', b'"', b"'", b"'", b" ", b" ", b"\\", b"\\", b"x", b"4", b"f", b"F", b"n", b"a",
              b"b", b"r", b"t", b"\t", b"\r", b"\v", b"\f", b"\xc3\xa9", b"\xff", b"\0", b"\\x"]
    draw = random.Random(1)
    script = b"".join(b"RPUSH l - %s\nLPOP l 99\n" % b"".join(draw.choices(pieces, k=1 + n % 12))
                      for n in range(5000))
    ours, theirs = both(script)
    assert ours.split(b"\n") == theirs.split(b"\n")
    assert 1000 < ours.count(b"Invalid argument(s)") < 4000


@pytest.mark.parametrize("script", [
    "", "\n\n  \nPING", "SET a 1\r\nGET a\r\n", "PING\nquit\nPING\n", "EXIT now\nPING\n",
    '3 INCR n\n2 HSET h a b\n0 PING\n-1 PING\n"" PING\n7\n99999999999999999999 PING\n',
    '# a comment\n""\nnothing "a\\r\\nb" "c\\x00d"\n"nothing\\x00" a\n',
    f"{'v' * 200} {'a' * 100} {'b' * 100} c\n",
    "CONFIG\nCONFIG nothing\nCONFIG GET\nCONFIG GET nothing\nCONFIG SET a\nCONFIG SET a b\n",
    "CONFIG SET maxmemory lots\nCONFIG SET maxmemory 1gb maxmemory 2gb\nCONFIG SET maxmemory 1 b\n",
    "CONFIG SET maxmemory 64mb maxmemory-policy allkeys-lru\nconfig get maxmemory\n"
    "CONFIG GET MAXMEMORY-P*\nCONFIG SET maxmemory-policy NoEviction\n",
    "MEMORY\nMEMORY USAGE k\nMEMORY USAGE k SAMPLES\nMEMORY USAGE k SAMPLES x\nMEMORY nothing\n",
    "SET a 1\nFLUSHDB now\nFLUSHDB ASYNC\nDBSIZE\nSET a 1\nFLUSHALL\nKEYS *\nINFO nothing\n",
    "SCAN x\nSCAN 0 COUNT 0\nSCAN 0 COUNT x\nSCAN 0 MATCH\nHSCAN h x\nHSCAN h 0 nothing\nSCAN 0\n",
    "SADD s a\nSRANDMEMBER s\nSRANDMEMBER s -3\nSRANDMEMBER s x\nSRANDMEMBER s 1 2\nSPOP s -1\n"
    "SRANDMEMBER s -9223372036854775808\nSPOP s 1 2\nSPOP s\nSPOP s\nSRANDMEMBER s\nSPOP\n",
    "ZADD z inf a\nZINCRBY z -inf a\nZINCRBY z nx a\nZADD z 0.1 b 1e21 c\nZPOPMIN z 9\n",
    "SELECT 0\nSELECT x\nSELECT -1\nRANDOMKEY\nSET a 1\nRANDOMKEY\nPEXPIREAT a 1\nRANDOMKEY\n",
    "SET a 1 EX 100\nEXPIRE a 50 GT\nEXPIRE a 200 gt\nEXPIRE a 300 LT\nEXPIRE a 9 LT XX\nTTL a\n",
    "RPUSH l a b\nBLPOP m l 0\nBLMPOP 0 1 l RIGHT COUNT 2\nBRPOP l 0.01\nBLPOP l -1\nBLPOP l x\n"
    "ZADD z 1 a 2 b\nBZPOPMAX z 0\nBZMPOP 0 1 z MIN\nBZPOPMIN z 0.01\nSET s 1\nBLPOP s 0\n",
    "EXEC\nMULTI\nMULTI\nINCR a\nLPOP a\nMGET a b\nEXEC\nMULTI\nGET\nINCR a\nEXEC\nDISCARD\n"
    "WATCH a\nINCR a\nMULTI\nINCR a\nEXEC\nGET a\n",
    "EVAL 'return {1, {2, ARGV[1]}, redis.call(\"incr\", KEYS[1])}' 1 n x\nEVALSHA a 0\n",
    "SET a 1 EX 100\nTTL a\nSET a 2 KEEPTTL\nAPPEND a 0\nINCR a\nPERSIST a\nPERSIST a\nTTL a\n",
])
def test_a_script(both, script):
    ours, theirs = both(script.encode())
    assert ours == theirs
