"""Installing, with no copy of the library on the machine."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import tarfile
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
    for part in "include", "src", "docs":
        shutil.copytree(ROOT / part, copy / part, ignore=shutil.ignore_patterns("*.egg-info"))
    for part in "pyproject.toml", "LICENSE", ".gitignore":
        shutil.copy(ROOT / part, copy)
    return copy


def commit(checkout):
    run("git", "init", "-q", cwd=checkout)
    run("git", "add", ".", cwd=checkout)
    identity = "-c", "user.name=test", "-c", "user.email=test@localhost"
    run("git", *identity, "commit", "-qm", "Test", cwd=checkout, GIT_CONFIG_GLOBAL=os.devnull)
    return f"git+file://{checkout}"


@pytest.mark.parametrize("source", [str, commit], ids=["checkout", "git URL"])
def test_pip_install(folder, checkout, source):
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "env", cwd=folder)
    python = folder / "env/bin/python"
    offline = "--no-build-isolation", "--no-index", "--no-cache-dir"
    run(python, "-m", "pip", "install", *offline, source(checkout), cwd=folder)
    shutil.rmtree(checkout)

    assert Path(run(python, "-c", USE, cwd=folder)).is_relative_to(folder / "env")
    version = "import importlib.metadata as m; print(m.version('larder-cache'))"
    assert run(python, "-c", version, cwd=folder) == larder.__version__


def test_an_sdist_holds_what_the_build_reads(checkout):
    build = "import build_backend; build_backend.build_sdist('dist')"
    run(sys.executable, "-c", build, cwd=checkout, PYTHONPATH="src/bindings/python")
    with tarfile.open(*checkout.glob("dist/*")) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    needed = {"include/larder.h", "src/rules.mk", "src/bindings/python/build_backend.py"}
    needed.add("src/bindings/python/rules.mk")
    needed |= {str(path.relative_to(checkout)) for path in checkout.glob("src/*/*.[ch]")}
    needed |= {str(path.relative_to(checkout)) for path in checkout.glob("src/admin/*/*.[ch]")}
    assert needed <= packed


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
