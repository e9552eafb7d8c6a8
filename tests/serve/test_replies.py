"""The same commands go to `larder serve` and to Redis, and each reply must be the same."""
import re
import subprocess
import threading

import pytest

from commands import FUTURE, HOUR, RANDOM, Commands
from harness import ROOT, eventually, larder
from programs import listening
from wire import Client, encode

UNORDERED = {*RANDOM, "HKEYS", "HVALS", "HGETALL", "KEYS", "SMEMBERS", "SINTER", "SUNION", "SDIFF"}
SPLIT = {"MGET", "MSET", "DEL", "UNLINK", "EXISTS", "TOUCH"}


@pytest.fixture
def redis():
    with subprocess.Popen(["redis-server", "--port", "0", "--unixsocket", "redis", "--save", ""],
                          stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: listening("redis"))
            client = Client("redis")
            yield client
            client.close()
        finally:
            server.kill()


def exchange(client, commands):
    sender = threading.Thread(target=client.socket.sendall,
                              args=[b"".join(encode(*words) for words in commands)])
    sender.start()
    replies = [client.read_typed() for _ in commands]
    sender.join()
    return replies


def comparable(words, reply):
    """A reply without what may rightly differ: order, the time that has passed, and sizes."""
    verb, (kind, value) = words[0].upper(), reply
    if isinstance(value, list) and verb.endswith("SCAN"):
        return value[0], sorted(value[1][1])
    if isinstance(value, list) and verb in UNORDERED:
        return kind, sorted(value)
    if kind == ":" and int(value) > 0 and verb.endswith(("TTL", "EXPIRETIME")):
        seconds = int(value) / (1000 if verb[0] == "P" else 1)
        return round((seconds - FUTURE * verb.endswith("TIME")) / HOUR)
    return kind if verb in ("MEMORY", "OBJECT") else reply


@pytest.mark.parametrize("protocol", [2, 3])
def test_random_commands(client, redis, protocol):
    commands = [["HELLO", protocol], *Commands(protocol, 60).life(6000)]
    ours, theirs = exchange(client, commands), exchange(redis, commands)
    for words, our, their in list(zip(commands, ours, theirs))[1:]:
        assert comparable(words, our) == comparable(words, their), words
    larder("check", "pages")


def test_random_transactions(client, redis):
    def has_one_key_or_splits(words):
        keys = {word for word in words if word.split(":")[0] in source.kinds}
        return words[0].upper() not in ("KEYS", "SCAN", "DBSIZE", "FLUSHDB") and \
            (len(keys) < 2 or words[0].upper() in SPLIT)

    source = Commands(7, 60)
    source.kinds = {"string", "hash", "list", "set", "zset", "stray"}
    commands = list(filter(has_one_key_or_splits, source.life(6000)))
    batches = [commands[at:at + 12] for at in range(0, len(commands), 12)]
    script = [words for batch in batches for words in (["MULTI"], *batch, ["EXEC"])]
    ours, theirs = ([reply for words, reply in zip(script, exchange(peer, script))
                     if words == ["EXEC"]] for peer in (client, redis))
    assert sum(kind == "*" for kind, _ in ours) > len(batches) / 2
    for batch, our, their in zip(batches, ours, theirs):
        if our[0] == their[0] == "*":
            our, their = (list(map(comparable, batch, reply[1])) for reply in (our, their))
        assert our == their, batch


@pytest.mark.parametrize("protocol", [2, 3])
@pytest.mark.parametrize("script", [
    "CLIENT GETNAME; CLIENT SETNAME web; CLIENT GETNAME; CLIENT SETNAME caf\xe9; CLIENT KILL ID 0x;"
    "CLIENT UNBLOCK 999; AUTH x; AUTH default x; AUTH ada x; HELLO 4; HELLO x; MULTI; RESET; GET a",
    "UNSUBSCRIBE; SUBSCRIBE a; PSUBSCRIBE b*; PING; PING x; UNSUBSCRIBE; PUNSUBSCRIBE b*; PING",
    "BLPOP l 0.01; BZMPOP 0.01 1 z MIN; ZADD z 1.5 a 2 b; BZPOPMIN y z 0; BZMPOP 0 1 z MAX COUNT 2;"
    "MULTI; BLPOP l 0; SELECT 0; EXEC; HSET h a b; HRANDFIELD h -2 WITHVALUES; HRANDFIELD h",
    "COMMAND GETKEYS MSET a 1 b 2; COMMAND GETKEYS EVAL x 1 k; COMMAND GETKEYS PING x;"
    "COMMAND INFO nothing; COMMAND DOCS nothing; CONFIG GET save; CONFIG GET notify*;"
    "READONLY; CLUSTER INFO",
])
def test_a_script(client, redis, protocol, script):
    commands = [["HELLO", protocol], *(command.split() for command in script.split(";"))]
    ours, theirs = exchange(client, commands), exchange(redis, commands)
    for words, our, their in list(zip(commands, ours, theirs))[1:]:
        assert our == their or (our[0], their[0], words[1]) == ("-", "-", "KILL"), words


def test_the_table_has_the_arity_keys_and_writes_of_redis(client, redis):
    for name, arity, flags, *keys in (row[:6] for row in client("COMMAND")):
        if name not in (b"help", b"hsetex"):
            theirs, = redis(b"COMMAND", b"INFO", name)
            assert (arity, keys) == (theirs[1], theirs[3:6]) or name == b"command", name
            assert (b"write" in flags) == (b"write" in theirs[2]) or b"eval" in name, name


def test_a_usage_becomes_arguments(client):
    def spelled(argument):
        fields = dict(zip(argument[::2], argument[1::2]))
        parts = map(spelled, fields.get(b"arguments", []))
        text = (b"|" if fields[b"type"] == b"oneof" else b" ").join(parts) or fields[b"name"]
        text += b"..." * (b"multiple" in fields[b"flags"])
        return b"[%s]" % text if b"optional" in fields[b"flags"] else b"<%s>" % text

    docs = client("COMMAND DOCS lmpop getex")
    assert [b" ".join(map(spelled, verb[-1])).decode() for verb in docs[1::2]] == [
        "<numkeys> <key...> <<LEFT>|<RIGHT>> [<COUNT> <count>]",
        "<key> [<<EX> <seconds>>|<<PX> <milliseconds>>|<<EXAT> <date>>|<<PXAT> <date>>|<PERSIST>]"]


def test_the_manual_lists_every_verb(client):
    page = (ROOT / "docs/commands.md").read_text().split("These are refused")[0]
    assert {name.decode().upper() for name in client("COMMAND LIST")} <= set(re.split(r"\W", page))


def test_each_command_of_redis_is_there_or_says_why_not(client, redis):
    ours = set(client("COMMAND LIST"))
    lacking = {name for name in redis("COMMAND LIST") if b"|" not in name} - ours
    unexplained = {name for name in lacking if "unknown command" in client(name.decode())}
    assert unexplained == {b"lolwut", b"module", b"pfdebug", b"pfselftest", b"restore-asking"}
