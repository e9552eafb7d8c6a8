"""Several interpreters in one process, as under mod_wsgi, and threads with no GIL."""

import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import run_python

import larder

# Each interpreter has a class of its own by this name, which only its own pickle finds.
APPLICATION = """if True:
    import copyreg, larder

    class Basket:
        pass

    copyreg.pickle(Basket, lambda basket: (Basket, (), {"packed_by": NAME}))
    cache = larder.Cache("shared", size="1M")

    def use():
        cache.set(NAME, Basket())
        basket = cache.fetch(NAME, list)
        assert type(basket) is Basket and basket.packed_by == NAME
        try:
            cache.incr(NAME)
        except larder.NotIntegerError:
            cache.incr("uses")

    use()
"""


def test_each_interpreter_has_its_own_pickle_and_exceptions():
    pytest.importorskip("_testcapi")
    program = f"""if True:
        import _testcapi
        NAME = "main"
        exec({APPLICATION!r})
        for name in "first", "second":
            _testcapi.run_in_subinterp(f"NAME = {{name!r}}\\n" + {APPLICATION!r})
        use()
        print(cache.get("uses"))
    """
    assert run_python(program) == "4"


# These two have no meaning on other versions of Python, so they are no skips there.
if sys.version_info >= (3, 14):

    def test_an_interpreter_may_have_its_own_gil():
        from concurrent import interpreters

        interpreter = interpreters.create()
        interpreter.exec(f"NAME = 'isolated'\n{APPLICATION}")
        interpreter.close()
        assert larder.Cache("shared").get("uses") == 1


if sysconfig.get_config_var("Py_GIL_DISABLED"):

    def test_importing_leaves_the_gil_off():
        assert run_python("import larder, sys; print(sys._is_gil_enabled())") == "False"


def test_threads_go_on_while_their_handle_is_replaced():
    def count(_):
        for _ in range(5000):
            cache.incr("n")

    with larder.Cache("moving", size="1M") as cache, ThreadPoolExecutor(4) as pool:
        counting = pool.map(count, range(4))
        for option in {"policy": "allkeys-lru"}, {"mode": 0o600}, {"compress_above": "1K"}:
            larder.Cache("moving", **option)
        list(counting)
        assert cache.get("n") == 20_000
