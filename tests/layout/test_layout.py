"""The layout of a cache's file does not change without its version."""

import shutil

import pytest
from layout import ROOT, describe, recorded, unversioned_changes


@pytest.fixture(scope="module")
def layout():
    return describe()


def test_the_layout_is_as_recorded(layout):
    if complaints := unversioned_changes(recorded(), layout):
        pytest.fail("\n\n".join(complaints), pytrace=False)
    assert layout == recorded(), "a version or the set of regions is new: `make record-layout`"


def test_two_members_that_change_places_are_caught(layout, tmp_path):
    for folder in "include", "src":
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("bindings"))
    source = tmp_path / "src/events/ring.h"
    source.write_text(source.read_text().replace("events, bytes;", "bytes, events;"))

    complaint, = unversioned_changes(layout, describe(tmp_path))
    assert "+ ring_heads.bytes at 0" in complaint
    assert "Raise the version in events_region" in complaint


def test_a_change_is_accepted_only_with_a_higher_version():
    old = {"file": ["version 2", "a slot = 0x1"]}
    assert unversioned_changes(old, {"file": ["version 3", "a slot = 0x2"]}) == []
    for version in "version 1", "version 2":
        complaint, = unversioned_changes(old, {"file": [version, "a slot = 0x2"]})
        assert "Raise LAYOUT_VERSION" in complaint
