"""The `larder` command of an install from source.

It is the program itself, so no Python starts before it. It needs more packages than the extension
does. Without them the install still succeeds, and stand_in.sh takes the command's place.
"""

import os
import re
import shutil
import subprocess
from glob import glob
from pathlib import Path

RULES = "tools/larder/rules.mk"
STAND_IN = "src/bindings/python/stand_in.sh"


def setting(path: str, pattern: str) -> str:
    """Return what the pattern's group matches in a file of the C build."""
    text = Path(path).read_text(encoding="utf-8").replace("\\\n", " ")
    value: str = re.findall(pattern, text, re.MULTILINE)[0]
    return value


def sources() -> list[str]:
    return ["Makefile", STAND_IN, *filter(os.path.isfile, glob("tools/larder/**", recursive=True))]


def lacking() -> list[str]:
    """Return the programs that the build lacks or, if it has them, the libraries."""
    return [name for name in ("make", "pkg-config") if not shutil.which(name)] or [
        name
        for name in setting(RULES, r"^TOOL_PKGS := (.*)").split()
        if subprocess.run(["pkg-config", "--exists", name]).returncode
    ]


def make(command: Path, folder: Path, library_objects: list[str]) -> str | None:
    """Build the command. Return None, or the reason and the remedy if that fails."""
    if missing := lacking():
        packages = " ".join(setting(RULES, r"^PACKAGES.all \+= (.*)").split())
        return (
            f"The machine lacked: {', '.join(missing)}.\n"
            "Install the packages that larder's docs/install.md lists. On Debian:\n"
            f"apt-get install make pkg-config {packages}"
        )

    built = folder / "bin/larder"
    variables = f"BUILD={folder}", f"LIB_OBJECTS={' '.join(library_objects)}", "WERROR="
    done = subprocess.run(
        ["make", f"--jobs={len(os.sched_getaffinity(0))}", *variables, built],
        env=os.environ | {"MAKEFLAGS": ""},
        capture_output=True,
        errors="replace",
    )
    if done.returncode:
        return "\n".join(["Correct what make reported:", *done.stderr.splitlines()[-20:]])
    shutil.copyfile(built, command)
    return None


def build(command: Path, folder: Path, library_objects: list[str]) -> str | None:
    """Write the command or its stand-in. Return the reason for a stand-in."""
    command.parent.mkdir(parents=True, exist_ok=True)
    if reason := make(command, folder, library_objects):
        script = Path(STAND_IN).read_text(encoding="utf-8")
        command.write_text(script.replace("@REASON@", reason), encoding="utf-8")
    command.chmod(0o755)
    return reason
