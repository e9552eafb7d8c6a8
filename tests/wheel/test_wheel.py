import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from programs import BUILD, PATIENCE, run

pytestmark = pytest.mark.usefixtures("scratch")


def wheel():
    [path] = (BUILD / "wheel").iterdir()
    return path


def pip(*arguments):
    run(sys.executable, "-m", "pip", "--isolated", *arguments, PYTHONPATH="")


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    folder = tmp_path_factory.mktemp("env")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip("--python", folder / "bin/python", "install", "--no-index", "--no-compile", wheel())
    return folder


def programs(env):
    return [env / "bin/larder", *env.rglob("*.so*")]


def outside(program, folder):
    """Return the libraries that a program loads from outside a folder."""
    loaded = re.findall(r"(\S+) => (\S+)", run("ldd", program))
    return {name for name, path in loaded if not Path(path).resolve().is_relative_to(folder)}


def test_the_package_and_the_command_share_a_cache(env):
    store = "import larder; larder.Cache('c', size='1M', compress_above=64).set('k', 'v' * 999)"
    run(env / "bin/python", "-Ic", store)
    assert run(env / "bin/larder", "get", "c", "k").strip() == "v" * 999
    assert re.search(r"^c .* 1M ", run(env / "bin/larder", "ls"), re.MULTILINE)


def test_it_loads_only_glibc_from_the_machine(env):
    loaded = set().union(*(outside(program, env) for program in programs(env)))
    assert loaded == {"libc.so.6", "libm.so.6"}


def test_the_command_finds_its_libraries_in_a_target_folder_and_through_a_link(tmp_path):
    pip("install", "--no-index", "--no-compile", "--target", "packages", wheel())
    assert outside("packages/bin/larder", tmp_path) == {"libc.so.6", "libm.so.6"}
    Path("link").symlink_to("packages/bin/larder")
    assert str(tmp_path / "packages") in run("./link", LD_TRACE_LOADED_OBJECTS=1)


def test_its_tag_names_the_newest_glibc_that_a_symbol_needs(env):
    symbols = run("objdump", "--dynamic-syms", *programs(env))
    newest = max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols)))
    assert wheel().name.endswith(f"-cp310-abi3-manylinux_2_{newest}_{os.uname().machine}.whl")


def test_statuses_and_signals_are_the_commands_own(env):
    larder = env / "bin/larder"
    run(larder, "create", "c", "--size", "1M")
    run(larder, "get", "c", "absent", status=1)
    run(larder, "get", "nowhere", "k", status=2)
    with subprocess.Popen([larder, "shell", "c"], stdin=subprocess.PIPE) as shell:
        assert Path(f"/proc/{shell.pid}/exe").resolve() == larder
        shell.terminate()
        assert shell.wait(PATIENCE) == -signal.SIGTERM


@pytest.mark.parametrize("terminal, shown, status", [
    ("xterm-256color", b"\x1b[?1049h", 0), ("no-such-terminal", b"set TERM", 2)])
def test_top_reads_the_machines_terminfo(env, terminal, shown, status):
    run(env / "bin/larder", "create", "c", "--size", "1M")
    screen, device = pty.openpty()
    top = subprocess.Popen([env / "bin/larder", "top", "c"], stdin=device, stdout=device,
                           stderr=device, env=os.environ | {"TERM": terminal})
    os.write(screen, b"q\n")
    assert top.wait(PATIENCE) == status
    os.close(device)
    assert shown in os.read(screen, 1 << 16)
    os.close(screen)


def test_each_library_has_its_notice_and_the_licences_that_it_names(env):
    [folder] = env.glob("lib/*/site-packages/*.dist-info/licenses/bundled")
    sources = re.findall(r"^(\S+)=\d", (folder / "NOTICE").read_text(), re.MULTILINE)
    assert set(sources) >= {"hiredis", "jansson", "libbsd", "libedit", "liblzf", "libmd", "liburcu",
                            "lua5.1", "lz4", "ncurses", "uriparser", "util-linux", "xxhash"}
    for source in sources:
        assert "Copyright" in (folder / source).read_text()
    assert "LESSER GENERAL PUBLIC" in (folder / "common-licenses/LGPL-2.1").read_text()
