"""What is the shell's own, or random, and so cannot be compared with Redis."""
import collections
import subprocess

import pytest

from harness import as_nobody, eventually, larder, needs_root, refusal, stats


def ask(script, *flags, **options):
    return larder("shell", "pages", *flags, input=script.encode(), **options)


def test_it_shares_keys_with_the_other_commands(pages):
    larder("set", "pages", "a", "1")
    assert ask("INCR a\nSET b two") == "2\nOK\n" and larder("get", "pages", "b") == "two"


def test_it_creates_no_cache(folder):
    assert "no cache 'pages'" in refusal("shell", "pages") and not list(folder.iterdir())


def test_a_program_may_talk_to_it_in_turns(pages):
    with subprocess.Popen(["larder", "shell", "pages"], text=True, bufsize=1,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        for count in range(1, 4):
            print("INCR n", file=shell.stdin)
            assert shell.stdout.readline() == f"{count}\n"


def test_a_file_saved_on_windows(pages):
    script = "SET a é\r\nGET a\r\n"
    assert larder("shell", "pages", input=script.encode("utf-8-sig")) == "OK\né\n"
    assert "UTF-16" in refusal("shell", "pages", input=script.encode("utf-16"))


@pytest.mark.parametrize("fill, scan, width", [
    ("SET {0} v", "SCAN", 1), ("HSET k {0} v", "HSCAN k", 2), ("SADD k {0}", "SSCAN k", 1),
    ("ZADD k 1 {0}", "ZSCAN k", 2)])
def test_a_scan_in_steps_gives_everything_once(pages, fill, scan, width):
    names = [f"name{number}" for number in range(2000)]
    ask("\n".join(map(fill.format, names)))
    cursor, steps = "0", []
    while cursor != "0" or not steps:
        cursor, *lines = ask(f"{scan} {cursor} COUNT 300").split()
        steps.append(lines[::width])
    assert len(steps) > 3 and sorted(sum(steps, [])) == sorted(names)


@pytest.mark.parametrize("size", [5, 1000])
def test_random_members_are_members(pages, size):
    members = sorted(f"m{number}" for number in range(size))
    ask("SADD s " + " ".join(members))
    drawn = collections.Counter(ask(f"{40 * size} SRANDMEMBER s").split())
    assert sorted(drawn) == members and max(drawn.values()) < 120
    assert len(set(ask("SRANDMEMBER s 4").split())) == 4
    assert sorted(ask(f"SPOP s 2\n{size - 2} SPOP s").split()) == members
    assert ask("EXISTS s") == "0\n"


def test_an_expired_key_is_not_counted(pages):
    ask("SET a 1 PX 1\nRPUSH l x\nPEXPIRE l 1\nSET b 1")
    eventually(lambda: ask("DBSIZE") == "1\n")
    assert ask("KEYS *") == "b\n"


def test_info(pages):
    text = ask("SET a 1\nGET a\nGET b\nINFO")
    fields = dict(row.split(":") for row in text.split("\r\n") if ":" in row)
    assert (fields["keyspace_hits"], fields["misses"], fields["role"]) == ("1", "1", "master")
    assert (fields["maxmemory"], fields["maxmemory_policy"]) == (str(16 << 20), "adaptive")
    assert ask("INFO clients KEYSPACE") == "# Clients\r\nconnected_clients:1\r\n\r\n" \
        "# Keyspace\r\ndb0:keys=1,expires=0,avg_ttl=0\r\n"


def test_a_refused_config_set_changes_nothing(pages):
    for settings in "maxmemory-policy clock maxmemory 0", "maxmemory 32mb maxmemory-policy best":
        assert ask(f"CONFIG SET {settings}").startswith("ERR CONFIG SET failed")
        assert ask("CONFIG GET max*").split() == \
            ["maxmemory", str(16 << 20), "maxmemory-policy", "adaptive"]


def test_the_limits_of_the_cache_are_errors(pages):
    assert ask(f"MGET a {'k' * 4097}").startswith("ERR ")
    assert ask(f"RPUSH l a {'x' * (5 << 20)}\nEXISTS l").split("\n")[1:] == ["", "0", ""]
    sets = "".join(f"SET k{number} {'x' * (1 << 20)}\n" for number in range(17))
    assert ask("CONFIG SET maxmemory-policy noeviction\n" + sets).endswith(
        "OOM command not allowed when used memory > 'maxmemory'.\n\n")


def test_read_only_disturbs_nothing(pages):
    ask("SET a 1\nHSET h f v")
    before = stats()
    assert ask("GET a\nHGETALL h\nGET b", "--read-only") == "1\nf\nv\n\n"
    for write in "DEL a", "HDEL h f", "FLUSHDB", "GETDEL a", "CONFIG SET maxmemory-policy clock":
        assert "--read-only" in ask(write, "--read-only")
    assert stats() == before


@needs_root
def test_a_user_who_may_only_read_can_look(pages):
    ask("SET a 1")
    pages.chmod(0o644)
    assert ask("GET a\nDEL a", **as_nobody()).startswith("1\nREADONLY ")


@needs_root
def test_nothing_goes_into_another_users_cache_unasked():
    larder("create", "pages", "--size", "1M", "--owner", "nobody")
    assert "--owner nobody" in refusal("shell", "pages")
    assert ask("SET a 1", "--owner", "nobody") == "OK\n"


def test_help(pages):
    assert ask("help lrange") == "LRANGE key start stop\n"
    assert ask("CONFIG HELP") == ask("HELP config") and "SDIFF key" in ask("HELP @set")
    assert ask("HELP nothing").startswith("ERR ")
    assert max(map(len, ask("HELP").splitlines())) <= 80
