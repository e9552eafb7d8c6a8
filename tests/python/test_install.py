"""Installing, with no copy of the library on the machine."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from pathlib import Path
from site import getsitepackages

import pytest

import larder

ROOT = Path(__file__).parents[2]
USE = """if True:
    import importlib.resources, larder, larder.django, larder.flask
    assert importlib.resources.files(larder).joinpath("py.typed").is_file()
    import dogpile.cache, limits.storage
    region = dogpile.cache.make_region().configure("larder", arguments={"name": "installed"})
    assert region.get_or_create("region", lambda: 7) == 7
    assert limits.storage.storage_from_string("larder://installed").incr("k", 60) == 1
    print(larder.Cache("installed", size="1M").fetch("k", lambda: larder.__file__))
"""


def run(*command, cwd, **variables):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTHONPATH", "GIT_", "PIP_"))
    }
    # Optimising the library would take most of the suite's time.
    environment = inherited | {"CFLAGS": "-O0 -g0"} | variables
    return subprocess.check_output(command, cwd=cwd, env=environment, text=True).strip()


@pytest.fixture
def checkout(folder):
    """A copy of the sources, as pip builds in the tree that it is given."""
    copy = folder / "checkout"
    for part in "include", "src", "tools", "docs":
        shutil.copytree(ROOT / part, copy / part, ignore=shutil.ignore_patterns("*.egg-info"))
    for part in "Makefile", "pyproject.toml", "LICENSE", ".gitignore":
        shutil.copy(ROOT / part, copy)
    return copy


def commit(checkout):
    run("git", "init", "-q", cwd=checkout)
    run("git", "add", ".", cwd=checkout)
    identity = "-c", "user.name=test", "-c", "user.email=test@localhost"
    run("git", *identity, "commit", "-qm", "Test", cwd=checkout, GIT_CONFIG_GLOBAL=os.devnull)
    return f"git+file://{checkout}"


def sdist(checkout):
    build = "import build_backend; build_backend.build_sdist('dist')"
    run(sys.executable, "-c", build, cwd=checkout, PYTHONPATH="src/bindings/python")
    return next(checkout.glob("dist/*"))


def pip_install(folder, checkout, source, **variables):
    """Install in a new environment, check the package, and return the command."""
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "env", cwd=folder)
    python = folder / "env/bin/python"
    offline = "--no-build-isolation", "--no-index", "--no-cache-dir"
    run(python, "-m", "pip", "install", *offline, source(checkout), cwd=folder, **variables)
    shutil.rmtree(checkout)

    assert Path(run(python, "-c", USE, cwd=folder)).is_relative_to(folder / "env")
    version = "import importlib.metadata as m; print(m.version('larder-cache'))"
    assert run(python, "-c", version, cwd=folder) == larder.__version__
    return folder / "env/bin/larder"


def call(command, *path):
    """Run `larder stat` with these folders for PATH."""
    variables = {"PATH": os.pathsep.join(map(str, path))}
    return subprocess.run([command, "stat"], env=variables, capture_output=True, text=True)


def script(path, line):
    path.parent.mkdir()
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)
    return path.parent


def stand_in(folder, **variables):
    """Return the command that the backend writes in this environment."""
    build = ("import build_tool, pathlib, sys; folder = pathlib.Path(sys.argv[1]);"
             "build_tool.build(folder / 'bin/larder', folder / 'build', [])")
    run(sys.executable, "-Bc", build, folder, cwd=ROOT, PYTHONPATH="src/bindings/python",
        **variables)
    return folder / "bin/larder"


def test_an_sdist_gives_the_package_and_the_command(folder, checkout):
    command = pip_install(folder, checkout, sdist)
    assert command.read_bytes().startswith(b"\x7fELF")
    assert run(command, "get", "installed", "k", cwd=folder).endswith("larder/__init__.py")


def test_without_the_commands_libraries_a_git_url_gives_the_package(folder, checkout):
    command = pip_install(folder, checkout, commit, PKG_CONFIG_LIBDIR=str(folder))
    done = call(command, command.parent)
    assert (done.returncode, done.stdout) == (2, "")
    assert "jansson, smartcols" in done.stderr and "libjansson-dev" in done.stderr


@pytest.mark.parametrize("variables, said", [
    ({"PATH": "/nonexistent"}, "lacked: make, pkg-config."),
    ({"CC": "no-such-compiler"}, "no-such-compiler"),
])
def test_the_command_says_why_it_was_not_built(folder, variables, said):
    assert said in call(stand_in(folder, **variables), folder).stderr


def test_a_command_that_was_not_built_hides_no_other_on_the_path(folder):
    command = stand_in(folder, PATH="/nonexistent")
    shims = script(folder / "shims/larder", f'exec {command} "$@"')
    system = script(folder / "system bin/larder", 'echo "$@"; exit 7')
    assert call(command, shims, command.parent).returncode == 2
    done = call(command, shims, command.parent, system)
    assert (done.returncode, done.stdout) == (7, "stat\n")


@pytest.mark.parametrize("prefix", ["/usr", "/usr/local"])
def test_make_installs_where_python_looks(folder, prefix):
    build = Path(larder.__file__).parents[2]
    settings = f"BUILD={build}", f"DESTDIR={folder}", f"PREFIX={prefix}", f"PYTHON={sys.executable}"
    run("make", "--assume-old=python", "install-python", *settings, cwd=ROOT, MAKEFLAGS="")

    (package,) = folder.rglob("larder")
    site = f"/{package.parent.relative_to(folder)}"
    assert site.startswith(f"{prefix}/lib/") and site in getsitepackages()
    used = run(sys.executable, "-c", USE, cwd=folder, PYTHONPATH=package.parent)
    assert used == str(package / "__init__.py")
    (installed,) = importlib.metadata.distributions(path=[str(package.parent)])
    assert (installed.name, installed.version) == ("larder-cache", larder.__version__)
