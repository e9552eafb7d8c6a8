"""A skipped test is reported as skipped in both frameworks, and fails CI."""

import shutil
import sys
from pathlib import Path

import pytest
from programs import BUILD, ROOT, run

pytestmark = [pytest.mark.usefixtures("scratch"),
              pytest.mark.parametrize("ci, status", [("", 0), ("true", 1)])]


def test_in_a_check_suite(ci, status, monkeypatch):
    for variable in "CK_RUN_CASE", "CK_VERBOSITY":
        monkeypatch.delenv(variable, raising=False)
    Path("suite.c").write_text("""#include "support/harness.h"
                                  TEST(runs) { NEEDS(1 + 1 == 2); }
                                  TEST(cannot_run) { NEEDS(1 + 1 == 3); ck_abort(); }""")
    run("cc", "-D_GNU_SOURCE", f"-I{ROOT}/include", f"-I{ROOT}/tests", "-o", "suite", "suite.c",
        ROOT / "tests/support/harness.c", BUILD / "lib/liblarder.so",
        *run("pkg-config", "--cflags", "--libs", "check").split())
    output = run("./suite", status=status, CI=ci, LD_LIBRARY_PATH=BUILD / "lib")
    assert "cannot_run" in output and "needs 1 + 1 == 3" in output
    assert ("1 passed, 0 skipped, 1 failed" if ci else "1 passed, 1 skipped, 0 failed") in output


def test_in_a_pytest_suite(ci, status):
    for name in "pyproject.toml", "tests/conftest.py", "tests/programs.py":
        shutil.copy(ROOT / name, ".")
    Path("test_it.py").write_text("import pytest\ndef test_it(): pytest.skip('needs a moon')\n")
    output = run(sys.executable, "-m", "pytest", status=status, CI=ci)
    assert "1 skipped" in output and "needs a moon" in output
