"""Describes the layout of a cache's file, part by part. Run it to record that in layout.txt.

Sizes and offsets come from the debugging information of the sources, so they are the platform's
and not the compiler's. encodings.c gives the rest.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from math import prod
from pathlib import Path

from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile

ROOT = Path(__file__).resolve().parents[2]
RECORD = Path(__file__).with_name("layout.txt")

# Each part's facts, the first of which is its version.
Layout = dict[str, list[str]]

# Each part's shared structs and enums, by the source that declares them. Those that a struct holds
# are found with it. A part is "file", or a region as its REGION_ constant names it.
SHARED: dict[str, dict[str, list[str]]] = {
    "file": {"arena/header.h": ["header"], "arena/locks.h": ["lock_kind"],
             "tree/node.h": ["descriptor", "field", "form", "node_header", "style"],
             "types/extents.h": ["extent"], "types/lock.c": ["hold"],
             "types/rate.c": ["body"], "log/tier.h": ["stub"], "disk/label.h": ["label"]},
    "free_hints": {},
    "policy_control": {"policy/state.h": ["policy_control", "census", "spare"]},
    "index_control": {"index/pages.h": ["index_control", "bucket", "stage"]},
    "log_control": {"log/table.h": ["log_control"]},
    "segment_table": {"log/table.h": ["group", "phase", "rank"]},
    "lanes": {"log/lane.h": ["lane", "pin"], "reclaim/verdict.h": ["severity"]},
    "counters": {"counters/counters.h": ["counter_row", "baseline"]},
    "shards": {"counters/counters.h": ["shard"]},
    "districts": {"log/table.h": ["summary"]},
    "samples": {"sampling/samples.h": ["sample_control"], "sampling/subregion.h": ["subregion"],
                "sampling/stack.c": ["stack"], "sampling/curve.c": ["curve"],
                "sampling/hot.c": ["hot", "hot_counter"],
                "sampling/reuse.c": ["reuse_table", "note"]},
    "events": {"events/ring.c": ["ring_heads", "entry"]},
    "reader_pins": {"store/reader_pins.c": ["reader_pin_entry"]},
    "sweep_control": {"store/orphans.h": ["sweep_control"]},
    "link": {"near/link.c": ["link"]},
    "declarations": {"admin/declare.h": ["declarations", "attempts", "setting", "obstacle"]},
    "waits": {"waits/waits.h": ["waits"]},
    "tier": {"log/tier.h": ["tier"]},
}

KINDS = {"DW_TAG_structure_type": "struct", "DW_TAG_union_type": "union",
         "DW_TAG_enumeration_type": "enum"}


def name_of(die: DIE) -> str:
    found = die.attributes.get("DW_AT_name")
    return str(found.value.decode()) if found else ""


def number(die: DIE, attribute: str, default: int = 0) -> int:
    found = die.attributes.get(f"DW_AT_{attribute}")
    return int(found.value) if found else default


def types_in(sources: list[str], root: Path, folder: str, *flags: str) -> list[DIE]:
    """Compile some sources as one, and return their structs, unions and enums."""
    compiled = Path(folder, "types.o")
    subprocess.run([*shlex.split(os.environ["CC"]), "-std=gnu11", "-D_GNU_SOURCE", "-w", "-g",
                    *flags, f"-I{root}/include", f"-I{root}/src", "-c", "-o", compiled, "-xc", "-"],
                   input="".join(f'#include "{source}"\n' for source in sources),
                   text=True, check=True)
    with compiled.open("rb") as file:
        unit = next(ELFFile(file).get_dwarf_info().iter_CUs())
    return [die for die in unit.get_top_DIE().iter_children() if die.tag in KINDS]


def element_of(die: DIE) -> tuple[DIE, int]:
    """Look through typedefs and arrays. Return a member's basic type, and how many it holds."""
    count = 1
    while die.tag not in KINDS and "DW_AT_type" in die.attributes:
        die = die.get_DIE_from_attribute("DW_AT_type")
        if die.tag == "DW_TAG_array_type":
            count *= prod(number(each, "count", number(each, "upper_bound", -1) + 1)
                          for each in die.iter_children())
    return die, count


