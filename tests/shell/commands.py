"""Seeded random commands. As a program, it writes short scripts into a folder for the fuzzer."""
import functools
import random
import sys
import time
from pathlib import Path

# A form is a verb and its words. Those in lower case are drawn by the method of that name.
# "?" makes one optional, and "+" repeats it.
FORMS = {
    "string": """GET key; SET key member; SET key member set_option+; SETEX key seconds member;
        SETNX key member; GETDEL key; MGET key+; MSET key_value+; APPEND key member; STRLEN key;
        INCR key; INCRBY key delta; DECR key; DECRBY key delta; SET key delta;
        PSETEX key milliseconds member; GETSET key member; GETEX key getex_option?;
        GETRANGE key index index; SUBSTR key index index; SETRANGE key count member;
        INCRBYFLOAT key fraction""",
    "hash": """HSET key pair+; HSET key pair+; HSETNX key pair; HGET key member; HMGET key member+;
        HDEL key member+; HEXISTS key member; HLEN key; HINCRBY key member delta; HKEYS key;
        HVALS key; HGETALL key; HSCAN key 0 whole_scan; HMSET key pair+; HSTRLEN key member;
        HINCRBYFLOAT key member fraction; HRANDFIELD key all_or_none with_values?""",
    "list": """LPUSH key member+; RPUSH key member+; LPOP key count?; RPOP key count?; LLEN key;
        LINDEX key index; LSET key index member; LRANGE key index index; LTRIM key near far;
        LREM key index member; LINSERT key side member member; LPUSHX key member+;
        RPUSHX key member+; LPOS key member lpos_option? lpos_option?;
        LMPOP counted_keys end pop_count?""",
    "set": """SADD key member+; SADD key member+; SREM key member+; SISMEMBER key member; SCARD key;
        SMEMBERS key; SRANDMEMBER key all_or_none; SSCAN key 0 whole_scan; SINTER key+;
        SUNION key+; SDIFF key+; SMISMEMBER key member+""",
    "zset": """ZADD key scored+; ZADD key zadd_option zadd_option? scored+; ZADD key INCR scored;
        ZINCRBY key scored; ZSCORE key member; ZREM key member+; ZCARD key; ZCOUNT key bound bound;
        ZRANK key member; ZREVRANK key member; ZRANGE key index index range_option?;
        ZRANGE key bound bound BYSCORE range_option+; ZREVRANGE key index index range_option?;
        ZRANGEBYSCORE key bound bound range_option? range_option?; ZPOPMIN key count?;
        ZREVRANGEBYSCORE key bound bound range_option? range_option?; ZPOPMAX key count?;
        ZREMRANGEBYRANK key index near; ZREMRANGEBYSCORE key score score; ZSCAN key 0 whole_scan;
        ZMSCORE key member+; ZRANDMEMBER key all_or_none with_scores?;
        ZMPOP counted_keys extreme pop_count?""",
    "names": """ZADD NAMES 0 member; ZADD NAMES 0 member; ZADD NAMES 0 member;
        ZLEXCOUNT NAMES name name; ZRANGEBYLEX NAMES name name range_option?;
        ZREVRANGEBYLEX NAMES name name range_option?; ZRANGE NAMES name name BYLEX range_option?;
        ZREMRANGEBYLEX NAMES name name""",
    "any": """EXISTS key+; TYPE key; EXPIRE key seconds; PEXPIRE key milliseconds; TTL key;
        PTTL key; PERSIST key; KEYS pattern; DBSIZE; SCAN 0 whole_scan type?; MEMORY USAGE key;
        PING member?; ECHO member; TOUCH key+; EXPIRE key seconds condition;
        EXPIREAT key date condition?; PEXPIREAT key date_ms condition?; EXPIRETIME key;
        PEXPIRETIME key; OBJECT REFCOUNT key""",
    "ruin": """DEL key+; UNLINK key; SPOP key all_or_none; LTRIM key index index; FLUSHDB;
        ZREMRANGEBYRANK key index index; ZREMRANGEBYSCORE key bound bound""",
}
FORMS = {group: [form.split() for form in text.split(";")] for group, text in FORMS.items()}
TYPES = ["string", "hash", "list", "set", "zset"]
ALL = 10**6
HOUR = 3600
FUTURE = int(time.time()) + 1000 * HOUR
RANDOM = ("SPOP", "SRANDMEMBER", "HRANDFIELD", "ZRANDMEMBER")

ODD_MEMBERS = ["", " ", "a b", "\0", "a\0b", "\xff", "\r\n", '"', "'", "\\", "\xc3\xa9", "007",
               "+1", "9223372036854775807", "-9223372036854775808", "1.5", "nx"]
