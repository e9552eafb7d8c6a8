"""Runs command-line PHP, with larder's extension or with APCu and no php.ini."""

import json
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
BUILD = Path(os.environ["BUILD"])
LARDER = BUILD / "php/apcu.so"
TOOL = BUILD / "bin/larder"
APCU = "apcu"
TIMEOUT = 60


def command(*settings, extension=LARDER):
    defaults = [f"extension={extension}", "extension=posix", "apc.enable_cli=1", "html_errors=0"]
    return ["php", "-n", *(f"-d{setting}" for setting in [*defaults, *settings])]


def output(*arguments):
    """Return all that a program prints. It must succeed."""
    done = subprocess.run(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=TIMEOUT
    )
    text = done.stdout.decode(errors="backslashreplace")
    assert done.returncode == 0, text[-2000:]
    return text


def printed(code, *settings):
    """Return what code prints, warnings included."""
    return output(*command(*settings), "-r", f"require '{HERE}/helpers.php'; {code}")


def php(code, *settings):
    """Return what a function with this body returns. It must print nothing."""
    text = printed(f"echo json_encode((function () {{ {code} }})());", *settings)
    try:
        return json.loads(text)
    except ValueError:
        raise AssertionError(text) from None


def tool(*words):
    """Return what the larder tool prints as JSON."""
    return json.loads(output(TOOL, *words, "--json"))
