"""hotkeys and advise, and their parts of a report."""
import re

import pytest

from harness import larder, larder_json, refusal, run

M = 1 << 20


@pytest.fixture
def looping(worker):
    """Reads 8 MB of keys in turn, ten times. They fit in 16M, and not in 4M."""
    worker.fill("k", 8000, size=1000)
    for _ in range(10):
        assert worker.read("k", 8000) == 8000


def test_hotkeys_ranks_the_keys_and_keeps_them_text(worker):
    worker.fill("<b>\x1b", 1)
    for _ in range(300):
        worker.read("<b>\x1b", 1)
        worker.read("<b>\x1b", 2)
    first, second = larder_json("hotkeys", "pages")["hot_keys"]
    assert (first["key"], first["stored"]) == ("<b>\x1b0", "yes")
    assert (second["key"], second["stored"]) == ("<b>\x1b1", "no")
    assert first["share"] == pytest.approx(2 / 3, abs=0.1) and first["rate"] > second["rate"] > 0
    assert re.fullmatch(r" *[\d.]+ +[\d.]+% +yes +<b>\\x1b0\n",
                        larder("hotkeys", "pages", "--top", "1", "-n"))
    hot = larder("report", "pages").split("Hot keys")[1].split("</section>")[0]
    assert "&#60;b&#62;\\x1b1" in hot


def test_advise_gives_the_least_size_for_a_target(looping):
    advice = larder_json("advise", "pages", "--target", "95%")
    ratios = {row["size_bytes"]: row["hit_ratio"] for row in advice["sizes"]}
    assert advice["reads"] == 80000 and (min(ratios), max(ratios)) == (4 * M, 128 * M)
    assert ratios[4 * M] < 0.1 and ratios[16 * M] == 1
    assert 7 * M < advice["least_size_bytes"] < 14 * M
    for same in "95", "0.95", "95 %":
        assert larder_json("advise", "pages", "--target", same) == advice

    text = larder("advise", "pages", "--target", "95%")
    assert re.search(r"^ +16M +100.0% +100.0%$", text, re.M)
    assert re.search(r"^The least size for 95% is [\d.]+M\.$", text, re.M)
    assert "Exact at 16M" in larder("report", "pages")


def test_advise_says_when_no_size_will_do(worker):
    worker.read("absent", 100)
    assert "No size up to 128M reaches 50%" in larder("advise", "pages", "--target", "50")
    assert larder_json("advise", "pages", "--target", "50")["least_size_bytes"] is None


@pytest.mark.parametrize("target", ["1", "0", "101", "nan", "%", "9 5", "0,95"])
def test_a_target_that_is_no_ratio_is_refused(pages, target):
    assert "hit ratio" in refusal("advise", "pages", "--target", target)


@pytest.mark.parametrize("command, member", [("hotkeys", "hot_keys"), ("advise", "sizes")])
def test_with_no_samples_they_say_why(pages, command, member):
    done = run("larder", command, "pages")
    assert done.stdout == b"" and b"no reads" in done.stderr
    assert larder_json(command, "pages")[member] == []

    larder("config", "pages", "sampling", "Off")
    assert larder("config", "pages", "sampling") == "off\n"
    assert "sampling on" in refusal(command, "pages")
    larder("report", "pages")
    assert "on or off" in refusal("config", "pages", "sampling", "maybe")
    larder("config", "pages", "sampling", "on")
    larder(command, "pages")
