"""The library, the tool and the bindings need nothing newer than RHEL 8 has."""

import re
from pathlib import Path

import pytest
from programs import BUILD, ROOT, run

HEADERS = ("fcntl.h", "sched.h", "unistd.h", "sys/mman.h", "sys/prctl.h", "sys/stat.h",
           "sys/syscall.h", "sys/uio.h", "linux/futex.h", "linux/mman.h")
# Constants that came after Linux 4.18. Code that uses one must define it where it is missing.
NEW_CONSTANT = re.compile(
    r"\b(?:MADV_(?:COLD|PAGEOUT|POPULATE_\w+|DONTNEED_LOCKED|COLLAPSE)|MREMAP_DONTUNMAP"
    r"|F_SEAL_FUTURE_WRITE|MFD_(?:NOEXEC_SEAL|EXEC)|CLONE_(?:NEWTIME|PIDFD)|CLOSE_RANGE_\w+"
    r"|FUTEX_(?:32|LOCK_PI2|WAITV_MAX)|PR_SET_VMA\w*|STATX_(?:DIOALIGN|MNT_ID)|RWF_NOAPPEND"
    r"|(?:SYS|__NR)_(?:clone3|close_range|futex_waitv|openat2|io_uring_\w+|pidfd_\w+))\b")
# What GCC 8 lacks on x86-64, and liburcu 0.10. base/shared.h supplies uatomic_load and _store.
NEW_FEATURE = re.compile(
    r"__has_builtin|__builtin_(?:thread_pointer|has_attribute|convertvector|shufflevector"
    r"|dynamic_object_size|clear_padding)|<urcu/urcu-\w+\.h>|\buatomic_\w+_mo\b")
# glibc 2.28 has these too. Later releases moved or rewrote them, which gave them a new version.
RENUMBERED = re.compile(
    r"_*pthread_(?!\w+_clock)\w+|__libc_start_main|__isoc23_\w+|[fl]?stat(at)?(64)?|dl\w+|shm_\w+"
    r"|sem_(?!clock)\w+|timer_\w+|(exp2?|log2?|pow|hypot|fmod)f?")


def constants_missed(source):
    """Return the new constants that stay undefined in a source when the headers lack them."""
    names = set(NEW_CONSTANT.findall(source))
    lines = [*(f"#include <{header}>" for header in HEADERS), *(f"#undef {name}" for name in names),
             *(line for line in source.splitlines() if not line.startswith("#include"))]
    expanded = run("cc", "-D_GNU_SOURCE", "-E", "-P", "-", stdin="\n".join(lines))
    return names & set(NEW_CONSTANT.findall(expanded))


def new_imports(program):
    imports = re.findall(r"(\w+)@GLIBC_2\.(\d+)", run("nm", "--dynamic", program))
    assert imports
    return [name for name, minor in imports if int(minor) > 28 and not RENUMBERED.fullmatch(name)]


def sources_with(pattern):
    return [path for folder in ("src", "tools/larder") for path in (ROOT / folder).rglob("*.[ch]")
            if pattern.search(path.read_text())]


def test_no_source_needs_newer_kernel_headers():
    for path in sources_with(NEW_CONSTANT):
        assert not constants_missed(path.read_text()), path


def test_only_the_header_that_has_a_fallback_uses_a_newer_compiler_or_liburcu():
    assert [path.name for path in sources_with(NEW_FEATURE)] == ["thread.h"]


@pytest.mark.parametrize("program", [
    "lib/liblarder.so", "bin/larder", "python/larder/_native.abi3.so", "php/apcu.so"])
def test_no_program_needs_a_newer_glibc(program):
    assert new_imports(BUILD / program) == []


def test_a_new_constant_and_a_new_call_are_caught(scratch):
    source = "#include <unistd.h>\nint main(void) { close_range(3, 9, CLOSE_RANGE_CLOEXEC); }"
    assert constants_missed(source) == {"CLOSE_RANGE_CLOEXEC"}
    Path("new.c").write_text(source)
    run("cc", "-D_GNU_SOURCE", "new.c")
    assert new_imports("a.out") == ["close_range"]
