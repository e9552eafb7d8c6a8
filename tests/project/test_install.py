"""What `make install` leaves, used from outside the checkout, and the README's examples on it."""

import os
import re
from pathlib import Path

import pytest
from programs import BUILD, ROOT, run

FORBIDDEN = (r"_*v?[fd]?printf(_chk)?|f?puts|fwrite|perror|syslog|v?(err|warn)x?|_?exit|abort"
             r"|__assert_fail|signal|sigaction|pthread_create|clone|fork")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    prefix = folder / "prefix"
    run("make", "-C", ROOT, "install", f"DESTDIR={folder}/staged", f"PREFIX={prefix}")
    assert not prefix.exists()
    return Path(f"{folder}/staged{prefix}").rename(prefix)


@pytest.fixture(autouse=True)
def installed(prefix, scratch, monkeypatch):
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(prefix / "lib"))
    monkeypatch.setenv("PKG_CONFIG_PATH", str(prefix / "lib/pkgconfig"))


def flags(*options):
    return run("pkg-config", *options, "--cflags", "--libs", "larder").split()


def fenced(language):
    """Return the README's blocks in one language."""
    readme = (ROOT / "README.md").read_text()
    return "".join(re.findall(rf"^```{language}\n(.*?)^```$", readme, re.MULTILINE | re.DOTALL))


def symbols(*arguments):
    """Return the names that nm lists, without versions."""
    return set(re.findall(r"^[0-9a-f ]+ [^A\s] (\w+)", run("nm", *arguments), re.MULTILINE))


def test_the_readmes_program_and_commands_run_as_they_are_shown():
    assert "larder_open" in fenced("c")
    Path("hello.c").write_text(fenced("c"))
    shown = fenced("console").splitlines(keepends=True)
    commands = "".join(line[2:] for line in shown if line.startswith("$ "))
    assert run("bash", "-eu", stdin=commands) == "".join(
        line for line in shown if not line.startswith("$ "))


def test_the_readmes_python_runs():
    assert "larder.Cache" in fenced("python")
    Path("example.py").write_text(fenced("python"))
    run("/usr/bin/python3", "-B", "example.py", PYTHONPATH=BUILD / "python")


def test_the_static_library_links_with_pkg_config_alone():
    Path("hello.c").write_text(fenced("c"))
    run("cc", "-o", "hello", "hello.c",
        *(flag.replace("-llarder", "-l:liblarder.a") for flag in flags("--static")))
    run("./hello", LD_LIBRARY_PATH="")


@pytest.mark.parametrize("compiler", ["cc -std=c11", "c++ -std=c++11 -x c++"])
def test_the_header_is_strict_c11_and_cplusplus(compiler):
    Path("version.c").write_text(
        "#include <larder.h>\nint main(void) { return !larder_version(); }\n")
    run(*compiler.split(), "-pedantic", "-Wall", "-Wextra", "-Werror", "version.c", *flags())
    run("./a.out")


def test_both_libraries_export_every_call_of_the_header_and_nothing_else(prefix):
    header = run("cc", "-E", f"-I{prefix}/include", "-", stdin="#include <larder.h>\n")
    declared = set(re.findall(r"\b(larder_\w+)\(", re.sub(r".*typedef.*", "", header)))
    assert "larder_open" in declared
    assert symbols("--dynamic", "--defined-only", prefix / "lib/liblarder.so") == declared
    assert symbols("--extern-only", "--defined-only", prefix / "lib/liblarder.a") == declared


def test_the_library_cannot_print_exit_handle_a_signal_or_start_a_thread(prefix):
    imports = symbols("--dynamic", "--undefined-only", prefix / "lib/liblarder.so")
    assert "mmap" in imports
    assert [name for name in imports if re.fullmatch(FORBIDDEN, name)] == []


def test_no_operation_on_a_string_allocates_from_the_heap():
    run("cc", "-o", "no_heap", ROOT / "tests/project/no_heap.c", *flags())
    run("./no_heap")


def test_no_call_takes_over_48_kib_of_stack():
    run("cc", "-pthread", "-o", "stack", ROOT / "tests/project/stack.c", *flags())
    run("./stack")
