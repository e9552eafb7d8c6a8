"""--help, the manual pages, the docs and bash completion, and every example in them."""
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from dumpfile import decode
from harness import BUILD, ROOT, larder, needs_root, refusal, run, shell, stats

# These run until they are stopped, and have tests of their own.
ENDLESS = {"top", "events", "follow", "serve"}


def section(title, *words):
    text = run(BUILD / "bin/larder", *words, "--help").stdout.decode()
    return [line.strip() for line in text.split(f"\n{title}:\n")[1].split("\n\n")[0].splitlines()]


COMMANDS = [line.split()[0] for line in section("Commands")]


def fenced(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(),
                      re.M | re.S)


def manual(page):
    text = run("mandoc", "-Tascii", "-Owidth=200", BUILD / "man" / page).stdout.decode()
    return re.sub(".\b", "", text)


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - ENDLESS))
def test_the_examples_of_a_command_run(command):
    if command != "create":
        shell("""larder create pages --size 8M; larder set pages greeting hello
                 larder set pages user:1 Ada; larder dump pages pages.dump; gzip -k pages.dump""")
        Path("dump.rdb").symlink_to(ROOT / "tests/rdb/fixtures/redis-8.8.0.rdb")
    for example in section("Examples", command):
        shell(example)
        if command == "create":
            assert stats(example.split()[2])["items"] == 0


def test_help_and_the_manual_describe_every_command():
    page = manual("larder.1")
    for command in COMMANDS:
        text = larder(command, "--help")
        assert max(map(len, text.splitlines())) <= 80, command
        assert all(example in page for example in section("Examples", command))
        assert all(option in page for option in re.findall(r"--[a-z-]+", text))


@pytest.mark.parametrize("page", ["larder.1", "larder.3"])
def test_a_manual_page_is_well_formed(page):
    run("mandoc", "-Tlint", "-Werror", BUILD / "man" / page)
    assert "volatile-ttl" in manual(page) and not re.search("@[A-Z]+@", manual(page))


def compile_example(source):
    Path("example.c").write_text(source)
    run("cc", "-Wall", "-Werror", "example.c", f"-I{ROOT}/include", BUILD / "lib/liblarder.a",
        *shlex.split(os.environ.get("VARIANT", "") + " " + os.environ.get("LIB_LIBS", "")))


def test_the_program_in_the_library_manual_runs():
    compile_example(re.search(r"#include <err.h>.*\n {7}}\n", manual("larder.3"), re.S)[0])
    assert shell("./a.out; ./a.out") == "miss\nhit: Welcome\n"


def test_the_examples_in_the_events_guide_run():
    [script], [shown], [source] = (fenced("events.md", kind) for kind in ("sh", "text", "c"))
    assert shell(script).split()[1:] == shown.split()[1:]
    compile_example(source)
    assert shell("./a.out") == "user:7 has logged out\n"


def test_the_examples_in_the_disk_guide_run():
    [script] = fenced("disk.md", "sh")
    assert "disk_size_bytes" in shell(script) and os.listdir() == []


def test_version_and_wrong_commands():
    assert re.fullmatch(r"larder \d+\.\d+\.\d+\n", larder("--version"))
    assert "--help" in refusal("sttat")
    assert b"Usage" in run("larder", status=2).stderr


@needs_root
def test_the_commands_in_the_operations_guide_run():
    scripts = fenced("operations.md", "sh")
    assert len(scripts) >= 5
    shell("".join(scripts))


@needs_root
def test_the_service_in_the_operations_guide_carries_a_cache_over_a_reboot():
    [unit] = fenced("operations.md", "ini")
    unit = unit.replace("/usr/local/bin", str(BUILD / "bin")).replace("%S/larder", os.getcwd())
    Path("larder-pages.service").write_text(unit)
    assert run("systemd-analyze", "verify", "./larder-pages.service").stderr == b""

    def perform(action):
        for may_fail, command in re.findall(rf"^Exec{action}=(-?)(.*)", unit, re.M):
            subprocess.run(shlex.split(command), check=not may_fail)

    perform("Start")
    larder("set", "pages", "k", "v", "--owner", "www-data")
    perform("Stop")
    larder("rm", "pages")
    perform("Start")
    assert larder("get", "pages", "k", "--owner", "www-data") == "v"
    assert not Path("pages.dump").exists()


def test_the_example_of_the_dump_format_is_a_dump():
    [listing] = fenced("dump-format.md", "text")
    dump = bytes.fromhex("".join(line.split("  ")[0] for line in listing.splitlines()))
    assert decode(dump)[1][b"hi"].value == b"there"
    larder("restore", "pages", "-", "--create", "--size", "1M", input=dump)
    assert larder("get", "pages", "hi") == "there"


def completions(line):
    script = """source /usr/share/bash-completion/bash_completion; source "$1"
                COMP_LINE=$2; COMP_POINT=${#2}; shift 2; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _larder larder; printf '%s\\n' "${COMPREPLY[@]}" """
    done = run("bash", "-c", script, "bash", ROOT / "tools/larder/completion.bash", line,
               *line.split(" "))
    assert done.stderr == b""
    return done.stdout.decode().split()


@pytest.mark.parametrize("line, expected", [
    ("larder cr", "create"), ("larder --v", "--version"), ("larder help du", "dump"),
    ("larder stat pa", "pages"), ("larder stat --pr", "--prometheus"),
    ("larder ls --no", "--noheadings"), ("larder ls -o name pa", "pages"),
    ("larder ls --json pa", "pages"), ("larder scan pa", "pages pa.dump"),
    ("larder dump pages pa", "pa.dump"), ("larder get pages pa", ""),
    ("larder create x --policy allkeys-l", "allkeys-lru allkeys-lfu"),
    ("larder create x --disk pa", "pa.dump"),
    ("larder config pages maxmemory-", "maxmemory-policy"),
    ("larder config pages maxmemory-policy no", "noeviction"), ("larder nonsense pa", "")])
def test_completion(pages, line, expected):
    Path("pa.dump").touch()
    assert completions(line) == expected.split()


def test_completion_takes_a_name_for_text(folder):
    (folder / "larder.$(true>ran)").touch()
    assert "$(true>ran)" in completions("larder stat ")
    assert os.listdir() == []
