"""create, ls, rm, clear, check and config."""
import os
import pwd

import pytest

from harness import (NOBODY, as_nobody, eventually, larder, larder_json, needs_root, refusal, run,
                     stats)

M = 1 << 20


def listed():
    return {cache["name"]: cache for cache in larder_json("ls")["caches"]}


def overwrite_header(path):
    with open(path, "r+b") as file:
        file.write(b"\xa5" * 4096)


def cut_short(path):
    os.truncate(path, 1000)


@pytest.mark.parametrize("typed, size", [
    ("64M", 64 * M), ("64mb", 64 * M), ("64MiB", 64 * M), ("64 MB", 64 * M), ("67108864", 64 * M),
    ("1.5m", 3 * M // 2)])
def test_sizes_as_people_type_them(pages, typed, size):
    assert larder("bigkeys", "pages", "--threshold", typed) == \
        larder("bigkeys", "pages", "--threshold", str(size))
    if size > os.statvfs(pages).f_bavail * os.statvfs(pages).f_frsize:
        assert "larder.typed" in refusal("create", "typed", "--size", typed)
    else:
        larder("create", "typed", "--size", typed)
        assert stats("typed")["size_bytes"] == size


def test_a_fraction_of_a_gigabyte():
    larder("create", "pages", "--size", "0.03125g")
    assert stats()["size_bytes"] == 32 * M


def test_a_policy_in_capitals():
    larder("create", "pages", "--size", "1M", "--policy", "ALLKEYS-LFU")
    assert stats()["policy"] == "allkeys-lfu"


@pytest.mark.parametrize("words, hint", [
    (["pages", "--size", "64"], "64M"), (["pages", "--size", "0"], "at least 1M"),
    (["pages", "--size", "lots"], "64M"), (["pages", "--policy", "lru2"], "allkeys-lru"),
    (["pages", "--mode", "rw"], "0660"), (["pages", "--size"], "needs a value"),
    (["pages", "--colour"], "--colour"), (["a b"], "name"), ([], "too few"),
    (["pages", "64M"], "too many")])
def test_bad_creation_is_refused_with_a_remedy(folder, words, hint):
    assert hint in refusal("create", *words)
    assert os.listdir(folder) == []


def test_mode_ignores_the_umask(folder):
    larder("create", "private", "--size", "1M", umask=0)
    larder("create", "shared", "--size", "1M", "--mode", "0660", umask=0o077)
    assert {name: cache["mode"] for name, cache in listed().items() if "pid:" not in name} == \
        {"private": "0600", "shared": "0660"}


def test_create_keeps_an_existing_cache(pages):
    larder("set", "pages", "k", "v")
    assert "--replace" in refusal("create", "pages", "--size", "2M")
    assert larder("get", "pages", "k") == "v" and stats()["size_bytes"] == 16 * M


def test_workers_move_to_a_replacement(worker):
    worker.fill("old", 10)
    larder("create", "pages", "--size", "2M", "--replace")
    eventually(lambda: worker.read("old", 10) == 0)
    worker.fill("new", 3)
    assert (stats()["items"], stats()["size_bytes"]) == (3, 2 * M)


@pytest.mark.parametrize("command", [
    ["stat"], ["get", "k"], ["set", "k", "v"], ["del", "k"], ["incr", "k"], ["clear"], ["check"],
    ["config"], ["ls"], ["rm"], ["scan"], ["bigkeys"], ["report"], ["top"], ["dump", "f"],
    ["restore", "f"]], ids=lambda command: command[0])
def test_a_mistyped_name_lists_the_caches_and_creates_none(pages, folder, command):
    message = refusal(command[0], "pagse", *command[1:])
    assert "'pagse'" in message and "the caches are: pages" in message
    assert os.listdir(folder) == [pages.name] and os.listdir() == []


def test_ls_shows_a_cache_and_its_processes(worker, start):
    other = start()
    worker.fill("k", 50)
    shown = larder_json("ls", "pages")
    expected = dict(name="pages", owner=pwd.getpwuid(os.geteuid()).pw_name, size_bytes=16 * M,
                    items=50, policy="adaptive", attached=2, state="live")
    assert shown["caches"][0].items() >= expected.items()
    assert [(p["pid"], p["command"]) for p in shown["processes"]] == \
        sorted([(worker.pid, "worker"), (other.pid, "worker")])


def test_ls_shows_a_cache_that_nobody_is_attached_to(worker):
    worker.kill()
    assert (listed()["pages"]["state"], listed()["pages"]["attached"]) == ("orphaned", 0)


def test_ls_columns(pages):
    assert larder("ls", "pages", "-o", "SIZE,name").split() == ["SIZE", "NAME", "16M", "pages"]
    assert larder("ls", "pages", "-o", "size", "--noheadings", "--bytes").split() == [str(16 * M)]
    assert "policy" in refusal("ls", "-o", "colour")


def test_an_anonymous_cache_is_listed_and_reached(start):
    worker = start("-")
    worker.fill("k", 1, size=3)
    name = f"pid:{worker.pid}"
    assert (listed()[name]["state"], listed()[name]["command"]) == ("anonymous", "worker")
    assert larder("get", name, "k0") == "aaa"
    assert [p["pid"] for p in larder_json("ls", name)["processes"]] == [worker.pid]


def test_ls_escapes_a_strange_file_name(folder):
    (folder / "larder.\x1b[2J").touch()
    assert "\\x1b[2J" in larder("ls") and "\x1b" not in larder("ls")


@pytest.mark.parametrize("damage", [overwrite_header, cut_short])
@pytest.mark.parametrize("remedy", [["rm"], ["create", "--replace", "--size", "1M"]])
def test_a_damaged_cache_is_shown_and_can_be_got_rid_of(pages, damage, remedy):
    assert larder("check", "pages") == "ok\n"
    damage(pages)
    assert listed()["pages"]["state"] == "damaged"
    assert "--replace" in run("larder", "check", "pages", status=1).stderr.decode()
    refusal("stat", "pages")
    larder(*remedy, "pages")
    assert not pages.exists() if remedy == ["rm"] else larder("check", "pages") == "ok\n"


def test_check_finds_damaged_records(worker, pages):
    worker.fill("victim", 100)
    with open(pages, "r+b") as file:
        file.seek(file.read(16 * M).index(b"victim50"))
        file.write(b"V")
    assert larder("check", "pages", status=1).strip() not in ("", "ok")


def test_clear_empties_and_keeps_the_counters(worker):
    worker.fill("k", 20)
    larder("clear", "pages")
    assert worker.read("k", 20) == 0
    assert stats().items() >= dict(items=0, cleared=20, writes=20).items()


def test_config_changes_the_policy(worker):
    worker.fill("k", 100)
    larder("config", "pages", "MAXMEMORY-POLICY", "NoEviction")
    assert larder("config", "pages", "maxmemory-policy") == "noeviction\n"
    assert worker.read("k", 100) == 100


def test_config_resizes_a_live_cache(worker, pages):
    worker.fill("k", 1000)
    larder("config", "pages", "maxmemory", "24mb")
    assert larder_json("config", "pages")["maxmemory"] == 24 * M
    assert worker.read("k", 1000) == 1000
    larder("config", "pages", "maxmemory", "8M")
    assert larder("config", "pages", "maxmemory") == "8M\n"
    assert pages.stat().st_blocks * 512 <= 8 * M


def test_config_takes_back_the_sizes_that_it_shows_and_the_words_of_redis():
    larder("create", "pages", "--size", "4M")
    for limit in "maxmemory-min", "maxmemory-max":
        shown = larder("config", "pages", "GET", limit)
        larder("config", "pages", "set", "maxmemory", shown)
        settings = larder_json("config", "pages")
        assert settings["maxmemory"] == settings[limit]


@pytest.mark.parametrize("words, hint", [
    (["maxmemory", "8M", "now"], "too many"),
    (["maxmemory", "100G"], "--replace"), (["maxmemory", "0"], "ceiling"),
    (["maxmemory-policy", "fifo"], "adaptive"), (["colour", "red"], "maxmemory-policy"),
    (["events", "1M"], "--replace")])
def test_a_bad_setting_changes_nothing(pages, words, hint):
    before = larder("config", "pages")
    assert hint in refusal("config", "pages", *words)
    assert larder("config", "pages") == before


@needs_root
def test_root_reads_and_stores_in_another_users_cache_only_on_request(folder):
    larder("create", "pages", "--size", "1M", "--owner", "nobody")
    assert (folder / "larder.pages").stat().st_uid == NOBODY
    assert "nobody" in refusal("set", "pages", "k", "secret")
    larder("set", "pages", "k", "v", "--owner", "nobody")
    assert "--owner nobody" in refusal("get", "pages", "k")
    assert "--owner nobody" in refusal("dump", "pages", "-")
    assert larder("get", "pages", "k", "--owner", "nobody") == "v"
    assert larder("get", "pages", "k", **as_nobody()) == "v"
    assert larder("scan", "pages") == "k\n"
    larder("del", "pages", "k")
    larder("clear", "pages")
    larder("rm", "pages")


@needs_root
@pytest.mark.parametrize("made, damaged, asked, access", [
    (["--owner", "nobody:adm", "--mode", "640"], False, [], "nobody adm 0640"),
    (["--owner", "nobody:adm", "--mode", "640"], True, [], "nobody adm 0640"),
    (["--owner", "nobody:adm"], False, ["--mode", "660"], "nobody adm 0660"),
    (["--owner", "nobody", "--mode", "666"], False, ["--owner", "root"], "root root 0600"),
    (["--mode", "644"], False, [], "root root 0644"),
    (["--mode", "644"], True, [], "root root 0600")])
def test_a_replacement_locks_no_worker_out(folder, made, damaged, asked, access):
    larder("create", "pages", "--size", "1M", *made)
    if damaged:
        overwrite_header(folder / "larder.pages")
    larder("create", "pages", "--size", "1M", "--replace", *asked)
    assert larder("ls", "pages", "-no", "owner,group,mode").split() == access.split()


@needs_root
def test_an_owner_who_is_in_the_files_group_keeps_it_in_a_replacement(folder):
    larder("create", "pages", "--size", "1M", "--owner", "nobody:61002", "--mode", "660")
    member = as_nobody() | {"extra_groups": [61001, 61002, 61003]}
    os.chown(folder, NOBODY, NOBODY)
    larder("create", "pages", "--size", "1M", "--replace", **member)
    file = (folder / "larder.pages").stat()
    assert (file.st_gid, file.st_mode & 0o777) == (61002, 0o660)


@needs_root
def test_a_private_cache_is_listed_but_not_read(pages):
    assert larder("ls", "pages", "-no", "state", **as_nobody()).split() == ["denied"]
    assert "root" in refusal("scan", "pages", **as_nobody())
