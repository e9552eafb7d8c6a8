"""`make uninstall`, always under a DESTDIR of the test's own."""

import os
import sys
from pathlib import Path

import pytest
from programs import ROOT, run

pytestmark = pytest.mark.usefixtures("scratch")


def make(*arguments, **variables):
    return run("make", "-C", ROOT, f"DESTDIR={Path.cwd()}/root", *arguments, **variables)


def files():
    return {path for path in Path("root").rglob("*") if path.is_symlink() or not path.is_dir()}


def test_it_removes_every_part_and_nothing_else_and_builds_nothing():
    places = "PREFIX=/opt/site", "LIBDIR=/opt/site/lib64"
    make("install", "install-python", "install-php", *places)
    [package] = Path("root").rglob("site-packages/larder")
    run(sys.executable, "-m", "compileall", package)
    Path("root/opt/site/lib64/liblarder.so.0.1.0").touch()
    others = {Path("root/opt/site/lib64/libother.so.0.1.0"), package.with_name("larder_extras.py"),
              next(Path("root").rglob("larder.so")).with_name("apcu.so")}
    for other in others:
        other.touch()

    make("uninstall", *places, f"BUILD={Path.cwd()}/unbuilt", "CC=false")
    assert files() == others == others | set(Path("root").rglob("*larder*"))
    assert Path("root/opt/site/bin").is_dir() and not Path("unbuilt").exists()


def test_a_new_part_needs_no_rule_to_be_removed():
    Path("new.mk").write_text(
        "install-new:\n\tinstall -D README.md $(DESTDIR)$(PREFIX)/share/new/readme\n")
    make("install-new", MAKEFILES=Path.cwd() / "new.mk")
    assert files()
    assert "Removed new" in make("uninstall", MAKEFILES=Path.cwd() / "new.mk")
    assert not files()


def test_one_part_can_be_removed_alone():
    make("install-php")
    php = files()
    make("install-library")
    make("--dry-run", "uninstall")
    make("uninstall-library")
    assert files() == php


def test_a_file_of_a_debian_package_stays():
    make("install-php")
    Path("dpkg-query").symlink_to("/bin/true")
    make("uninstall-php", PATH=f"{Path.cwd()}:{os.environ['PATH']}")
    assert files()


def test_a_binding_whose_interpreter_is_absent_is_skipped():
    os.mkdir("root")
    Path("root/larder.so").touch()
    assert "Skipped php" in make("uninstall-php", "PHP_CONFIG=no-such-php-config")
    assert files()
