"""From a framework's settings to the Cache that its backends use."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from . import _mappings, _native
from ._cache import Cache
from ._types import Name, bytes_or_text, is_off
from .errors import InvalidError

Options: TypeAlias = Mapping[str, Any]

_OPTIONS = [option for option in inspect.signature(Cache).parameters if option != "name"]
_SIZES = "size", "events_size", "compress_above", "disk_size"
# The options that describe the cache, and not one handle's access to it.
SHARED = *_SIZES, "disk", "policy", "owner", "mode"


class BackendCache(Cache):
    """The Cache that all of a process's backends with the same settings share.

    Its first write creates the cache, so a command that only reads leaves nothing behind.
    """

    _creation = _native.CREATE_ON_WRITE

    def close(self) -> None:
        """Do nothing. Others use it, and the settings that it declares hold while it is open."""


_opened: dict[tuple[str, str], BackendCache] = {}


def cache_options(given: Options) -> dict[str, Any]:
    """Return a framework's settings as arguments for Cache, whatever their letter case."""
    for option in given:
        if option.lower() not in _OPTIONS:
            raise ValueError(f"larder has no option {option!r}: use one of {', '.join(_OPTIONS)}")
    return {option.lower(): value for option, value in given.items() if value is not None}


def comparable(option: str, value: Any) -> Any:
    """Return an option's value in a form that does not depend on how it was typed."""
    if option in _SIZES:
        if is_off(value):
            return 0
        try:
            return _native.parse_size(bytes_or_text(value))
        except InvalidError:
            return 0  # Opening with it explains what is wrong.
    if option == "mode" and isinstance(value, int):
        return f"{value:03o}"
    if option == "mode":
        return str(value).strip()[-3:]
    return str(value).strip().lower() if option == "policy" else str(value)


def _strength(option: str, value: Any) -> int:
    """Rank an option's values as the library ranks the declarations of different processes."""
    value = comparable(option, value)
    if option == "policy":
        return 2 if value == "noeviction" else int(value.startswith("volatile"))
    return int(value) if option in ("size", "events_size", "disk_size") else 0


def combine(own: Options, peers: Iterable[Options]) -> dict[str, Any]:
    """Return the options for one of several backends that name the same cache.

    They all declare the largest size and the most protective policy, so that it does not matter
    which of them a process uses first. For the rest, the first backend that has a value decides.
    """
    everyone = [*peers, own]
    combined = dict(own)
    for option in SHARED:
        if values := [options[option] for options in everyone if option in options]:
            combined[option] = max(values, key=lambda value: _strength(option, value))
    return combined


def open_cache(name: Name, own: Options, peers: Callable[[], Iterable[Options]]) -> Cache:
    """Return the process's Cache for these settings, which stays open until the process ends.

    Args:
        peers: Gives the options of every backend that names the same cache.
    """
    identity = _mappings.file_of(name), repr(own)
    if identity not in _opened:
        _opened.setdefault(identity, BackendCache(name, **combine(own, peers())))
    return _opened[identity]
