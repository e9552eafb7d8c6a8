"""The check of the layers can fail."""

import pytest
from programs import ROOT, run


def judge(tree, folder, include, status):
    for each in "src", "tools", folder:
        (tree / each).mkdir(parents=True, exist_ok=True)
    (tree / folder / "file.c").write_text(f"#include {include}\n")
    run(ROOT / "tests/project/layers.sh", tree, status=status)


@pytest.mark.parametrize("folder, include", [
    ("src/store", '"log/record.h"'),
    ("src/store", '"store/snapshot.h"'),
    ("src/sampling", '"store/read.h"'),
    ("src/api", '"sampling/samples.h"'),
    ("tools/larder", "<larder.h>"),
])
def test_an_include_may_point_down_or_within_its_module(tmp_path, folder, include):
    judge(tmp_path, folder, include, status=0)


@pytest.mark.parametrize("folder, include", [
    ("src/log", '"store/snapshot.h"'),
    ("src/types", '"sampling/samples.h"'),
    ("src/types", '"near/link.h"'),
    ("src/near", '"sampling/samples.h"'),
    ("src/log", "<index/slot.h>"),
    ("src/log", '"../api/handle.h"'),
    ("src/attic", "<stdio.h>"),
    ("src/bindings/php", '"base/clock.h"'),
    ("tools/larder", '"api/handle.h"'),
])
def test_an_include_may_not_point_up_or_across_or_around_the_check(tmp_path, folder, include):
    judge(tmp_path, folder, include, status=1)
