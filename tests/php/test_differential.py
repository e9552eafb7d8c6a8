"""Each script prints the same under Debian's APCu and under larder."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from interpreter import APCU, HERE, LARDER, command, output

NAMED = ["larder.name=pages"]
IGBINARY = ["extension=igbinary", "apc.serializer=igbinary"]


def compare(script, settings=(), arguments=(), under=()):
    def lines(extension, wrapper):
        php = command(f"auto_prepend_file={HERE}/helpers.php", *settings, extension=extension)
        return output(*wrapper, *php, HERE / f"scripts/{script}.php", *arguments).splitlines()

    with ThreadPoolExecutor() as pool:
        theirs, ours = pool.map(lines, [APCU, LARDER], [(), under])
    assert len(theirs) > 10
    for number, (expected, found) in enumerate(zip(theirs, ours)):
        assert found == expected, "\n".join(["after:", *ours[max(number - 15, 0):number]])
    assert len(ours) == len(theirs)


def test_the_two_sides_are_two_extensions():
    """php-larder's apcu.so, if it were installed, would agree with everything."""
    assert "larder" not in output(*command(extension=APCU), "--ri", "apcu")
    assert "larder Version" in output(*command(), "--ri", "apcu")


@pytest.mark.parametrize("settings", [[], NAMED], ids=["anonymous", "named"])
@pytest.mark.parametrize("script", ["values", "arguments", "counters", "entry", "iterator", "info"])
def test_script(script, settings):
    compare(script, settings)


def test_signatures():
    compare("signatures")


def test_lifetimes():
    compare("lifetimes")


def test_values_through_igbinary():
    compare("values", IGBINARY)


@pytest.mark.parametrize("setting", ["apc.enabled=0", "apc.enable_cli=0"])
def test_disabled(setting, folder):
    compare("disabled", [setting, *NAMED])
    assert not list(folder.iterdir())


@pytest.mark.parametrize("seed", range(6))
def test_random_calls(seed):
    compare("random", [[], NAMED, IGBINARY][seed % 3], [str(seed), "5000"])


def test_random_calls_misuse_no_memory():
    """PHP loads an extension in a way that AddressSanitizer refuses, so Valgrind checks it."""
    valgrind = ["env", "USE_ZEND_ALLOC=0", "valgrind", "-q", "--error-exitcode=1"]
    leaks = ["--leak-check=full", "--show-leak-kinds=definite", "--errors-for-leak-kinds=definite"]
    compare("random", ["pcre.jit=0"], ["6", "500"], under=valgrind + leaks)
