"""Async calls whose pickling may use Django's database, which the event loop's thread may not."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from .errors import UnreadableError

T = TypeVar("T")


def _needs_a_thread(error: BaseException | None) -> bool:
    django = sys.modules.get("django.core.exceptions")
    return django is not None and isinstance(error, django.SynchronousOnlyOperation)


def raise_if_it_needs_a_thread(error: UnreadableError) -> None:
    """Tell a value that queries the database as it is unpickled from one that is unreadable."""
    if error.__cause__ and _needs_a_thread(error.__cause__):
        raise error.__cause__ from None


async def without_hop(method: Callable[..., T], *args: Any) -> T:
    """Call a method on the event loop's thread, as switching threads takes 100 times as long.

    Only if Django refuses that, as when pickling a QuerySet runs its query, call it in a thread.
    """
    try:
        return method(*args)
    except Exception as error:
        if not _needs_a_thread(error):
            raise
    from asgiref.sync import sync_to_async

    result: T = await sync_to_async(method)(*args)
    return result
