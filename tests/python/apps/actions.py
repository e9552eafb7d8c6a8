"""What both applications do for /ACTION/KEY. Every answer names the worker that gave it."""

import json
import os
import time
from pathlib import Path

LIMIT = 100


def options():
    """Return the cache's options from the file that the tests edit."""
    return json.loads(Path(os.environ["SITE_OPTIONS"]).read_text())


def page(cache, key):
    """Tell whether the page that the cache has, or is now given, is the right one."""
    right = key.encode().ljust(20_000, b".")
    if (found := cache.get(key)) is None:
        cache.set(key, found := right)
    return found == right


def act(cache, count, action, key):
    match action:
        case "write":
            result = {"writer": os.getpid()}
            cache.set(key, result)
        case "read":
            result = cache.get(key)
        case "admit":
            result = count(key) <= LIMIT
        case "lock":
            result = cache.add(key, True)
        case "visit":
            pages = all(page(cache, f"{key}-{number}") for number in range(3))
            result = {"pages": pages, "session": cache.get("session"), "visits": count("visits")}
        case "churn":
            count("churning")
            while True:
                cache.set(key, os.urandom(1) * 20_000)
                count("churned")
        case "is-whole":
            value = cache.get(key)
            result = value == value[:1] * 20_000
    time.sleep(0.002)  # Or one worker could take every request.
    return {"worker": os.getpid(), "result": result}
