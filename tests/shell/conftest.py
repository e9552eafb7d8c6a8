"""The shell is a command of the tool, and is tested with the tool's harness and fixtures."""
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "tool")]

from tool.conftest import folder, pages  # noqa: E402, F401
