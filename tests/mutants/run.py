"""Removes one safeguard at a time from a copy of the tree: run.py FOLDER [WORD...]"""

import os
import re
import subprocess
import sys
from pathlib import Path

from mutants import MUTANTS


def mutate(source, mutant):
    """Replaces the mutant's code, however it is spaced. "..." stands for any in between."""
    parts = (re.findall(r"\w+|\S", part) for part in mutant.old.split("..."))
    pattern = ".*?".join(r"\s*".join(map(re.escape, tokens)) for tokens in parts)
    text, count = re.subn(f"({pattern})", lambda found: mutant.new.replace("$&", found[0]),
                          source, flags=re.DOTALL)
    if count != 1:
        sys.exit(f"mutant '{mutant.name}' matches {count} places in src/{mutant.file}, not 1; "
                 "bring it up to date in tests/mutants/mutants.py")
    return text


def run_test(tree, test):
    """Builds and runs a test, and gives its first failure, or None. A timeout is one."""
    program = f"build/tests/{test.program}"
    plain = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "CFLAGS=-O1 -w", program],
                   cwd=tree, env=plain, check=True)
    result = subprocess.run([program], cwd=tree, env={**plain, **dict(test.settings)},
                            capture_output=True, text=True)
    if result.returncode == 0:
        return None
    failure = re.search(r":[FE]:\w+:(\w+):\d+: (.*)", result.stdout)
    if not failure:
        sys.exit(f"{program} did not run:\n{result.stdout}{result.stderr}")
    return f"{failure[1]}: {failure[2][:80]}"


def try_mutant(tree, mutant):
    path = tree / "src" / mutant.file
    source = path.read_text()
    path.write_text(mutate(source, mutant))
    failure = run_test(tree, mutant.test)
    path.write_text(source)
    print(f"caught    {mutant.name}\n          {failure}" if failure
          else f"SURVIVED  {mutant.name}", flush=True)
    return failure is not None


def main(folder, *words):
    tree = Path(folder)
    chosen = [each for each in MUTANTS if not words or any(word in each.name for word in words)]
    if not chosen:
        sys.exit("no mutant has any of those words in its name")
    for mutant in chosen:
        mutate((Path("src") / mutant.file).read_text(), mutant)

    # By content, so that make rebuilds just what differs, a mutant left by an earlier run included.
    tree.mkdir(parents=True, exist_ok=True)
    subprocess.run(["rsync", "--recursive", "--checksum", "--delete",
                    "Makefile", "include", "src", "tests", tree], check=True)
    for test in dict.fromkeys(mutant.test for mutant in chosen):
        if failure := run_test(tree, test):
            sys.exit(f"a test fails with no mutant: {failure}")

    caught = sum(try_mutant(tree, mutant) for mutant in chosen)
    print(f"{caught} of {len(chosen)} mutants caught")
    return caught != len(chosen)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
