"""setuptools' build backend, told about the extension.

pyproject.toml cannot find sources by pattern, nor, in Debian 12's setuptools, name an extension.
The library is compiled into the extension, so that nothing needs installing first.
"""

import functools
import re
import sysconfig
from glob import glob
from pathlib import Path

import setuptools
from setuptools.build_meta import *  # noqa: F401, F403
from setuptools.command.build_ext import build_ext
from setuptools.command.egg_info import egg_info

NATIVE = "src/bindings/python/native"
RULES = "src/bindings/python/rules.mk"
# A free-threaded Python has no stable ABI, so its wheel serves that version alone.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")


def setting(path: str, pattern: str) -> str:
    """Return what the pattern's group matches in a file of the C build."""
    value: str = re.findall(pattern, Path(path).read_text(encoding="utf-8"), re.MULTILINE)[0]
    return value


extension = setuptools.Extension(
    "larder._native",
    sources=sorted(glob("src/*/*.c") + glob("src/admin/*/*.c") + glob(f"{NATIVE}/*.c")),
    depends=[
        *glob("include/**/*.h", recursive=True),
        *glob("src/*/*.h"),
        *glob("src/admin/*/*.h"),
        *glob(f"{NATIVE}/*.h"),
        f"{NATIVE}/exports.map",
        "src/bindings/python/build_backend.py",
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
    def get_source_files(self) -> list[str]:
        """Return what an sdist needs. setuptools would leave the headers out."""
        return [*extension.sources, *extension.depends]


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
    cmdclass={"build_ext": BuildExtension, "egg_info": WriteMetadata},
    options={
        "build": {"build_base": "build/wheel"},
        "bdist_wheel": {"py_limited_api": "cp310"} if STABLE_ABI else {},
    },
)
