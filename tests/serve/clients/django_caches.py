"""Django's own backend and django-redis. Usage: django_caches.py SOCKET"""
import sys

import django
from django.conf import settings
from django.core.cache import caches

DJANGO_REDIS = "django_redis.cache.RedisCache"
# Django has had a backend of its own since 4.0.
OWN = "django.core.cache.backends.redis.RedisCache" if django.VERSION >= (4,) else DJANGO_REDIS

settings.configure(CACHES={
    "default": {"BACKEND": OWN, "LOCATION": f"unix://{sys.argv[1]}?db=0"},
    "other": {"BACKEND": DJANGO_REDIS, "LOCATION": f"unix://{sys.argv[1]}?db=1"}})

for cache in caches["default"], caches["other"]:
    cache.set_many({"a": 1, "b": [2]}, timeout=60)
    assert cache.get_many(["a", "b", "c"]) == {"a": 1, "b": [2]}
    assert (cache.add("a", 5), cache.incr("a", 2), cache.touch("a", None)) == (False, 3, True)
    cache.delete_many(["b"])
    assert cache.get_or_set("b", "made") == "made"

with cache.lock("report", timeout=30):
    assert not cache.lock("report").acquire(blocking=False)
assert cache.delete_pattern("[ab]") == 2 and caches["default"].get("a") == 3
caches["default"].clear()
print("done")
