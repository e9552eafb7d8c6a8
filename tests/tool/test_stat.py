import json
import re
import subprocess

from harness import BUILD, ROOT, larder, refusal, run, stats

HEADER = (ROOT / "include/larder/stats.h").read_text()
DEFINED = re.findall(r'X\((\w+), +(COUNTER|GAUGE), +"(.*)"\)', HEADER)


def test_counters_follow_the_traffic(worker):
    worker.fill("k", 30)
    worker.read("k", 40)
    assert stats().items() >= dict(size_bytes=16 << 20, items=30, writes=30, hits=30, misses=10,
                                   hit_ratio=0.75, evictions=0, expirations=0,
                                   policy="adaptive").items()


def test_every_byte_of_the_ceiling_is_somewhere(worker):
    worker.fill("k", 30_000, size=1000)
    now = stats()
    assert now["evictions"] == 30_000 - now["items"] > 0
    assert sum(now[f"{part}_bytes"] for part in ["payload", "overhead", "dead", "free"]) == 16 << 20


def test_one_definition_feeds_every_output():
    larder("create", "pages", "--size", "1M", "--disk", "tier", "--disk-size", "1M")
    text, metrics = larder("stat", "pages"), larder("stat", "pages", "--prometheus")
    values, manual = stats(), (BUILD / "man/larder.1").read_text()
    assert len(DEFINED) >= 20
    for name, kind, meaning in DEFINED:
        metric = f"larder_{re.sub('_us$', '_seconds', name)}" + "_total" * (kind == "COUNTER")
        value = f"{values[name] / 1e6:.6f}" if name.endswith("_us") else values[name]
        assert re.search(rf"^{name} +\S+ +{re.escape(meaning)}", text, re.M)
        assert f"# HELP {metric} {meaning}\n# TYPE {metric} {kind.lower()}\n" \
               f'{metric}{{cache="pages"}} {value}\n' in metrics
        assert f'.BR {name} " ({kind.lower()})"' in manual


def test_promtool_accepts_the_metrics(worker, folder):
    larder("create", "other", "--size", "1M")
    (folder / "larder.broken").write_text("no cache")
    worker.fill("k", 7)
    everything = run("larder", "stat", "--prometheus")
    assert b'larder_items{cache="pages"} 7\n' in everything.stdout
    assert b'larder_items{cache="other"} 0\n' in everything.stdout
    assert b"left out 'broken'" in everything.stderr
    for metrics in everything.stdout, larder("stat", "pages", "--prometheus").encode():
        run("promtool", "check", "metrics", input=metrics)


def test_the_metrics_have_the_processes_and_the_creation_time(worker, pages):
    metrics = dict(row.rsplit(" ", 1) for row in larder("stat", "--prometheus").splitlines())
    assert metrics['larder_attached_processes{cache="pages"}'] == "1"
    created = int(metrics['larder_created_timestamp_seconds{cache="pages"}'])
    assert abs(created - pages.stat().st_ctime) < 1000


def test_a_label_stays_text(pages):
    path = pages.rename(pages.with_name('a"b\\\n'))
    metrics = larder("stat", str(path), "--prometheus")
    assert r'/a\"b\\\\\\n"} 0' in metrics
    run("promtool", "check", "metrics", input=metrics.encode())


def test_an_interval_prints_a_heading_and_lines_of_rates(worker):
    worker.fill("k", 5)
    lines = [line.split() for line in larder("stat", "pages", "10ms", "3", "-o", "items,writes")
             .splitlines()]
    assert lines[0] == ["items", "writes/s"] and float(lines[1][1]) > 0
    assert lines[2:] == [["5", "0"]] * 2


def test_rates_add_up_to_the_traffic(worker):
    with subprocess.Popen(["larder", "stat", "pages", "20ms", "--json"],
                          stdout=subprocess.PIPE) as stat:
        stat.stdout.readline()
        worker.fill("k", 5000)
        writes = 0
        for line in map(json.loads, stat.stdout):
            writes += line["rates"]["writes"] * line["seconds"]
            if line["writes"] == 5000:
                stat.kill()
                break
    assert round(writes) == 5000


def test_an_interval_of_nothing_is_refused(pages):
    assert "1s" in refusal("stat", "pages", "0")
