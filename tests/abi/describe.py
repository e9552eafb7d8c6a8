"""Prints the library's binary interface, one fact to a line: describe.py INCLUDE_FOLDER LIBRARY

A program built against a release still runs if every line of that release is still true.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# Callers size buffers by these or pass them in. The other macros only tell of limits and defaults.
MACROS = "LARDER_KEY_MAX", "LARDER_CURSOR_FIRST"


def output(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def declarations(include):
    """Yield clang's nodes for what larder.h declares, nested structs included."""
    tree = output("clang", "-xc", "-fsyntax-only", "-Xclang", "-ast-dump=json", f"-I{include}", "-",
                  text="#include <larder.h>")
    nodes = json.loads(tree)["inner"]
    for node in nodes:
        if node["kind"] in ("RecordDecl", "EnumDecl"):
            nodes += node.get("inner", [])
        if node.get("name", "").lower().startswith("larder_"):
            yield node


def facts(node):
    """Yield (text, C expression or None). The expression's value completes the text."""
    name, kind = node["name"], node["kind"]
    if kind in ("FunctionDecl", "TypedefDecl"):
        yield f"{name} is {node['type']['qualType']}", None
    # A _COUNT constant grows with its enum, and sizes only a struct's `reserve`, so skip it.
    elif kind == "EnumConstantDecl" and not name.endswith("_COUNT"):
        yield f"{name} =", name
    elif kind == "RecordDecl" and node.get("completeDefinition"):
        record = f"{node['tagUsed']} {name}"
        yield f"{record} has size", f"sizeof({record})"
        yield f"{record} has alignment", f"_Alignof({record})"
        for member in node["inner"]:
            if member["kind"] == "FieldDecl" and member.get("name", "reserve") != "reserve":
                yield (f"{name}.{member['name']} is {member['type']['qualType']} at",
                       f"offsetof({record}, {member['name']})")


def evaluate(include, expressions):
    calls = "".join(f'printf("%lld\\n", (long long)({each}));' for each in expressions)
    with tempfile.TemporaryDirectory() as folder:
        output("clang", "-xc", f"-I{include}", "-o", f"{folder}/values", "-",
               text=f"#include <larder.h>\n#include <stdio.h>\nint main(void) {{ {calls} }}")
        return dict(zip(expressions, output(f"{folder}/values").split()))


def exports(library):
    """Return each exported function's version node, which is empty if it has none."""
    symbols = output("nm", "--dynamic", "--defined-only", library)
    return dict(re.findall(r" T (\w+)@*(\S*)$", symbols, re.MULTILINE))


def describe(include, library):
    found = [fact for node in declarations(include) for fact in facts(node)]
    found += [(f"{macro} =", macro) for macro in MACROS]
    values = evaluate(include, [expression for _, expression in found if expression])
    return ({f"{text} {values[expression]}" if expression else text for text, expression in found}
            | {f"{name} is exported" for name in exports(library)})


if __name__ == "__main__":
    print(*sorted(describe(*map(Path, sys.argv[1:]))), sep="\n")
