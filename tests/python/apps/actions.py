"""What both applications do for /ACTION/KEY. Every answer names the worker that gave it."""

import os
import time

LIMIT = 100


def act(cache, count, action, key):
    match action:
        case "write":
            result = {"writer": os.getpid()}
            cache.set(key, result)
        case "read":
            result = cache.get(key)
        case "admit":
            result = count(key) <= LIMIT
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
