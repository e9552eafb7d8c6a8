"""Settings that await, and those that a replacement keeps."""
import pytest
from harness import SANITIZED, larder, larder_json, refusal, run, stats

M = 1 << 20
NOTHING = dict(pending_size_bytes=None, pending_policy=None, pending_events_bytes=None)


def listed():
    return larder_json("ls", "pages")["caches"][0]


def test_nothing_is_pending_in_a_new_cache(pages):
    assert stats().items() >= NOTHING.items()
    assert listed().items() >= dict(NOTHING, pending=None).items()
    assert "pending" not in larder("stat", "pages")
    assert 'larder_pending_settings{cache="pages"} 0\n' in larder("stat", "pages", "--prometheus")
    assert run("larder", "config", "pages").stderr == b""


def test_every_view_shows_what_an_older_worker_holds_up(start):
    start("pages", "8M", "noeviction", "0")
    start("pages", "4M", "allkeys-lru", "64K").fill("k", 1)

    expected = dict(size_bytes=8 * M, policy="noeviction", pending_size_bytes=4 * M,
                    pending_policy="allkeys-lru", pending_events_bytes=65536)
    assert stats().items() >= expected.items() and listed().items() >= expected.items()
    summary = "size=4M,policy=allkeys-lru,events=64K"
    assert summary in larder("ls")
    assert summary in run("larder", "config", "pages").stderr.decode()
    assert [line.split()[:2] for line in larder("stat", "pages").splitlines()[-3:]] == [
        ["pending_size_bytes", "4M"], ["pending_policy", "allkeys-lru"],
        ["pending_events_bytes", "64K"]]
    assert 'larder_pending_settings{cache="pages"} 3\n' in larder("stat", "pages", "--prometheus")


def test_a_replacement_keeps_what_it_is_not_given():
    def after(*words):
        larder("create", "pages", "--replace", *words)
        shown = larder_json("config", "pages")
        return [shown[name] for name in ("maxmemory", "maxmemory-policy", "events",
                                         "compress-above")]

    assert after("--size", "4M", "--policy", "noeviction", "--events", "64K",
                 "--compress-above", "1K") == after() == [4 * M, "noeviction", 65536, 1024]
    assert after("--size", "2M") == [2 * M, "noeviction", 65536, 1024]
    assert after("--events", "Off") == [2 * M, "noeviction", 0, 1024]
    assert after("--compress-above", "0") == [2 * M, "noeviction", 0, 0]


def test_apply_says_what_holds_a_setting_up_and_then_applies_it(start):
    old = start("pages", "1M", "adaptive", "0")
    old.fill("k", 100)
    new = start("pages", "260M", "adaptive", "64K")
    for view in "ls", "config":
        assert b"stop them all" in run("larder", view, "pages").stderr
    assert "size=260M,events=64K: the items must be copied" in refusal("apply", "pages")

    old.kill()
    new.kill()
    assert larder("apply", "pages") == ""
    assert stats().items() >= dict(NOTHING, size_bytes=260 * M, items=100).items()
    assert larder_json("config", "pages")["events"] == 65536


if not SANITIZED:  # The sanitizer needs terabytes of addresses.
    @pytest.mark.parametrize("old, new", [("256M", "8M"), ("8M", "256M")])
    def test_a_replacement_that_lacks_addresses_changes_nothing(old, new):
        larder("create", "pages", "--size", old, "--policy", "noeviction")
        larder("set", "pages", "key", "value")
        limited = run("prlimit", f"--as={128 * M}",
                      "larder", "create", "pages", "--replace", "--size", new, status=2)
        assert b"ulimit -v" in limited.stderr
        assert stats().items() >= dict(items=1, policy="noeviction").items()

    def test_a_cache_that_was_once_too_large_to_map_can_be_mapped_again():
        larder("create", "pages", "--size", "16M", "--policy", "noeviction")
        limited = "prlimit", f"--as={128 * M}", "larder"
        larder("config", "pages", "maxmemory", "200M")
        assert b"ulimit -v" in run(*limited, "set", "pages", "key", "value", status=2).stderr
        larder("config", "pages", "maxmemory", "16M")
        run(*limited, "set", "pages", "key", "value")
        assert stats().items() >= dict(size_bytes=16 * M, items=1).items()
