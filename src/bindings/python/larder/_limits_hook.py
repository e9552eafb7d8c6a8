"""Makes `import larder` enough for the `limits` package to find larder://NAME.

limits reads no entry points: it knows a storage once the class is defined. Defining ours imports
limits, which takes far longer than importing larder. So wait until the program imports it.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_WATCHED = "limits.storage"


def _register() -> None:
    # A program may have a package of its own by that name.
    if hasattr(sys.modules[_WATCHED], "MovingWindowSupport"):
        import_module(".limits", __package__)


class _Loader:
    """Loads a module with its own loader, and then registers the storage."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        _register()


class _Finder:
    """Finds the watched module through the other finders, and leaves the rest to them."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != _WATCHED:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1:]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                spec.loader = spec.loader and _Loader(spec.loader)
                found: ModuleSpec = spec
                return found
        return None


def install() -> None:
    """Register the storage now if limits is imported, or else as soon as it is."""
    if _WATCHED in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _Finder())
