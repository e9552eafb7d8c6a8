"""Replaying traces whose right answers are known."""

import os
import shutil
from pathlib import Path

import pytest
from programs import run
from report import Report, refusal

pytestmark = pytest.mark.usefixtures("scratch")

REFERENCE = """\
trace capacity_items lru clock s3fifo arc redis_lru redis_lfu
loop 2000 1 1 0.5 1 1 1
loop 6000 0.25 0.25 0.25 0.25 0.25 0.5
""".replace(" ", "\t")


def compress(path, keys):
    run("zstd", "-q", "-o", path, stdin="".join(f"{key}\n" for key in keys))


def folder(reference=REFERENCE):
    """Make a loop over 3,000 keys, four times. LRU misses all of it unless it holds them all."""
    Path("traces").mkdir()
    compress("traces/loop.zst", [*range(1, 3001)] * 4)
    Path("traces/reference.tsv").write_text(reference)
    return "traces --traces traces"


@pytest.mark.parametrize("trace", [
    b"a\nb\na\nc\na\nb\na\na\n",
    b"\xef\xbb\xbfa\r\nb\r\n\r\na\nc\ra\n \t\nb\na\na",
], ids=["plain", "with odd line ends, a byte order mark and blank lines"])
def test_a_trace_that_fits_misses_each_key_once_in_every_cache(trace):
    Path("keys").write_bytes(trace)
    assert Report("traces --traces keys").row("keys")[2:8] == ["62.50 %"] * 4 + ["3", "3"]


def write_requests(line, head=""):
    """Write 20 requests for 2 keys, so that 90% hit."""
    Path("keys").write_text(head + "".join(line.format(time=i, key=i % 2) for i in range(20)))
    return "traces --traces keys"


@pytest.mark.parametrize("line, head, options", [
    ("{time},item-{key},6,100,1,get,0\n", "", "2"),
    ("{time}\ta, b {key}\r\n", "time\tkey\r\n", "2"),
    ('{time}; "a;""{key}"" b" ;\n;;\n', "My trace\n\nTime;Key;\n", "key"),
    ("  {time}   k{key}  get \n", "", "2"),
    ("{time},5;k{key}\n", "", "2 --separator ;"),
    ("GET /page?a={key},b\n", "", "all"),
    ("k{key}\n", "key\n", "KEY"),
], ids=["commas", "tabs and titles", "a spreadsheet's", "aligned", "in doubt", "whole", "one"])
def test_the_key_is_read_from_its_column(line, head, options):
    report = Report(f"{write_requests(line, head)} --key-column {options}")
    assert report.row("keys")[2:8] == ["90.00 %"] * 4 + ["2", "2"]


@pytest.mark.parametrize("line, head, options, cause", [
    ("{time},k{key}\n", "", "", "keys has columns, with commas between them"),
    ("{time} k{key}\n", "A-title\n", "", "with spaces between them"),
    ("{time},5;k{key}\n", "", "--key-column 2", "both commas and semicolons"),
    ("{time},k{key}\n", "", "--key-column 3", "keys:1: there is no key in column 3"),
    ("{time},k{key}\n", "", "--key-column 0", "a number from 1"),
    ("{time},k{key}\n", "", "--key-column url", "no column with the title 'url'"),
    ("{time},k,{key}\n", "0,k\n", "--key-column 2", "keys:2: there are 3 columns"),
    ('{time},"k{key}\n', "", "--key-column 2", "keys:1: a quote is not closed"),
    ("{time}:k{key}\n", "", "--key-column 2 --separator :", "takes tab, comma"),
])
def test_columns_are_never_guessed_at(line, head, options, cause):
    assert cause in refusal(f"{write_requests(line, head)} {options}")


def test_a_few_keys_with_commas_make_no_columns():
    report = Report(write_requests("k{key}\n", "a,b\na,c\n" + "k0\n" * 18))
    assert report.row("keys")[2] == "90.00 %"


def test_larder_is_sized_to_each_capacity_and_compared_with_that_row():
    report = Report(folder())
    assert 1800 <= report.figure("loop", 2) <= 2200
    assert "loop 6000 3000 0.2500 1.000 1.000 1.000 0.500".split() in [
        row[:8] for row in report.rows]
    assert report.row("S3-FIFO / LRU, mean")[1] == "0.750 x"


def test_each_trace_counts_alike_in_a_mean():
    arguments = folder(REFERENCE + "again\t2000\t1\t1\t0.25\t1\t1\t1\n")
    shutil.copy("traces/loop.zst", "traces/again.zst")
    assert Report(arguments).row("S3-FIFO / LRU, mean")[1] == "0.500 x"


def test_a_reference_as_a_spreadsheet_saves_it_reads_the_same():
    heading, rows = REFERENCE.replace("loop", '"loop" ').replace("\n", "\t\r\n").split("\n", 1)
    report = Report(folder(f"Miss ratios\n\n{heading.upper()}\n{rows}"))
    assert report.row("S3-FIFO / LRU, mean")[1] == "0.750 x"


@pytest.mark.parametrize("right, wrong, cause", [
    ("2000", "3000", "at 3000 items LRU misses 0.25000, not 1.00000"),
    ("0.5\n", "0,5\n", "reference.tsv:3: redis_lfu must be a plain number"),
    ("clock", "fifo", "reference.tsv:1: add a column 'clock'"),
])
def test_a_reference_that_is_wrong_or_incomplete_is_refused(right, wrong, cause):
    assert cause in refusal(folder(REFERENCE.replace(right, wrong)))


def test_a_file_that_is_no_trace_is_refused():
    assert "cannot read absent" in refusal("traces --traces absent")
    Path("long").write_text(f"a\n{1:4097}\n")
    assert "long:2: a key has at most 4096 bytes" in refusal("traces --traces long")
    Path("wide").write_text("a\n", encoding="utf-16")
    assert "save it as UTF-8" in refusal("traces --traces wide")
    compress("cut.zst", range(1, 100001))
    os.truncate("cut.zst", 9999)
    assert "premature end" in refusal("traces --traces cut.zst")


def test_without_traces_the_section_is_left_out():
    assert "Not measured: no traces" in Report("traces").text
