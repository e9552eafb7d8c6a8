"""setuptools' build backend, told about the extension and the `larder` command.

pyproject.toml cannot find sources by pattern, nor, in Debian 12's setuptools, name an extension.
The library is compiled into the extension, so that nothing needs installing first.
"""

import functools
import sys
import sysconfig
from glob import glob
from pathlib import Path

import build_tool
import setuptools
from build_tool import setting
from setuptools.build_meta import *  # noqa: F401, F403
from setuptools.command.build_ext import build_ext
from setuptools.command.egg_info import egg_info

NATIVE = "src/bindings/python/native"
RULES = "src/bindings/python/rules.mk"
LIBRARY = sorted(glob("src/*/*.c") + glob("src/admin/*/*.c"))
OLDEST_PYTHON = "cp310"
# A free-threaded Python has no stable ABI, so its wheel serves that version alone.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")

extension = setuptools.Extension(
    "larder._native",
    sources=LIBRARY + sorted(glob(f"{NATIVE}/*.c")),
    depends=[
        *glob("include/**/*.h", recursive=True),
        *glob("src/*/*.h"),
        *glob("src/admin/*/*.h"),
        *glob(f"{NATIVE}/*.h"),
        f"{NATIVE}/exports.map",
        *glob("src/bindings/python/build_*.py"),
        "src/rules.mk",
        RULES,
    ],
    include_dirs=["include", "src"],
    define_macros=[("_GNU_SOURCE", None)],
    extra_compile_args=[
        "-std=gnu11",
        "-fvisibility=hidden",
        "-fno-plt",
        "-fno-semantic-interposition",
    ],
    extra_link_args=[
        *setting("src/rules.mk", r"^LIB_LIBS := (.*)").split(),
        f"-Wl,--version-script={NATIVE}/exports.map",
    ],
    py_limited_api=STABLE_ABI,
)


class BuildExtension(build_ext):  # type: ignore[misc]
    def run(self) -> None:
        if sys.platform != "linux":
            sys.exit('larder runs on Linux only: require larder-cache; sys_platform == "linux"')
        super().run()

    def get_source_files(self) -> list[str]:
        """Return what an sdist needs. setuptools would leave the headers out."""
        return [*extension.sources, *extension.depends]


class BuildCommand(setuptools.Command):  # type: ignore[misc]
    """Takes the place of build_scripts, which handles only text. It runs after build_ext."""

    def initialize_options(self) -> None:
        # Other commands read or set these.
        self.build_dir = self.executable = self.force = None

    def finalize_options(self) -> None:
        self.set_undefined_options("build", ("build_scripts", "build_dir"))

    def get_source_files(self) -> list[str]:
        return build_tool.sources()

    def run(self) -> None:
        objects = Path(self.get_finalized_command("build_ext").build_temp)
        library = [str(objects / Path(source).with_suffix(".o")) for source in LIBRARY]
        command = Path(str(self.build_dir), "larder")
        if reason := build_tool.build(command, objects / "tool", library):
            self.warn(f"the larder command was not built. {reason}")


class WriteMetadata(egg_info):  # type: ignore[misc]
    def run(self) -> None:
        """Declare the entry point that `make python` does."""
        backend = setting(RULES, r"^DOGPILE_ENTRY_POINT := (.*)")
        self.distribution.entry_points = {"dogpile.cache": [backend]}
        super().run()


# With no setup.py, the backend calls setuptools.setup() with no arguments.
setuptools.setup = functools.partial(
    setuptools.setup,
    version=setting("include/larder.h", r'^#define LARDER_VERSION "(.*)"'),
    ext_modules=[extension],
    scripts=[build_tool.STAND_IN],
    cmdclass={
        "build_ext": BuildExtension,
        "build_scripts": BuildCommand,
        "egg_info": WriteMetadata,
    },
    options={
        "build": {"build_base": "build/pip"},
        "bdist_wheel": {"py_limited_api": OLDEST_PYTHON} if STABLE_ABI else {},
    },
)