def first_bit(member: DIE) -> int:
    """Where a bit field starts. The older notation counts from the top of its word."""
    if "DW_AT_data_bit_offset" in member.attributes:
        return number(member, "data_bit_offset")
    word_end = number(member, "data_member_location") + number(member, "byte_size")
    return 8 * word_end - number(member, "bit_offset") - number(member, "bit_size")


def facts_of(die: DIE, name: str) -> Iterator[str]:
    if KINDS[die.tag] == "enum":
        yield from (f"{name_of(each)} = {number(each, 'const_value')}"
                    for each in die.iter_children())
        return
    yield f"{name} has {number(die, 'byte_size')} bytes"
    for member in die.iter_children():
        if member.tag != "DW_TAG_member":
            continue
        element, count = element_of(member)
        path = f"{name}.{name_of(member) or '(unnamed)'}"
        if "DW_AT_bit_size" in member.attributes:
            yield f"{path} at bit {first_bit(member)}: {number(member, 'bit_size')} bits"
            continue
        yield (f"{path} at {number(member, 'data_member_location')}: "
               f"{count} x {number(element, 'byte_size')} bytes")
        if element.tag in KINDS:
            yield from facts_of(element, path)


def describe(root: Path = ROOT) -> Layout:
    sources = sorted(set().union(*SHARED.values()))
    with tempfile.TemporaryDirectory() as folder:
        public = types_in(["admin/regions.c", *(each for each in sources if each.endswith(".h"))],
                          root, folder, "-fno-eliminate-unused-debug-types")
        types = {source: public if source.endswith(".h") else types_in([source], root, folder)
                 for source in sources}
    parts = {str(number(constant, "const_value")): name_of(constant).removeprefix("REGION_").lower()
             for die in public if KINDS[die.tag] == "enum" for constant in die.iter_children()
             if name_of(constant).startswith("REGION_")}

    layout: Layout = {}
    for line in subprocess.check_output(os.environ["ENCODINGS"], text=True).splitlines():
        part, fact = line.split("\t")
        layout.setdefault(parts.get(part, part), []).append(fact)
    if unlisted := set(layout) ^ set(SHARED):
        raise LookupError(f"SHARED in {__file__} must list each region, and no other: {unlisted}")
    for part, facts in layout.items():
        for source, names in SHARED[part].items():
            declared = {name_of(die): die for die in types[source]}
            for name in names:
                if name not in declared:
                    raise LookupError(f"{source} has no type {name}; update SHARED in {__file__}")
                facts += facts_of(declared[name], name)
    return layout


def recorded() -> Layout:
    sections = (section.splitlines() for section in RECORD.read_text().split("\n\n")[1:])
    return {lines[0].strip("[]"): lines[1:] for lines in sections}


def unversioned_changes(old: Layout, new: Layout) -> list[str]:
    """Explain each part that has changed, though its version has not risen."""
    complaints = []
    for part in sorted(old.keys() & new.keys()):
        before, after = old[part], new[part]
        if before == after or int(after[0].split()[1]) > int(before[0].split()[1]):
            continue
        version = ("LAYOUT_VERSION in src/arena/header.h" if part == "file"
                   else f"the version in {part}_region")
        complaints.append("\n".join([
            f"[{part}] has changed, so builds from before and after would misread each other.",
            *(f"  - {fact}" for fact in before if fact not in after),
            *(f"  + {fact}" for fact in after if fact not in before),
            f"Raise {version}, and run `make record-layout`. If only names have changed, or no "
            "release has had this version, run `make record-layout SAME_VERSION=1`."]))
    return complaints


def record(same_version: bool) -> None:
    layout = describe()
    if not same_version and (complaints := unversioned_changes(recorded(), layout)):
        sys.exit("\n\n".join(complaints))
    sections = ["\n".join([f"[{part}]", *facts]) for part, facts in layout.items()]
    RECORD.write_text("\n\n".join(["# Written by `make record-layout`.", *sections]) + "\n")


if __name__ == "__main__":
    record("--same-version" in sys.argv)
