"""bigkeys and report."""
import csv
import io
import os
import random
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from dumpfile import HASH, SET, VOID, Item, encode, store
from harness import AWKWARD_KEYS, larder, larder_json, on_terminal, refusal


def column(rows, *names):
    return [tuple(row[name] for name in names) if names[1:] else row[names[0]] for row in rows]


def survey_of(items, *words, **properties):
    Path("made.dump").write_bytes(encode(items, **properties))
    return larder_json("bigkeys", "made.dump", *words)


def test_the_largest_keys_and_those_past_the_threshold(pages):
    sizes = random.Random(2).sample(range(11_000), 1000) + [10_240, 10_241]
    store(Item(b"k%d" % i, bytes(size)) for i, size in enumerate(sizes))
    ranked = sorted(sizes, reverse=True)
    found = larder_json("bigkeys", "pages")
    assert column(found["largest"], "size_bytes") == ranked[:10]
    assert all(sizes[int(row["key"][1:])] == row["size_bytes"] for row in found["largest"])
    assert column(found["big"], "size_bytes") == [size for size in ranked if size > 10_240]
    assert column(found["summary"], "items") == [len(sizes), len(found["big"])]
    assert f"the largest 20 of {len(found['big'])}" in larder("bigkeys", "pages")

    found = larder_json("bigkeys", "pages", "--top", "3", "--threshold", "1K", "--limit", "50")
    assert (column(found["largest"], "size_bytes"), column(found["big"], "size_bytes")) == \
        (ranked[:3], ranked[:50])


def test_collections_rank_by_members():
    found = survey_of([Item(b"crowd", [(b"%d" % i, b"") for i in range(10_001)], SET, footprint=9),
                       Item(b"gone", [(b"a", b"b")], HASH, footprint=99_999, ending=VOID),
                       Item(b"pair", [(b"a", b"1"), (b"b", b"2")], HASH, footprint=50)])
    assert column(found["most_members"], "key", "type", "members") == \
        [("crowd", "set", 10_001), ("pair", "hash", 2)]
    assert column(found["largest"], "key") == ["pair", "crowd"]
    assert column(found["big"], "key") == ["crowd"]


def test_histograms():
    taken = 1_000_000
    found = survey_of([Item(b"a", bytes(0)), Item(b"b", bytes(16), deadline=taken + 1000),
                       Item(b"c", bytes(17), deadline=taken + 1001),
                       Item(b"d", bytes(128), deadline=taken + 600_000)], taken_ms=taken)
    assert column(found["sizes"], "up_to_bytes", "items") == [(16, 2), (32, 1), (64, 0), (128, 1)]
    assert column(found["ttls"], "up_to", "items") == \
        [("1s", 1), ("10s", 1), ("1m", 0), ("10m", 1), ("no expiry", 1)]


def test_memory_by_prefix():
    items = [Item(key, footprint=memory) for key, memory in [
        (b"user:7:name", 100), (b"user:8:cart:1", 200), (b":1:page:home", 50), (b"plain", 5),
        (b"img/logo", 1)]]

    def prefixes(*words):
        return column(survey_of(items, *words)["prefixes"], "prefix", "items", "memory_bytes")

    assert prefixes() == [("user:", 2, 300), (":1:page:", 1, 50), (None, 2, 6)]
    assert prefixes("--depth", "2")[:2] == [("user:8:cart:", 1, 200), ("user:", 1, 100)]
    assert prefixes("--separator", "/") == [("img/", 1, 1), (None, 4, 355)]


def test_heavy_prefixes_are_found_among_countless_light_ones():
    items = [Item(b"u%d:x" % i if i % 10 else b"heavy%d:x" % (i % 20), footprint=100)
             for i in range(50_000)]
    rows = survey_of(items, "--top", "2")["prefixes"]
    assert column(rows, "prefix", "items") == \
        [("heavy0:", 2500), ("heavy10:", 2500), (None, 45_000)]


