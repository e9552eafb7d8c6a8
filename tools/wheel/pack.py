"""Packs what rules.mk has linked into a wheel, with a true platform tag and the notices."""

import argparse
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import build_backend
from setuptools.build_meta import prepare_metadata_for_build_wheel

GLIBC = re.compile(r"lib(c|dl|m|pthread|rt)\.so\.\d+|ld-linux.*")
NOTICE = """\
This wheel contains these libraries, unchanged from the distribution's packages. The licence of each
is in the file named after it, and common-licenses has the texts that those refer to.
`apt-get source NAME=VERSION` fetches a library's source, as does https://snapshot.debian.org for a
version of Debian's. The libraries that are installed in {libdir} may be replaced.

"""


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def dynamic_entries(program: Path, tag: str) -> list[str]:
    return re.findall(rf"\({tag}\).*\[(.*)\]", output("readelf", "--dynamic", program))


def platform_tag(programs: list[Path]) -> str:
    """Return the tag of the oldest glibc that runs these. They may need only it and each other."""
    carried = {program.name for program in programs}
    minors = []
    for program in programs:
        for library in dynamic_entries(program, "NEEDED"):
            if library not in carried and not GLIBC.fullmatch(library):
                sys.exit(f"{program.name} needs {library}: add it to WHEEL_SHARED in rules.mk")
        versions = output("readelf", "--version-info", program)
        # Packed relocations came with 2.36, and their version has no number.
        minors += re.findall(r"GLIBC_2\.(\d+)", versions.replace("_ABI_DT_RELR", "_2.36"))
    return f"manylinux_2_{max(map(int, minors))}_{platform.machine()}"


def python_tag() -> str:
    if build_backend.STABLE_ABI:
        return f"{build_backend.OLDEST_PYTHON}-abi3"
    version = f"cp{sys.version_info.major}{sys.version_info.minor}"
    return f"{version}-{version}{sys.abiflags}"


def copy(source: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    return target


def write_notices(folder: Path, linked: list[Path], libdir: str) -> None:
    """Copy the copyright file of each package that a linked file comes from."""
    sources = set()
    for file in linked:
        package = output("dpkg-query", "--search", file.resolve()).partition(": ")[0]
        source = output("dpkg-query", "-Wf", "${source:Package}=${source:Version}", package)
        sources.add(source)
        notice = copy(
            Path("/usr/share/doc", package.partition(":")[0], "copyright"),
            folder / source.partition("=")[0],
        )
        for text in re.findall(r"common-licenses/[\w.-]*\w", notice.read_text(encoding="utf-8")):
            copy(Path("/usr/share", text), folder / text)
    (folder / "NOTICE").write_text(NOTICE.format(libdir=libdir) + "\n".join(sorted(sources)) + "\n")


def lay_out(root: Path, arguments: argparse.Namespace) -> None:
    info = root / prepare_metadata_for_build_wheel(str(root))
    for leftover in root.glob("*.egg-info"):
        shutil.rmtree(leftover)
    # The command is data, not a script, so that its libraries are always at the same path from it.
    data = info.with_suffix(".data") / "data"

    package = [copy(file, root / "larder" / file.name) for file in arguments.package]
    programs = [file for file in package if file.suffix == ".so"]
    programs.append(copy(arguments.command, data / "bin/larder"))
    programs += [
        copy(file, data / arguments.libdir / dynamic_entries(file, "SONAME")[0])
        for file in arguments.linked
        if file.suffix == ".so"
    ]
    write_notices(info / "licenses/bundled", arguments.linked, arguments.libdir)
    (info / "WHEEL").write_text(
        "Wheel-Version: 1.0\nGenerator: larder\nRoot-Is-Purelib: false\n"
        f"Tag: {python_tag()}-{platform_tag(programs)}\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", required=True, type=Path, help="a new folder for the wheel")
    parser.add_argument("--package", required=True, type=Path, nargs="+", help="its files")
    parser.add_argument("--command", required=True, type=Path)
    parser.add_argument("--libdir", required=True, help="where the command seeks its libraries")
    parser.add_argument("--linked", required=True, type=Path, nargs="+", help="others' files")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as root:
        lay_out(Path(root), arguments)
        arguments.output.mkdir(parents=True)
        output(sys.executable, "-m", "wheel", "pack", "--dest-dir", arguments.output, root)


if __name__ == "__main__":
    main()
