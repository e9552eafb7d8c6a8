"""`make deps` asks for what the other goals need, and plain `make` builds only the product."""

import re

import pytest
from programs import ROOT, run

SERVERS = {"redis-server", "memcached", "nginx", "php-fpm", "prometheus", "systemd"}


def plan(*goals):
    return run("make", "-C", ROOT, "--dry-run", *goals, MAKEFLAGS="")


def packages(goals):
    return set(re.search(r"tools/deps.sh (.*)", plan("deps", f"GOALS={goals}"))[1].split())


def test_deps_alone_is_for_a_plain_make():
    assert packages("") == packages("all") == packages("install") >= {"gcc", "libhiredis-dev"}


def test_the_goals_are_those_on_the_command_line():
    assert f"tools/deps.sh {' '.join(sorted(packages('demo')))}\n" in plan("deps", "demo")


def test_the_demo_adds_no_server_and_nothing_of_the_tests():
    assert packages("demo") - packages("") == {"curl", "jq", "libevent-dev", "procps", "wrk"}
    assert not packages("demo") & SERVERS


@pytest.mark.parametrize("goal, wanted, unwanted", [
    ("python", "python3-dev", "python3-django"),
    ("deb", "php-dev", "php-fpm"),
    ("check", "check", "redis-server"),
    ("test-library", "check", "clang"),
    ("test-php", "php-dev", "nginx"),
    ("bench", "python3-pymemcache", "prometheus"),
    ("lint", "php-codesniffer", "redis-server"),
    ("test", "prometheus", "clang-tidy"),
])
def test_a_goal_gets_its_own_packages(goal, wanted, unwanted):
    assert wanted in packages(goal) and unwanted not in packages(goal)


def test_plain_make_builds_the_library_and_the_tool_alone(tmp_path):
    commands = plan(f"BUILD={tmp_path}")
    assert f"-o {tmp_path}/lib/liblarder.so " in commands
    assert f"-o {tmp_path}/bin/larder " in commands
    assert "bench" not in commands.replace(str(tmp_path), "") and "tools/demo" not in commands


@pytest.mark.parametrize("flags, shown", [((), False), (("V=1",), True)])
def test_commands_are_shown_only_on_request(tmp_path, flags, shown, monkeypatch):
    monkeypatch.delenv("V", raising=False)
    output = run("make", "-C", ROOT, f"BUILD={tmp_path}", f"{tmp_path}/obj/tools/larder/main.o",
                 *flags, MAKEFLAGS="")
    assert ("-std=gnu11" in output) == shown