def test_a_dump_tells_the_same_as_its_cache(worker):
    worker.fill("small:", 500)
    worker.fill("large:", 3, size=200_000)
    larder("dump", "pages", "saved")
    for command in ["bigkeys", "--json"], ["scan", "--long"]:
        live = larder(*command, "pages")
        assert larder(*command, "saved") == larder(*command, "./saved") == live
        assert larder(*command, "-", input=Path("saved").read_bytes()) == live
    assert larder("report", "saved").split("</header>")[1].count("large:2") == 2


def test_a_word_means_the_cache_before_the_file(worker):
    larder("dump", "pages", "pages")
    worker.fill("k", 1)
    assert (larder("scan", "pages"), larder("scan", "./pages")) == ("k0\n", "")


def test_an_empty_cache(pages):
    assert column(larder_json("bigkeys", "pages")["summary"], "items", "share") == [(0, None)] * 2
    assert "nan" not in larder("report", "pages")


def test_keys_stay_text_on_a_terminal_and_in_csv(pages):
    store(Item(key) for key in AWKWARD_KEYS)
    assert larder("bigkeys", "pages", "--top", "99").replace("\n", "").isprintable()
    rows = csv.DictReader(io.StringIO(larder("bigkeys", "pages", "--top", "99", "--csv")))
    keys = [row["key"] for row in rows if row["table"] == "largest"]
    assert not any(key.startswith(tuple("=+-@")) for key in keys)
    assert sorted(key.removeprefix("'") for key in keys) == \
        sorted(larder("scan", "pages").splitlines())


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.texts.add(text)


def test_a_report_is_self_contained_and_its_keys_stay_text():
    attack = "<script>alert(1)</script><img src=x onerror='alert(1)'>"
    Path("made.dump").write_bytes(encode(
        [Item(key) for key in AWKWARD_KEYS + [attack.encode() + b":1"]],
        name=attack, policy=attack))
    html = larder("report", "made.dump", "--top", "99")
    page = Page(html)
    assert set(larder("scan", "made.dump").splitlines()) - {""} <= page.texts
    assert f"larder: {attack}" in page.texts and f"{attack}:" in page.texts
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert not page.attributes & {"src", "href", "onerror"} and "url(" not in html


def test_a_report_shows_the_figures(worker):
    worker.fill("user:", 30)
    worker.read("user:", 40)
    larder("report", "pages", "pages.html", umask=0)
    assert {"75.0%", "16M", "user:", "Values by size", "Keys by time left"} <= \
        Page(Path("pages.html").read_text()).texts
    assert os.stat("pages.html").st_mode & 0o777 == 0o600
    shown, status = on_terminal("report", "pages")
    assert status == 2 and "name a file" in shown


def test_unread_evictions_are_a_part_of_the_evictions_and_no_cause_beside_them():
    html = larder("report", "-", input=encode([], evictions=200, evicted_unread=150, deletes=7))
    losses = html.split("Why items left")[1].split("</section>")[0]
    assert re.findall(r'<td class="text">(\w+)</td><td>(\d+)', losses) == \
        [("expirations", "0"), ("evictions", "200"), ("deletes", "7"), ("cleared", "0")]
    assert "75.0% were never read" in losses


@pytest.mark.parametrize("length, halves", [(10, {"Hot keys", "Memory by prefix"}), (150, set())])
def test_a_card_with_long_keys_takes_the_whole_width(worker, length, halves):
    prefix = "k" * (length // 3) + ":" + "k" * (length - length // 3)
    worker.fill(prefix, 2)
    for _ in range(300):
        worker.read(prefix, 2)
    html = larder("report", "pages")
    assert set(re.findall("<section><h2>(Hot keys|Memory by prefix)", html)) == halves
    assert prefix + "0" in Page(html).texts


def test_a_cut_dump_gives_no_partial_figures():
    Path("cut.dump").write_bytes(encode([Item(b"k", bytes(200_000))])[:-1])
    assert "cut short" in refusal("bigkeys", "cut.dump")
    assert "cut short" in refusal("report", "cut.dump", "cut.html")
    assert os.listdir() == ["cut.dump"]
