"""What identifies a Django model among memoize's arguments. Nothing here runs a query.

A model's columns are its core. Its extras are whatever else a caller may have put on it, such as an
annotation or a filtered Prefetch. Relations that are loaded just as a lazy access would load them
are neither.
"""

import sys
from typing import Any

# Names in a model's __dict__ that Django keeps for itself.
_BOOKKEEPING = "_state", "_prefetched_objects_cache", "_django_version"
_JOIN_COLUMN = "_prefetch_related_val_"


def as_model(value: Any) -> Any:
    """Return the model that a value is or, like request.user, stands for. Otherwise None."""
    models = sys.modules.get("django.db.models.base")
    if not models or not isinstance(value, models.Model):
        return None
    from django.utils.functional import LazyObject

    while issubclass(type(value), LazyObject):
        value = value._wrapped  # isinstance() has loaded it.
    return value


def core(model: Any) -> tuple[object, ...]:
    """Return a model's class, its database and the columns that it has loaded."""
    from django.db import DEFAULT_DB_ALIAS
    from django.db.models.fields.files import FieldFile

    deferred = model.get_deferred_fields()
    columns = {}
    for field in model._meta.concrete_fields:
        if field.attname not in deferred:
            value = getattr(model, field.attname)
            if isinstance(value, FieldFile):
                is_upload = value and not value._committed
                value = (value.name, value.file) if is_upload else value.name or ""
            columns[field.attname] = bytes(value) if isinstance(value, memoryview) else value
    return "model", model._meta.label, model._state.db or DEFAULT_DB_ALIAS, columns


def everything(model: Any) -> tuple[object, ...]:
    """Return a model's core, its other attributes and all the relations that it has loaded."""
    prefetched = {name: list(rows) for name, rows in _prefetched(model).items()}
    return *core(model), _attributes(model), model._state.fields_cache, prefetched


def has_extras(model: Any) -> bool:
    """Tell whether a model has extras, or any model that it reaches by loaded relations has."""
    seen, pending = {id(model)}, [model]
    while pending:
        model = pending.pop()
        prefetched = _prefetched(model).values()
        if _attributes(model) or not all(map(_is_whole_relation, prefetched)):
            return True
        related = [row for rows in prefetched for row in rows]
        for name, other in model._state.fields_cache.items():
            if other is not None:
                related.append(other)
            elif vars(model).get(f"{name}_id", True) is not None:
                return True  # The key is not null, so a Prefetch may have filtered the row out.
        for other in related:
            if other.pk is None:
                return True  # It is unsaved, so no column identifies it.
            if id(other) not in seen:
                seen.add(id(other))
                pending.append(other)
    return False


def _attributes(model: Any) -> dict[str, object]:
    columns = {field.attname for field in model._meta.concrete_fields}
    return {
        name: value
        for name, value in vars(model).items()
        if name not in columns and name not in _BOOKKEEPING and not name.startswith(_JOIN_COLUMN)
    }


def _prefetched(model: Any) -> dict[str, Any]:
    found: dict[str, Any] = vars(model).get("_prefetched_objects_cache", {})
    return found


def _is_whole_relation(rows: Any) -> bool:
    """Tell whether a prefetch has the default order, and no condition but the relation's own."""
    query = getattr(rows, "query", None)
    return (
        query is not None
        and len(query.where.children) == 1
        and query.standard_ordering
        and not (query.order_by or query.extra_order_by or query.distinct)
    )
