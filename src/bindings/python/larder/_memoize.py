"""Caching a function's results by its arguments."""

import functools
import hashlib
import inspect
import io
import os
import pickle
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from . import _native
from ._fetch import Fetching
from ._types import Duration

P = ParamSpec("P")
R = TypeVar("R", covariant=True)
T = TypeVar("T")


class Memoized(Protocol[P, R]):
    """A function that Cache.memoize() has wrapped."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Return the stored result for these arguments, or compute it."""

    def __get__(self, instance: object, owner: type | None = None) -> "Memoized[..., R]":
        """Bind it, as any function in a class is bound."""

    def forget(self, *args: P.args, **kwargs: P.kwargs) -> bool:
        """Remove the result for these arguments, and tell whether there was one."""

    def forget_all(self) -> int:
        """Remove all the function's results, and return how many. Scans the cache."""


class _Fingerprinter(pickle.Pickler):
    """Pickles equal arguments alike in every process. repr() would confuse unequal ones."""

    def persistent_id(self, value: object) -> object:
        # A set's order follows the process's hash seed.
        if isinstance(value, (set, frozenset)) and type(value) in (set, frozenset):
            return type(value).__name__ + "".join(sorted(map(_fingerprint, value)))
        return None


def _fingerprint(value: object) -> str:
    file = io.BytesIO()
    pickler = _Fingerprinter(file, protocol=5)
    pickler.fast = True  # Or it would matter which equal strings are one object.
    pickler.dump(value)
    return hashlib.blake2b(file.getvalue(), digest_size=20).hexdigest()


def _name_of(function: Callable[..., object]) -> str:
    """Return a name that means this function, and no other, in every process."""
    inner = inspect.unwrap(function)
    if (
        inspect.ismethod(function)
        or not inspect.isfunction(inner)
        or inner.__name__ == "<lambda>"
        or ("<locals>" in inner.__qualname__ and inner.__closure__)
    ):
        raise TypeError(
            f"{function!r} could share its name, and so its results, with another function: "
            'give it its own with memoize(name="...")'
        )
    module = inner.__module__
    if module == "__main__":
        module = os.path.abspath(inner.__code__.co_filename)
    return f"{module}.{inner.__qualname__}"


def _key_maker(function: Callable[..., object], prefix: str) -> Callable[..., str]:
    """Return a function from a call's arguments to its key, however they are passed."""
    # A decorator may take other arguments than the function that it wraps.
    signature = inspect.signature(function, follow_wrapped=False)

    def key_of(*args: object, **kwargs: object) -> str:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        return prefix + _fingerprint((call.args, sorted(call.kwargs.items())))

    return key_of


class Memoizing(Fetching):
    """The part of Cache that wraps functions."""

    def memoize(
        self,
        ttl: Duration = None,
        *,
        name: str | None = None,
        stale: Duration = None,
        lease: Duration = None,
    ) -> Callable[[Callable[P, T]], Memoized[P, T]]:
        """Return a decorator that passes each call of a function, plain or async, to fetch().

        The key is made of the function's name and its arguments, which must be picklable. A
        lambda, a closure or a bound method has no name of its own, and needs `name`.
        """
        if callable(ttl):
            raise TypeError("memoize needs its parentheses: write @cache.memoize()")
        _native.check_ttl(ttl)

        def decorate(function: Callable[P, T]) -> Memoized[P, T]:
            prefix = f"{name or _name_of(function)}()"
            key_of = _key_maker(function, prefix)
            is_async = inspect.iscoroutinefunction(function)
            fetch: Any = self.afetch if is_async else self.fetch

            def call(*args: Any, **kwargs: Any) -> Any:
                compute = functools.partial(function, *args, **kwargs)
                return fetch(key_of(*args, **kwargs), compute, ttl, stale=stale, lease=lease)

            async def await_call(*args: Any, **kwargs: Any) -> Any:
                return await call(*args, **kwargs)

            wrapper: Any = functools.update_wrapper(await_call if is_async else call, function)
            wrapper.forget = lambda *args, **kwargs: self.delete(key_of(*args, **kwargs))
            wrapper.forget_all = lambda: self.delete_prefix(prefix)
            return cast(Memoized[P, T], wrapper)

        return decorate
