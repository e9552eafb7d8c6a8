"""The source package, from which `make deb` has built the others."""

import re

import pytest
from programs import BUILD, ROOT, run

pytestmark = pytest.mark.usefixtures("scratch")


def description():
    [path] = (BUILD / "deb").glob("larder_*.dsc")
    return path


def build_depends(dsc):
    line = re.search("^Build-Depends: (.*)", dsc.read_text(), re.MULTILINE)[1]
    return {dependency.split()[0] for dependency in line.split(",")}


def test_it_depends_on_what_the_build_needs():
    plan = run("make", "-C", ROOT, "--dry-run", "deps", "GOALS=python php ruby lua", MAKEFLAGS="")
    needed = set(re.search("tools/deps.sh (.*)", plan)[1].split()) - {"gcc", "libc6-dev"}
    assert build_depends(description()) >= needed >= {"liblzf-dev", "liblua5.1-0-dev"}


def test_its_tree_makes_the_same_source_package_with_no_checkout(tmp_path):
    run("dpkg-source", "--extract", description(), "tree")
    run("make", "-C", "tree", "deb-source", "BUILD=build", MAKEFLAGS="")
    [again] = tmp_path.glob("tree/build/deb/*.dsc")
    run("dpkg-source", "--extract", again, "again")
    run("diff", "--recursive", "--exclude=build", "--exclude=changelog", "tree", "again")
