"""One mapping of each cache per process, however many Cache objects are made for it.

A program may make a Cache for each thread or request, and drop it with them. So a mapping outlives
its users, unless the last of them is closed.

Objects whose options contradict each other get a mapping each. The library then sees both
declarations, and decides which one holds.
"""

import os
import threading
import weakref
from typing import Any

from . import _buffers  # noqa: F401  A Handle imports it, perhaps once privileges are dropped.
from . import _native
from ._types import Name


class Mapping:
    """A handle, the options that it was opened with, and the objects that use it."""

    def __init__(self, name: str | None, creation: int, read_only: bool) -> None:
        self.name = name
        self.creation = creation
        self.read_only = read_only
        self.options: dict[str, Any] = {}
        self.logged: dict[str, object] = {}  # The subjects of the warnings given so far.
        self.has_locks = False  # A lock may have been taken through the handle.
        self._handle: _native.Handle | None = None
        self._former: list[_native.Handle] = []  # Closing these would release their locks.
        self._users: weakref.WeakSet[_native.Base] = weakref.WeakSet()

    @property
    def in_use(self) -> bool:
        """Whether any object still has the handle."""
        return bool(self._users)

    def agrees_with(self, options: dict[str, Any]) -> bool:
        """Tell whether one handle can declare both its own options and these."""
        return all(self.options.get(option, value) == value for option, value in options.items())

    def join(self, user: _native.Base, options: dict[str, Any]) -> None:
        """Give the handle to one more user.

        New options are a declaration, which only opening makes. All the users then move to the
        new handle, as it is the one that would create the cache again with those options.
        """
        options = self.options | options
        if self._handle is None or options != self.options:
            name = None if self.name is None else os.fsencode(self.name)
            handle = _native.Handle(name, self.creation, self.read_only, **options)
            if self._handle and self.has_locks:
                self._former.append(self._handle)
            self._handle, self.options = handle, options
            for other in self._users:
                other._use(self._handle)
        self._users.add(user)
        user._use(self._handle)

    def leave(self, user: _native.Base) -> None:
        """Take the handle from a user, and close it with the last one."""
        user._use(None)
        if user in self._users:
            self._users.remove(user)
            if not self._users:
                self._handle, self._former, self.options = None, [], {}


_mappings: dict[tuple[str, int, bool], list[Mapping]] = {}
_lock = threading.RLock()


def _unlock_in_child() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_unlock_in_child)


def _spell(name: Name) -> str:
    """Return a name for the library. A path is made absolute, so chdir() does not move it."""
    if isinstance(name, str) and "/" not in name:
        return name
    return os.path.join(os.getcwd(), name) if not os.path.isabs(name) else os.fspath(name)


def file_of(name: Name) -> str:
    """Return the path of a cache's file."""
    name = _spell(name)
    return name if "/" in name else os.path.join(_native.folder(), _native.FILE_PREFIX + name)


def attach(
    user: _native.Base, name: Name | None, creation: int, read_only: bool, options: dict[str, Any]
) -> Mapping:
    """Connect an object to the process's mapping of a cache, opening it if need be."""
    with _lock:
        if name is None:
            mapping = Mapping(None, creation, read_only)
            mapping.join(user, options)
            return mapping

        known = _mappings.setdefault((file_of(name), creation, read_only), [])
        # Drop unused mappings whose options conflict, or their declarations could override ours.
        known[:] = [each for each in known if each.in_use or each.agrees_with(options)]
        agreeing = [each for each in known if each.agrees_with(options)]
        mapping = agreeing[0] if agreeing else Mapping(_spell(name), creation, read_only)
        mapping.join(user, options)
        if not agreeing:
            known.append(mapping)
        return mapping


def detach(user: _native.Base, mapping: Mapping) -> None:
    """Undo attach()."""
    with _lock:
        mapping.leave(user)


def remove(name: Name) -> None:
    """Remove a cache and give its memory back. Whoever has it open goes on with an empty one."""
    _native.remove(_spell(name))
