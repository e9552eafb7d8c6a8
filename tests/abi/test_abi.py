"""Programs that were built against a release run with this library."""

import re
import shutil
from pathlib import Path

import pytest
from describe import describe, exports, output
from programs import BUILD, ROOT

LIB = BUILD / "lib"
RELEASES = {path.stem: set(path.read_text().splitlines())
            for path in Path(__file__).parent.glob("*.abi")}


def broken(include=ROOT / "include", library=LIB / "liblarder.so"):
    return sorted(set.union(*RELEASES.values()) - describe(include, library))


def link(library, *words):
    output("cc", "-shared", "-Wl,-soname,liblarder.so.0", "-o", library, *words)
    return library


def test_all_that_a_release_offered_is_unchanged():
    assert broken() == []


def test_each_function_has_the_version_of_the_release_that_brought_it():
    for name, node in exports(LIB / "liblarder.so").items():
        old = f"{name} is exported" in RELEASES["0.1.0"]
        assert node == ("LARDER_0.1" if old else "LARDER_0.2"), name


def test_a_program_that_was_linked_without_versions_runs(tmp_path, monkeypatch):
    unversioned = link(tmp_path / "liblarder.so", LIB / "larder.o")
    client = tmp_path / "client"
    output("cc", f"-I{ROOT}/include", "-o", client, ROOT / "tests/deb/client.c", unversioned,
           "-Wl,--allow-shlib-undefined")
    assert " U larder_open\n" in output("nm", "--dynamic", client)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(LIB))
    monkeypatch.setenv("LARDER_DIR", str(tmp_path))
    assert output(client).strip() == "from C"


def edited(tmp_path, pattern, replacement):
    """Return a copy of the headers in which the one match of the pattern is replaced."""
    include = shutil.copytree(ROOT / "include", tmp_path / "include")
    matches = 0
    for header in include.rglob("*.h"):
        text, count = re.subn(pattern, replacement, header.read_text(), flags=re.DOTALL)
        header.write_text(text)
        matches += count
    assert matches == 1
    return include


OPTIONS_RESERVE = r"(struct larder_options \{.*?)uint64_t reserve\[(\d+)\];"


@pytest.mark.parametrize("pattern, replacement, fact", [
    (r"(void larder_close\(struct larder \*cache)", r"\1, int how", "larder_close is"),
    (r"(larder_compute_fn\()void \*arg", r"\1int arg", "larder_compute_fn is"),
    (OPTIONS_RESERVE, r"\1uint64_t reserve[\2 + 1];", "struct larder_options has size"),
    (r"uint32_t uid, gid,", "uint32_t gid, uid,", "larder_info.gid is"),
    (r"LARDER_CREATE_NEW = 2", "LARDER_CREATE_NEW = 9", "LARDER_CREATE_NEW = 2"),
    (r"#define LARDER_KEY_MAX 4096", "#define LARDER_KEY_MAX 8192", "LARDER_KEY_MAX = 4096"),
], ids=["signature", "callback", "size", "offset", "enum", "macro"])
def test_a_changed_declaration_is_caught(tmp_path, pattern, replacement, fact):
    assert broken(edited(tmp_path, pattern, replacement))[0].startswith(fact)


def test_a_removed_symbol_is_caught(tmp_path):
    output("objcopy", "--localize-symbol=larder_touch", LIB / "larder.o", tmp_path / "less.o")
    library = link(tmp_path / "liblarder.so", tmp_path / "less.o")
    assert broken(library=library) == ["larder_touch is exported"]


def test_a_part_of_a_reserve_may_be_used(tmp_path):
    assert broken(edited(tmp_path, OPTIONS_RESERVE, r"\1uint64_t more, reserve[\2 - 1];")) == []
