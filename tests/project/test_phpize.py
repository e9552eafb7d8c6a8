"""The extension by phpize, from a git URL, in the steps of PIE and docker-php-ext-install."""

import json
import os
import shutil
from pathlib import Path

import pytest
from programs import BUILD, ROOT, run

METADATA = json.loads((ROOT / "composer.json").read_text())["php-ext"]
NAME = METADATA["extension-name"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The build path in a clone, after phpize."""
    origin, clone = tmp_path_factory.mktemp("origin"), tmp_path_factory.mktemp("clone")
    run("env", "-C", ROOT, "cp", "-R", ".gitignore", "Makefile", "include", "src", "tools", origin)
    identity = "-c", "user.name=test", "-c", "user.email=test@localhost"
    for step in ["init"], ["add", "."], [*identity, "commit", "-m", "Test"]:
        run("git", "-C", origin, *step, GIT_CONFIG_GLOBAL=os.devnull)
    run("git", "clone", f"file://{origin}", clone)
    run("env", "-C", clone / METADATA["build-path"], "phpize")
    return clone / METADATA["build-path"]


def test_it_builds_installs_and_loads_under_the_name_that_pie_expects(folder, scratch, tmp_path):
    run("env", "-C", folder, "./configure", "--enable-option-checking=fatal", CFLAGS="-O0")
    # The library's objects are those of any build, and would take most of the time.
    shutil.copytree(BUILD / "obj/src", folder / "build/larder/obj/src", copy_function=shutil.copy,
                    ignore=shutil.ignore_patterns("bindings"))
    run("make", "-C", folder, MAKEFLAGS="")
    assert (folder / f"modules/{NAME}.so").exists()
    run("make", "-C", folder, "install", f"INSTALL_ROOT={tmp_path}", MAKEFLAGS="")
    assert run("git", "-C", folder, "status", "--porcelain") == ""
    run("make", "-C", folder, "clean", MAKEFLAGS="")

    installed = Path(f"{tmp_path}{run('php-config', '--extension-dir').strip()}")
    php = ["php", "-n", f"-dextension_dir={installed}", f"-dextension={NAME}", "-dapc.enable_cli=1"]
    assert "larder Version" in run(*php, "--ri", NAME)
    run(*php, "-dlarder.name=shop", "-r", "apcu_store('k', 'from PHP');")
    assert run("larder", "get", "shop", "k").strip() == "from PHP"
    assert "larder_" not in run("nm", "--dynamic", installed / f"{NAME}.so")


def test_configure_names_a_header_that_is_missing_and_its_package(folder):
    said = run("env", "-C", folder, "./configure", status=1, ac_cv_header_lz4_h="no")
    assert "larder needs lz4.h\n" in said and "liblz4-dev" in said
