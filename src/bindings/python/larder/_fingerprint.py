"""Digests of values and of functions, which are the same in every process.

A pickle will not do: it depends on the order of dicts and sets, and on which equal parts are one
object. So objects are taken apart as pickle takes them, and the parts are digested here.
"""

import copyreg
import functools
import hashlib
import marshal
import pickle
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, cast

from . import _models

_PROTOCOL = 4  # The last in which every object reduces to plain bytes, not to buffers.
_MARSHAL = 2  # The last version whose output does not depend on which objects are shared.
_SCALARS = frozenset({type(None), bool, int, float, str, bytes})

# What decides how code behaves. Its file and its line numbers do not.
_CODE_FIELDS = (
    "co_code",
    "co_consts",
    "co_names",
    "co_varnames",
    "co_freevars",
    "co_cellvars",
    "co_argcount",
    "co_posonlyargcount",
    "co_kwonlyargcount",
    "co_flags",
    "co_exceptiontable",
)


class _Values:
    """Digests one value. Each object is visited once, however many others refer to it."""

    def __init__(self) -> None:
        # By id(): the object, kept alive so that its id is not reused, and its digest when done.
        self._seen: dict[int, tuple[object, bytes | None]] = {}
        # By id(): a label for each object that is part of a reference cycle.
        self._labels: dict[int, int] = {}

    def digest(self, value: Any) -> bytes:
        """Return bytes that identify the value. No value's bytes are a prefix of another's."""
        if type(value) in _SCALARS:
            return marshal.dumps(value, _MARSHAL)
        identity = id(value)
        if identity in self._seen:
            finished = self._seen[identity][1]
            return finished or b"@%d;" % self._labels.setdefault(identity, len(self._labels))

        self._seen[identity] = value, None
        kind, parts = self._parts(value)
        content = b"".join(parts)
        heading = b"%b %d;" % (kind, self._labels.get(identity, -1))
        digest = b"#" + hashlib.blake2b(heading + content, digest_size=20).digest()
        self._seen[identity] = value, digest
        return digest

    def _parts(self, value: Any) -> tuple[bytes, Iterable[bytes]]:
        kind = type(value)
        if kind is tuple or kind is list:
            if _SCALARS.issuperset(map(type, value)):
                return b"scalars", [marshal.dumps(value, _MARSHAL)]
            return kind.__name__.encode(), map(self.digest, value)
        if kind is set or kind is frozenset:
            return kind.__name__.encode(), sorted(map(self.digest, value))
        if kind is dict:
            # The values are visited in the keys' order too, so that cycles get the same labels.
            items = [(self.digest(key), item) for key, item in value.items()]
            items.sort(key=lambda pair: pair[0])
            return b"dict", (key + self.digest(item) for key, item in items)
        return b"object", map(self.digest, self._take_apart(value))

    def _take_apart(self, value: Any) -> tuple[object, ...]:
        if (model := _models.as_model(value)) is not None:
            return self._take_apart_model(model)
        if isinstance(value, (set, frozenset)):
            return type(value), set(value), getattr(value, "__dict__", None)
        if isinstance(value, memoryview):
            return memoryview, value.format, value.shape, value.tobytes()
        if isinstance(value, (type, FunctionType)):
            return _global_name(value)

        reducer = copyreg.dispatch_table.get(type(value))
        reduced: Any = reducer(value) if reducer else value.__reduce_ex__(_PROTOCOL)
        if isinstance(reduced, str):
            return self._take_apart_global(value)
        make, arguments, state, elements, items = (*reduced, None, None, None)[:5]
        if items is not None:
            ordered = isinstance(value, OrderedDict) or not isinstance(value, dict)
            items = list(items) if ordered else dict(items)
        return make, arguments, self._state(value, state), list(elements or ()), items

    def _take_apart_model(self, model: Any) -> tuple[object, ...]:
        return _models.everything(model)

    def _state(self, value: object, state: object) -> object:
        return state

    def _take_apart_global(self, value: Any) -> tuple[object, ...]:
        return _global_name(value)


class _Cores(_Values):
    """Leaves out extras: the values of cached properties, and all of a model but its columns."""

    found_extras = False

    def _take_apart_model(self, model: Any) -> tuple[object, ...]:
        self.found_extras = self.found_extras or _models.has_extras(model)
        return _models.core(model)

    def _state(self, value: object, state: object) -> object:
        if type(state) is not dict:
            return state
        cached = _cached_properties(cast(Hashable, type(value)))
        if cached.isdisjoint(state):
            return state
        self.found_extras = True
        # An object with no attributes has None for its state.
        return {name: item for name, item in state.items() if name not in cached} or None


class _Functions(_Values):
    """Digests functions by their code and the values that they enclose, and not by name alone."""

    def _take_apart(self, value: Any) -> tuple[object, ...]:
        # Not isinstance(), which a proxy that wraps a function passes too.
        if type(value) is FunctionType:
            enclosed = value.__closure__, value.__defaults__, value.__kwdefaults__
            return "function", _module_of(value), value.__code__, enclosed, vars(value)
        if isinstance(value, CodeType):
            return "code", [getattr(value, field, None) for field in _CODE_FIELDS]
        if isinstance(value, CellType):
            return "cell", [] if value == CellType() else [value.cell_contents]
        if isinstance(value, ModuleType):
            return "module", value.__name__
        if isinstance(call := type(value).__call__, FunctionType):
            return call, super()._take_apart(value)
        return super()._take_apart(value)

    def _take_apart_global(self, value: Any) -> tuple[object, ...]:
        # Such as an lru_cache, whose name is not bound yet while it is being decorated.
        if hasattr(value, "__wrapped__"):
            return type(value), value.__wrapped__
        return _global_name(value)


def _module_of(function: FunctionType) -> str:
    """Return the module whose globals a function reads. multiprocessing renames the main one."""
    name: str = function.__globals__.get("__name__", "")
    return "__main__" if name == "__mp_main__" else name


def _global_name(value: object) -> tuple[object, ...]:
    """Name a class, function or singleton. pickle refuses a name that could mean another."""
    return "global", pickle.dumps(value, _PROTOCOL)


@functools.lru_cache(maxsize=1024)
def _cached_properties(kind: type) -> frozenset[str]:
    """Return the names of a class's cached properties: functools', Django's or Werkzeug's."""
    return frozenset(
        name
        for base in kind.__mro__
        for name, attribute in vars(base).items()
        if type(attribute).__name__ == "cached_property"
    )


def of_values(*values: object) -> tuple[str, str | None]:
    """Return a digest of values without their extras and, if they have any, one with them.

    Values of the same types and content share both digests, and no others do.
    """
    cores = _Cores()
    core = cores.digest(values)[1:].hex()
    return core, _Values().digest(values)[1:].hex() if cores.found_extras else None


def of_functions(*functions: object) -> str:
    """Return a digest of callables' code, and of whatever they wrap or enclose."""
    return _Functions().digest(functions)[1:].hex()
