"""Digests of values and of functions, which are the same in every process.

A pickle will not do: it depends on the order of dicts and sets, and on which equal parts are one
object. So objects are taken apart as pickle takes them, and the parts are digested here.
"""

import copyreg
import hashlib
import marshal
import pickle
import sys
from collections import OrderedDict
from collections.abc import Iterable
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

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
        models = sys.modules.get("django.db.models.base")
        if models and isinstance(value, models.Model):
            return _model_fields(value)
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
        return make, arguments, state, list(elements or ()), items

    def _take_apart_global(self, value: Any) -> tuple[object, ...]:
        return _global_name(value)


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


def _model_fields(model: Any) -> tuple[object, ...]:
    """Take a Django model apart, without the relations that it has loaded, and with no query."""
    from django.db import DEFAULT_DB_ALIAS
    from django.db.models import Model
    from django.db.models.fields.files import FieldFile

    deferred = model.get_deferred_fields()
    fields = {}
    for field in model._meta.concrete_fields:
        if field.attname not in deferred:
            value = getattr(model, field.attname)
            if isinstance(value, FieldFile):
                value = value.name or ""
            fields[field.attname] = bytes(value) if isinstance(value, memoryview) else value
    # An annotation is a field too. A cached_property is not, and nor is a Prefetch's to_attr.
    for name, value in model.__dict__.items():
        if not name.startswith("_") and not hasattr(model.__class__, name):
            related = value if isinstance(value, list) else [value]
            if value is not None and not all(isinstance(each, Model) for each in related):
                fields[name] = value
    return "model", model._meta.label, model._state.db or DEFAULT_DB_ALIAS, fields


def of_values(*values: object) -> str:
    """Return a digest that values of the same types and content share, and no others."""
    return _Values().digest(values)[1:].hex()


def of_functions(*functions: object) -> str:
    """Return a digest of callables' code, and of whatever they wrap or enclose."""
    return _Functions().digest(functions)[1:].hex()
