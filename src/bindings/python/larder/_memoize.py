"""Caching a function's results by its arguments."""

import functools
import inspect
import os
import pickle
import sys
from collections.abc import Callable
from types import MethodType
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from . import _fingerprint, _native
from ._fetch import Fetching
from ._result_keys import Digests, ResultKeys
from ._threads import without_hop
from ._types import Duration

P = ParamSpec("P")
R = TypeVar("R", covariant=True)
T = TypeVar("T")

# What pickle's protocol raises for an object that it cannot take apart.
_UNPICKLABLE = pickle.PicklingError, AttributeError, TypeError, ValueError, RuntimeError


class Memoized(Protocol[P, R]):
    """A function that Cache.memoize() has wrapped."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Return the stored result for these arguments, or compute it."""

    def __get__(self, instance: object, owner: type | None = None) -> "Memoized[..., R]":
        """Bind it, and forget() too, as any function in a class is bound."""

    def forget(self, *args: P.args, **kwargs: P.kwargs) -> bool:
        """Forget the results for these arguments, with any extras. Tell whether there were any."""

    def forget_all(self) -> int:
        """Remove all the function's results, and return how many. Scans the cache."""


class _Wrapper(functools.partial[Any]):
    """A callable wrapper. A plain function could not bind its forget() to a method's instance.

    It is a partial because inspect.iscoroutinefunction() looks through those.
    """

    forget: Callable[..., bool]
    __qualname__: str

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        bound = _Wrapper(self.func)
        vars(bound).update(vars(self), forget=functools.partial(self.forget, instance))
        return MethodType(bound, instance)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Wrapper) and self.func is other.func

    def __hash__(self) -> int:
        return hash(self.func)

    def __reduce__(self) -> str:
        return self.__qualname__


class _ClassMethod:
    """Binds a wrapper to its class. From Python 3.13 on, classmethod would not bind forget()."""

    def __init__(self, wrapper: Any) -> None:
        self._wrapper = wrapper

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self._wrapper.__get__(owner or type(instance))


def _needs_name(function: object) -> TypeError:
    return TypeError(
        f"{function!r} cannot be told from other functions, whose results it would then share: "
        'give it a name of its own with memoize(name="...")'
    )


def _identify(function: Callable[..., object], key: object) -> tuple[str, str]:
    """Return a name and a digest that mean this function, and no other, in every process."""
    inner = inspect.unwrap(function)
    # A closure's variables, and a bound method's object, may change after this.
    if (
        inspect.ismethod(function)
        or not inspect.isfunction(inner)
        or inner.__name__ == "<lambda>"
        or ("<locals>" in inner.__qualname__ and inner.__closure__)
    ):
        raise _needs_name(function)
    try:
        digest = _fingerprint.of_functions(function, key)
    except _UNPICKLABLE as error:
        raise _needs_name(function) from error

    module = inner.__module__
    if module in ("__main__", "__mp_main__"):
        module = os.path.realpath(inner.__code__.co_filename)
    return f"{module}.{inner.__qualname__}", digest


def _all_arguments(function: Callable[..., object]) -> Callable[..., tuple[object, ...]]:
    """Return a function that gives a call's arguments in one form, however they are passed."""
    # A decorator may take other arguments than the function that it wraps.
    options: dict[str, Any] = {"follow_wrapped": False}
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        options["annotation_format"] = Format.FORWARDREF  # They may name what is not defined yet.
    try:
        signature = inspect.signature(function, **options)
    except ValueError:  # It is written in C, as an lru_cache is.
        return lambda *args, **kwargs: (kwargs or None, *args)

    def arguments(*args: object, **kwargs: object) -> tuple[object, ...]:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        return call.kwargs or None, *call.args

    return arguments


def _chosen_by(key: Callable[..., object]) -> Callable[..., tuple[object, ...]]:
    return lambda *args, **kwargs: ("key", key(*args, **kwargs))


def _digest_arguments(version: str, arguments: tuple[object, ...]) -> Digests:
    try:
        return _fingerprint.of_values(version, *arguments)
    except _UNPICKLABLE as error:
        raise TypeError(
            f"memoize cannot make a key of these arguments ({error}): choose what identifies a "
            "call with memoize(key=lambda ...: ...)"
        ) from error


class Memoizing(Fetching):
    """The part of Cache that wraps functions."""

    def memoize(
        self,
        ttl: Duration = None,
        *,
        name: str | None = None,
        key: Callable[..., object] | None = None,
        stale: Duration = None,
        lease: Duration = None,
        timeout: Duration = None,
    ) -> Callable[[Callable[P, T]], Memoized[P, T]]:
        """Return a decorator that passes each call of a function, plain or async, to fetch().

        A result's key covers the function's name, its code, its decorators and its arguments.

        Args:
            name: Identifies the function, in place of its own name, code and decorators. A
                lambda, a closure or a bound method needs one.
            key: Takes a call's arguments, and returns what identifies the call in their place.
        """
        if callable(ttl):
            raise TypeError("memoize needs its parentheses: write @cache.memoize()")
        if key is not None and not callable(key):
            raise TypeError("key must be a function of the call's arguments: did you mean name=?")
        _native.check_ttl(ttl)

        def decorate(function: Callable[P, T]) -> Memoized[P, T]:
            if isinstance(function, (classmethod, staticmethod)):
                binder: Any = _ClassMethod if isinstance(function, classmethod) else staticmethod
                return cast(Memoized[P, T], binder(decorate(function.__func__)))

            label, version = (name, "") if name else _identify(function, key)
            identify_call = _chosen_by(key) if key else _all_arguments(function)
            is_async = inspect.iscoroutinefunction(function)
            keys = ResultKeys(self, label, ttl, stale)

            def digest(args: Any, kwargs: Any) -> Digests:
                return _digest_arguments(version, identify_call(*args, **kwargs))

            def fetch_with(fetch: Any, digests: Digests, args: Any, kwargs: Any) -> Any:
                def compute() -> Any:
                    keys.renew(digests)
                    return function(*args, **kwargs)

                result_key = keys.key(digests)
                return fetch(result_key, compute, ttl, stale=stale, lease=lease, timeout=timeout)

            def call(*args: Any, **kwargs: Any) -> Any:
                return fetch_with(self.fetch, digest(args, kwargs), args, kwargs)

            async def await_call(*args: Any, **kwargs: Any) -> Any:
                digests = await without_hop(digest, args, kwargs)
                return await fetch_with(self.afetch, digests, args, kwargs)

            wrapper: Any = _Wrapper(await_call if is_async else call)
            wrapper.__name__ = wrapper.__qualname__ = label  # Unless the function has its own.
            functools.update_wrapper(wrapper, function)
            wrapper.forget = lambda *args, **kwargs: keys.forget(digest(args, kwargs))
            wrapper.forget_all = keys.forget_all
            return cast(Memoized[P, T], wrapper)

        return decorate
