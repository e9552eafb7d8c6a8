"""The dashboard, the alerts and the timer, against the metrics that the tool prints."""
import json
import re
import shlex
from pathlib import Path

import pytest

from harness import BUILD, ROOT, larder, run

FILES = ROOT / "tools/larder/monitoring"


def test_the_dashboard_and_the_alerts_ask_for_metrics_that_exist(pages):
    printed = set(re.findall(r"^larder_\w+", larder("stat", "--prometheus"), re.M))
    for name in "alerts.yml", "dashboard.json":
        asked = set(re.findall(r"larder_\w+", (FILES / name).read_text()))
        assert len(asked) > 5 and asked <= printed

    panels = json.loads((FILES / "dashboard.json").read_text())["panels"]
    queries = [target["expr"].replace("$__rate_interval", "1m")
               for panel in panels for target in panel["targets"]]
    rules = [{"record": f"query{n}", "expr": query} for n, query in enumerate(queries)]
    Path("rules.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    run("promtool", "check", "rules", "rules.yml", FILES / "alerts.yml")


@pytest.mark.parametrize("changes, alert", [
    ({}, None), ({"misses_total": "0+60x90"}, None),
    ({"misses_total": "0+60x90", "evictions_total": "0+1x90"}, "LarderHitRatioLow"),
    ({"refused_busy_total": "0+1x90"}, "LarderRefusesWrites"),
    ({"refused_too_big_total": "0+1x90"}, "LarderValuesTooBig"),
    ({"recoveries_total": "0+1x90"}, "LarderWorkersDieWhileWriting"),
    ({"pending_settings": "1x90"}, "LarderSettingPending"),
    ({"disk_errors_total": "0+1x90"}, "LarderDiskErrors"),
    ({"followed": "1x90"}, "LarderLinkDown"),
])
def test_each_alert_fires_for_its_own_trouble(pages, changes, alert):
    names = re.findall(r"^larder_(\w+)", larder("stat", "pages", "--prometheus"), re.M)
    series = {name: "0x90" for name in names} | {"hits_total": "0+60x90"} | changes
    firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
    Path("test.yml").write_text(json.dumps({"rule_files": [str(FILES / "alerts.yml")], "tests": [{
        "interval": "1m",
        "input_series": [{"series": f'larder_{name}{{cache="pages"}}', "values": values}
                         for name, values in series.items()],
        "promql_expr_test": [{"expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                              "eval_time": "80m", "exp_samples": firing}]}]}))
    run("promtool", "test", "rules", "test.yml")


def test_the_timer_writes_the_metrics(pages):
    unit = (FILES / "larder-metrics.service.in").read_text().replace("@PREFIX@", str(BUILD))
    Path("larder-metrics.service").write_text(unit)
    Path("larder-metrics.timer").write_text((FILES / "larder-metrics.timer").read_text())
    units = "./larder-metrics.service", "./larder-metrics.timer"
    assert run("systemd-analyze", "verify", "--man=no", *units).stderr == b""
    run(*shlex.split(re.search("^ExecStart=(.*)", unit, re.M)[1]))
    assert 'larder_size_bytes{cache="pages"} 16777216\n' in Path("larder.prom").read_text()
