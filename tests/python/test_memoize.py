"""The memoizing decorator. Each function here returns how often it has been computed."""

import asyncio
import functools
import inspect
import os
import pickle
import threading
from collections import Counter, OrderedDict
from dataclasses import dataclass

import pytest
from support import fill_up, run_python

import larder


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


class Tags(set):
    pass


def ring(*secrets):
    """Return the first of some objects that each refer to all the others."""
    objects = [Opaque(secret) for secret in secrets]
    for each in objects:
        each.others = objects
    return objects[0]


def test_arguments_of_the_same_type_and_content_share_a_result(counted):
    shared = [1]
    pairs = [
        ({"a": 1, 2: {"b": 2, "c": 3}}, {2: {"c": 3, "b": 2}, "a": 1}),
        (Counter("ab"), Counter("ba")),
        (Tags([0, 8]), Tags([8, 0])),
        ([shared, shared], [[1], [1]]),
        (Opaque({"a": 1, "b": 2}), Opaque({"b": 2, "a": 1})),
        (ring(*range(30)), ring(*range(30))),
    ]
    for number, pair in enumerate(pairs, 1):
        assert list(map(counted, pair)) == [number, number]


def test_order_and_cycles_count_where_they_are_content(counted):
    to_outer, to_inner = [[]], [[]]
    to_outer[0].append(to_outer)
    to_inner[0].append(to_inner[0])
    arguments = [OrderedDict(a=1, b=2), OrderedDict(b=2, a=1), {"a": 1, "b": 2}, {"a": 2, "b": 1}]
    arguments += [to_outer, to_inner, ring(1, 2), ring(1, 3), [[1], 2], [[1, 2]], 0.0, -0.0]
    assert list(map(counted, arguments)) == list(range(1, len(arguments) + 1))


def test_key_chooses_what_identifies_a_call(cache):
    def look_up(connection, number):
        return number, id(connection)

    with pytest.raises(TypeError, match="key="):
        cache.memoize()(look_up)(threading.Lock(), 1)
    memoized = cache.memoize(key=lambda connection, number: number)(look_up)
    first, second = threading.Lock(), threading.Lock()
    assert memoized(first, 1) == memoized(second, 1) != memoized(first, 2)
    assert memoized.forget(None, 1)
    assert memoized(second, 1) == (1, id(second))
    # Another key function gives its results another meaning.
    assert cache.memoize(key=lambda connection, number: number - 1)(look_up)(first, 3)[0] == 3


def test_forgetting(cache, counted):
    assert (counted("a"), counted("b")) == (1, 2)
    assert counted.forget(a="a")
    assert (counted("a"), counted("b")) == (3, 2)
    assert counted.forget_all() == 2
    assert list(cache) == ["calls"]


class Shop:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    @functools.cached_property
    def tax(self):
        return 2


@pytest.mark.parametrize("attributes", [{}, {"id": 1}])
@pytest.mark.parametrize("extras", [{}, {"tax": 2}, {"tax": 9}])
def test_a_cached_property_counts_for_a_call_and_not_for_forget(counted, attributes, extras):
    shops = [Shop(**attributes, **more) for more in ({}, {"tax": 2}, {"tax": 3})]
    shops.append(Shop(id=2, tax=2))
    assert list(map(counted, shops * 2)) == [1, 2, 3, 4] * 2
    assert [counted.forget(Shop(**attributes, **extras)) for _ in range(2)] == [True, False]
    assert list(map(counted, shops)) == [5, 6, 7, 4]


def test_forget_during_a_computation_wins_whatever_the_extras(cache):
    @cache.memoize(name="price")
    def price(shop):
        price.forget(Shop())
        return cache.incr("calls")

    assert [price(Shop(tax=2)) for _ in range(2)] == [1, 2]


def test_a_generation_outlasts_its_results_and_its_loss_is_a_miss(cache, counted):
    counted(Shop(tax=2))
    (generation,) = cache.keys("counted(generation)")
    cache.touch(generation, 60)
    counted(Shop(tax=3))
    assert 600 < cache.ttl(generation) < 3600
    cache.delete(generation)
    assert counted(Shop(tax=2)) == 3
    assert counted.forget_all() == 3


def test_a_call_with_extras_works_in_a_cache_that_refuses_writes():
    with larder.Cache("full", size="1M", policy="noeviction") as cache:
        fill_up(cache)
        assert cache.memoize(name="tax")(lambda shop: shop.tax)(Shop(tax=3)) == 3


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


def times(factor):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(number):
            return factor * function(number)

        return wrapper

    return decorate


class Times:
    def __init__(self, factor, function):
        functools.update_wrapper(self, function)
        self.factor = factor

    def __call__(self, number):
        return self.factor * self.__wrapped__(number)


def same(number):
    return number


def test_functions_are_told_apart_by_what_wraps_them(cache):
    wrapped = [same, times(2)(same), times(3)(same), times(2)(times(2)(same))]
    wrapped += [Times(5, same), Times(6, same), functools.cache(times(7)(same))]
    wrapped += [functools.cache(times(8)(same))]
    assert [cache.memoize()(function)(1) for function in wrapped] == list(range(1, 9))
    with pytest.raises(TypeError, match="name="):
        cache.memoize()(times(threading.Lock())(same))


def test_an_edit_of_the_code_starts_afresh_and_moving_it_does_not(cache):
    def release(source):
        names = {"__name__": "shop", "cache": cache}
        exec(source, names)
        return cache.memoize()(names["price"])()

    source = "def price(): return [cache.incr('calls') * 10 for _ in 'x'][0]"
    assert release(source) == release(f"\n\n{source}  # A comment.") == 10
    assert release(source.replace("10", "100")) == 200


@dataclass
class Square:
    side: int

    def area(self):
        return self.side**2


def test_a_method_is_keyed_by_its_object(cache, monkeypatch):
    monkeypatch.setattr(Square, "area", cache.memoize()(Square.area))
    assert [Square(side).area() for side in (2, 3, 2)] == [4, 9, 4]
    assert cache.stats()["hits"] == 1


def test_a_method_forgets_for_its_own_object(cache, monkeypatch):
    monkeypatch.setattr(Square, "area", cache.memoize()(Square.area))
    small, large = Square(2), Square(3)
    small.area(), large.area()
    assert [small.area.forget(), small.area.forget(), Square.area.forget(large)] == [1, 0, 1]
    assert small.area == small.area != large.area
    assert not inspect.signature(small.area).parameters


@pytest.mark.parametrize("kind", [classmethod, staticmethod])
def test_class_and_static_methods_forget(cache, monkeypatch, kind):
    def last(*arguments):
        return len(arguments), arguments[-1]

    monkeypatch.setattr(Square, "last", cache.memoize()(kind(last)), raising=False)
    assert Square.last(3) == Square(1).last(3) == (1 + (kind is classmethod), 3)
    assert [Square.last.forget(3), Square(1).last.forget(3)] == [True, False]


def test_a_memoized_function_is_pickled_by_name(cache, monkeypatch):
    monkeypatch.setitem(globals(), "same", cache.memoize()(same))
    assert pickle.loads(pickle.dumps(same)) is same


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
