"""The memoizing decorator. Each function here returns how often it has been computed."""

import asyncio
import functools
import inspect
import os
from dataclasses import dataclass

import pytest
from support import run_python


@pytest.fixture
def counted(cache):
    @cache.memoize(ttl=600, name="counted")
    def function(a=None, b=2, **more):
        """Its docstring."""
        return cache.incr("calls")

    return function


def test_one_call_however_its_arguments_are_passed(counted):
    assert {counted(1), counted(1, 2), counted(b=2, a=1)} == {1}
    assert {counted(x=1, y=2), counted(y=2, x=1)} == {2}


class Opaque:
    def __init__(self, secret):
        self.secret = secret

    def __repr__(self):
        return "Opaque"


def test_different_arguments_never_share_a_result(counted):
    arguments = [1, 1.0, True, "1", b"1", (1,), [1], {1}, frozenset({1}), Opaque(1), Opaque(2)]
    arguments += ["x" * 10_000, "x" * 10_001]
    for _ in range(2):
        assert list(map(counted, arguments)) == list(range(1, len(arguments) + 1))


def test_forgetting(cache, counted):
    assert (counted("a"), counted("b")) == (1, 2)
    assert counted.forget(a="a")
    assert (counted("a"), counted("b")) == (3, 2)
    assert counted.forget_all() == 2
    assert list(cache) == ["calls"]


def test_the_wrapper_keeps_the_docstring_and_applies_the_ttl(cache, counted):
    counted()
    (key,) = cache.keys("counted")
    assert 500 < cache.ttl(key) <= 600
    assert counted.__doc__ == "Its docstring."


def test_processes_with_other_hash_seeds_share_results(cache):
    program = """if True:
        import larder
        cache = larder.Cache("test")
        @cache.memoize()
        def function(words):
            return cache.incr("calls")
        print(function([{"a", "b", "c", "d"}]))
    """
    for seed in "123":
        assert run_python(program, env=os.environ | {"PYTHONHASHSEED": seed}) == "1"


def test_functions_are_told_apart_by_name(cache):
    @cache.memoize()
    def double(number):
        return 2 * number

    @cache.memoize()
    def triple(number):
        return 3 * number

    assert (double(5), triple(5)) == (10, 15)


@dataclass
class Square:
    side: int

    def area(self):
        return self.side**2


def test_a_method_is_keyed_by_its_object(cache, monkeypatch):
    monkeypatch.setattr(Square, "area", cache.memoize()(Square.area))
    assert [Square(side).area() for side in (2, 3, 2)] == [4, 9, 4]
    assert cache.stats()["hits"] == 1


def test_a_decorator_beneath_may_change_the_arguments(cache):
    def multiply(a, b):
        return a * b

    double = functools.wraps(multiply)(lambda number: multiply(number, 2))
    assert cache.memoize()(double)(4) == 8


def test_functions_whose_name_is_not_their_own_are_refused(cache):
    def closure():
        return cache

    for function in lambda: 1, closure, Square(2).area, functools.partial(max, 1):
        with pytest.raises(TypeError, match="name="):
            cache.memoize()(function)


def test_missing_parentheses_are_explained(cache):
    with pytest.raises(TypeError, match="parentheses"):
        cache.memoize(Square.area)


def test_an_async_function_stays_async(cache):
    @cache.memoize(name="async")
    async def function():
        return cache.incr("calls")

    assert inspect.iscoroutinefunction(function)
    assert [asyncio.run(function()) for _ in range(2)] == [1, 1]