BAD_NUMBERS = ["", "x", "1x", " 1", "1 ", "+1", "01", "1.0", "nan", "1e999", "1e-999", "(", "((1",
               "1\0", "9223372036854775808", "-9223372036854775808", "0x10"]


@functools.cache
def quoted(word):
    if word.isascii() and word.isalnum():
        return word
    return '"' + "".join(c if c.isascii() and c.isalnum() else f"\\x{ord(c):02x}"
                         for c in word) + '"'


def line(words):
    return " ".join(map(quoted, words))


class Commands:
    """Commands on two keys of each type, whose members come from a pool of `size`."""

    def __init__(self, seed, size):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.size = size
        self.group = None

    def rarely(self, one_in):
        return self.random.randrange(one_in) == 0

    def number(self, *choices):
        return [self.pick(BAD_NUMBERS) if self.rarely(40) else str(self.pick(choices))]

    def key(self):
        kind = self.group if self.group in TYPES and not self.rarely(15) else self.pick(TYPES)
        # A write of another type would take the key over, so those mostly go to a third.
        stray = self.group in TYPES and kind != self.group and not self.rarely(4)
        return ["stray" if stray else f"{kind}:{self.pick('aab')}"]

    def nth_member(self, n):
        if n % 97 == 5:
            return f"{n}x" * self.large(n)
        return str(n) if n % 3 == 0 else f"member{n}"

    @staticmethod
    def large(n):
        return [20, 100, 300, 1500, 20000 if n < 500 else 60][n % 5]

    def member(self):
        if self.rarely(12):
            return [self.pick(ODD_MEMBERS)]
        return [self.nth_member(self.random.randrange(self.size))]

    def pair(self):
        return self.member() + self.member()

    def key_value(self):
        return self.key() + self.member()

    def score(self):
        if self.rarely(8):
            return self.number("inf", "-inf", "+inf", 0.1, -2.5, 1e-7, 1e300, "5e-324", 2**53 + 1)
        return self.number(self.random.randint(-5, 5), self.random.randrange(self.size))

    def scored(self):
        return self.score() + self.member()

    def bound(self):
        return [self.pick(["", "("]) + self.pick([*self.score() * 3, "-inf", "+inf"])]

    def index(self):
        return self.number(0, -1, self.random.randint(-8, 8), self.random.randint(-8, 8),
                           self.random.randint(-self.size, self.size),
                           self.pick([2**63 - 1, 1 - 2**63, self.size]))

    def near(self):
        return self.number(0, 1, 2)

    def far(self):
        return self.number(-1, -2, -3)

    def count(self):
        return self.number(0, 1, 2, 3, self.size // 20, -1)

    def delta(self):
        return self.number(1, -1, 0, 1000, 2**63 - 1, -2**63)

    def all_or_none(self):
        return [str(self.pick([0, ALL, ALL]))]

    def seconds(self):
        return self.number(HOUR, 2 * HOUR, 5 * HOUR, 24 * HOUR, self.pick([0, -1, 2**62]))

    def milliseconds(self):
        return self.number(1000 * HOUR, 7000 * HOUR, 9000 * HOUR, self.pick([0, 2**63 - 1]))

    def side(self):
        return [self.pick(["BEFORE", "after"] * 9 + ["beside"])]

    def pattern(self):
        return [self.pick(["*", "*1*", "*:a", "member?", "[hl]*", "[^m]*", "*[0-4]", "s\\et*"])]

    def type(self):
        return ["TYPE", self.pick(TYPES + ["HASH", "stream"])]

    def whole_scan(self):
        return ["COUNT", str(ALL)] + self.pick([[], ["match"] + self.pattern()])

    def set_option(self):
        return self.pick([["NX"], ["xx"], ["KEEPTTL"], ["EX"] + self.seconds(),
                          ["px"] + self.milliseconds(), ["GET"], ["EXAT"] + self.date(),
                          ["PXAT"] + self.date_ms()])

    def getex_option(self):
        return self.pick([["PERSIST"], self.set_option()])

    def date(self):
        return self.number(FUTURE, FUTURE + HOUR, FUTURE + 5 * HOUR, self.pick([0, -1, 2**62]))

    def date_ms(self):
        return self.number(1000 * FUTURE + 1, 1000 * FUTURE + 2, self.pick([0, -1]))

    def condition(self):
        return self.pick([["NX"], ["xx"], ["NX", "XX"], ["GT", "LT"], ["soon"]])

    def fraction(self):
        return self.number(0.1, 0.2, -1.5, 3, "1e3", "inf")

    def name(self):
        return [self.pick(["-", "+", "x", *[self.pick("[(") + self.member()[0]] * 9])]

    def lpos_option(self):
        return [self.pick(["RANK", "count", "MAXLEN"])] + self.number(0, 1, 2, -1, -2, self.size)

    def counted_keys(self):
        keys = self.key() + self.pick([[], self.key()])
        return self.number(*[len(keys)] * 9, 0, 9) + keys

    def end(self):
        return [self.pick(["LEFT", "right"] * 9 + ["MIN"])]

    def extreme(self):
        return [self.pick(["MIN", "max"] * 9 + ["LEFT"])]

    def pop_count(self):
        return ["COUNT"] + self.count()

    def with_values(self):
        return ["WITHVALUES"]

    def with_scores(self):
        return ["WITHSCORES"]

    def zadd_option(self):
        return [self.pick(["NX", "XX", "GT", "lt", "CH", "INCR"])]

    def range_option(self):
        return self.pick([["WITHSCORES"], ["withscores"], ["REV"],
                          ["LIMIT"] + self.count() + self.count()])

    def expand(self, word):
        name = word.rstrip("?+")
        if not name.islower():
            return [word]
        times = self.pick({"?": [0, 1], "+": [1, 1, 1, 2, 3, 6]}.get(word[-1], [1]))
        return [drawn for _ in range(times) for drawn in getattr(self, name)()]

    def command(self):
        self.group = "ruin" if self.rarely(10 + self.size // 4) else self.pick(
            TYPES * 2 + ["any", "any", "names"])
        words = [drawn for word in self.pick(FORMS[self.group]) for drawn in self.expand(word)]
        # Too few words, or too many, except where that would leave the reply to chance.
        if self.rarely(40) and words[0] not in (*RANDOM, "SCAN"):
            words = self.pick([words[:self.random.randint(1, 2)], words + ["extra"]])
        return [self.pick([words[0], words[0].lower()])] + words[1:]

    def batches(self):
        members = [self.nth_member(n) for n in range(self.size)]
        self.random.shuffle(members)
        step = 1 + self.size // 8
        return [members[at:at + step] for at in range(0, self.size, step)]

    def grow(self):
        yield ["DEL", "hash:a", "list:a", "set:a", "zset:a"]
        for batch in self.batches():
            scores = [str(self.random.randrange(1 + self.size // 3)) for _ in batch]
            yield ["HSET", "hash:a", *(w for member in batch for w in [member] + self.member())]
            yield [self.pick(["LPUSH", "RPUSH"]), "list:a", *batch]
            yield ["SADD", "set:a", *batch]
            yield ["ZADD", "zset:a", *(word for pair in zip(scores, batch) for word in pair)]

    def shrink(self):
        for batch in self.batches() + [ODD_MEMBERS]:
            yield from (["HDEL", "hash:a", *batch], ["SREM", "set:a", *batch],
                        ["ZREM", "zset:a", *batch],
                        [self.pick(["LPOP", "RPOP"]), "list:a", str(2 * len(batch))])
            yield ["KEYS", "*"]

    def review(self):
        for name in "ab":
            yield from (["GET", f"string:{name}"], ["HGETALL", f"hash:{name}"],
                        ["LRANGE", f"list:{name}", "0", "-1"], ["SMEMBERS", f"set:{name}"],
                        ["ZRANGE", f"zset:{name}", "0", "-1", "WITHSCORES"])

    def life(self, count):
        """Collections grow to the pool's size, change, and shrink to nothing, three times."""
        for _ in range(3):
            yield from self.grow()
            yield from (self.command() for _ in range(count // 3))
            yield from self.review()
            yield from self.shrink()


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir()
    commands = Commands(seed=1, size=5)
    for number in range(100):
        script = "\n".join(line(commands.command()) for _ in range(12))
        (corpus / str(number)).write_text(script)
    (corpus / "rest").write_text("""config get max*\nCONFIG SET maxmemory-policy clock maxmemory 1m
        INFO stats\nHELP @set\nhelp\nset 'it\\'s' a"\\n\\q\\x4"\nconfig help\nspop s\nno a b
        MULTI\nINCR n\nMSET a 1 n 2\nKEYS *\nEXEC\nWATCH a\nMULTI\nDEL a\nEXEC\ncommand docs get
        EVAL "return {redis.call('set', KEYS[1], ARGV[1]), 1}" 1 k v\nBLPOP l 0\nobject freq k""")
