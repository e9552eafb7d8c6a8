"""No system call is made that a unit's usual SystemCallFilter would kill the process for."""

import re
from pathlib import Path

from programs import run

# The owner is the caller: only giving a file away needs fchown().
LIFE_OF_A_CACHE = """
    larder create pages --size 8M --owner "$(id -un):$(id -gn)" --mode 0660
    larder set pages k v
    larder get pages k
    larder config pages maxmemory 32M
    larder config pages maxmemory 4M
    larder stat pages
    larder check pages
    larder ls
    larder create pages --replace
    larder rm pages
"""


def calls_of(group):
    listing = run("systemd-analyze", "syscall-filter", group)
    names = re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE)
    return {call for name in names for call in (calls_of(name) if "@" in name else [name])}


def test_a_cache_lives_under_system_service_without_privileged(scratch):
    run("strace", "--follow-forks", "--output=trace", "sh", "-ec", LIFE_OF_A_CACHE)
    made = set(re.findall(r"^\d+ +(\w+)\(", Path("trace").read_text(), re.MULTILINE))
    allowed = calls_of("@system-service") - calls_of("@privileged")
    assert "fallocate" in made and "fchown" not in allowed
    assert made - allowed == set()
