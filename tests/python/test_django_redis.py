"""What the Django backend takes over from django-redis."""

import asyncio
import hashlib
import time
from datetime import datetime, timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from support import fill_up, in_processes, run_python

import larder
from larder.django import LarderCache


def make(location="django", options=(), **params):
    return LarderCache(location, {"OPTIONS": {"size": "1M", **dict(options)}} | params)


@pytest.fixture
def backend():
    return make()


def test_set_on_a_condition(backend):
    assert backend.set("k", 1, xx=True) is False and not backend.has_key("k")
    assert backend.set("k", 2, nx=True) is True
    assert backend.set("k", 3, nx=True) is False and backend.set("k", 3, -1, nx=True) is False
    assert backend.get("k") == 2
    assert backend.set("k", 4, 900, xx=True) and backend.get("k") == 4 and backend.ttl("k") > 800
    assert backend.set("k", 5, 0, xx=True) and not backend.has_key("k")
    assert asyncio.run(backend.aset("k", 6, nx=True))
    assert not asyncio.run(backend.aset("k", 7, nx=True))
    with pytest.raises(ValueError, match="only one"):
        backend.set("k", 8, nx=True, xx=True)


@pytest.mark.parametrize("xx", [False, True])
def test_a_set_that_fails_says_so_and_removes_the_older_value(backend, xx):
    assert backend.set("k", "old") is True
    assert backend.set("k", bytes(1 << 20), xx=xx) is False and not backend.has_key("k")


def test_expiry(backend):
    assert backend.ttl("k") == backend.pttl("k") == 0
    assert not backend.expire("k", 9) and not backend.persist("k")
    backend.set("k", 1, None)
    assert backend.ttl("k") is backend.pttl("k") is None and not backend.persist("k")

    span = timedelta(seconds=900)
    for method, argument in (
        (backend.expire, 900),
        (backend.expire, span),
        (backend.pexpire, 900_000),
        (backend.pexpire, span),
        (backend.expire_at, time.time() + 900),
        (backend.expire_at, datetime.now() + span),
        (backend.pexpire_at, time.time() * 1000 + 900_000),
        (backend.pexpire_at, datetime.now() + span),
    ):
        assert method("k", argument) is True
        assert 800 < backend.ttl("k") <= 900 and 800_000 < backend.pttl("k") <= 900_001
        assert backend.persist("k") is True and backend.ttl("k") is None
    assert backend.expire_at("k", datetime.now() - span) and not backend.has_key("k")


def test_workers_that_create_a_counter_at_once_lose_no_count(backend):
    in_processes(4, lambda: [backend.incr(key, 2, ignore_key_check=True) for key in range(200)])
    assert set(backend.get_many(range(200)).values()) == {8} and backend.ttl(0) is None
    assert asyncio.run(backend.aincr("new", 0.5, ignore_key_check=True)) == 0.5


KEYS = "user:1", "user:2", "user:10", "user:*", "page:1", "pagé", "a\nb"


@pytest.mark.filterwarnings("ignore:Cache key contains")
@pytest.mark.parametrize("pattern, found", [
    ("*", KEYS),
    ("user:*", KEYS[:4]),
    ("user:?", ("user:1", "user:2", "user:*")),
    ("*:1", ("user:1", "page:1")),
    ("user:[1-9]*", KEYS[:3]),
    ("user:[^1]", ("user:2", "user:*")),
    (r"user:\*", ("user:*",)),
    ("pagé*", ("pagé",)),
    ("a*b", ("a\nb",)),
    ("user:", ()),
])
def test_a_pattern_covers_one_prefix_and_version(pattern, found):
    backend, other = make(KEY_PREFIX="s[i]te*"), make(KEY_PREFIX="site2")
    for each, version in (backend, 1), (backend, 11), (other, 1):
        each.set_many(dict.fromkeys(KEYS, 1), version=version)

    assert sorted(backend.keys(pattern)) == sorted(backend.iter_keys(pattern, 2)) == sorted(found)
    assert backend.delete_pattern(pattern) == len(found)
    assert set(backend.get_many(KEYS)) == set(KEYS) - set(found)
    assert backend.delete_pattern(pattern, version=11) == len(found)
    assert backend.delete_pattern(pattern, prefix="site2", itersize=2) == len(found)


def test_patterns_go_through_the_key_function():
    backend = make(KEY_FUNCTION=lambda key, prefix, version: f"[{key.lower()}]{version}")
    backend.set("User:1", 1)
    backend.set("User:1", 1, version=2)
    assert backend.keys("USER:*") == ["user:1"] and backend.delete_pattern("USER:*") == 1

    hashing = make(KEY_FUNCTION=lambda key, *rest: hashlib.sha1(key.encode()).hexdigest())
    with pytest.raises(ImproperlyConfigured, match="KEY_FUNCTION hides"):
        hashing.delete_pattern("*")


@pytest.mark.parametrize("pattern, kept", [("user:*", False), ("*:7", False), ("*:8", True)])
def test_delete_pattern_cancels_a_computation_that_has_begun(backend, pattern, kept):
    def compute():
        assert backend.keys("*") == [] and backend.delete_pattern(pattern) == 0
        return "out of date"

    assert backend.get_or_set("user:7", compute) == "out of date"
    assert backend.has_key("user:7") == kept


def test_deletions_count_and_create_nothing(backend, folder):
    assert backend.delete_pattern("*a") == backend.delete_pattern("*") == backend.ttl("a") == 0
    assert backend.keys("*") == [] and not backend.has_key("a") and not any(folder.iterdir())
    backend.set_many({"a": 1, "b": 2})
    assert backend.delete_many(iter("abc")) == 2


def test_a_lock_keeps_other_workers_out(backend):
    def try_it(**options):
        return in_processes(1, lambda: make().lock("k", blocking=False, **options).acquire())[0]

    with backend.lock("k", timeout=900):
        backend.clear()
        assert backend.has_key("k") and not try_it() and try_it(version=2)
    assert not backend.has_key("k") and try_it()


@pytest.fixture
def damaged(folder):
    path = folder / "damaged"
    path.write_bytes(b"not a cache" * 1000)
    path.chmod(0o600)
    return str(path)


def test_ignore_exceptions_makes_an_outage_a_miss(damaged, caplog):
    with pytest.raises(larder.CorruptError):
        make(damaged).get("k")

    backend = make(damaged, {"IGNORE_EXCEPTIONS": True})
    assert backend.get("k", 7) == asyncio.run(backend.aget("k", default=7)) == 7
    assert backend.get_many(["k"]) == {} and backend.keys("*") == [] and backend.ttl("k") == 0
    assert backend.set_many({"k": 1}) == ["k"] and "k" not in backend
    for write in backend.set, backend.add, backend.touch, backend.expire, backend.decr:
        assert not write("k", 1)
    assert not (backend.delete("k") or backend.delete_pattern("*") or backend.clear())
    assert backend.get_or_set("k", lambda: 7) == backend.get_or_set("k", 7) == 7
    assert asyncio.run(backend.aget_or_set("k", lambda: 7)) == 7
    with pytest.raises(larder.CorruptError):
        backend.lock("k").acquire()
    assert len(caplog.records) == 1 and "CorruptError" in caplog.text


def test_ignore_exceptions_covers_a_full_cache():
    backend = make(options={"IGNORE_EXCEPTIONS": True, "policy": "noeviction"})
    fill_up(backend.larder)
    assert backend.incr("k" * 200, ignore_key_check=True) is None


def test_ignore_exceptions_hides_no_error_of_the_callers():
    backend, calls = make(options={"ignore_exceptions": True}), []

    def compute():
        calls.append(1)
        raise larder.DeniedError("another cache")

    with pytest.raises(larder.DeniedError):
        backend.get_or_set("k", compute)
    assert calls == [1]
    with pytest.raises(ValueError, match="not found"):
        backend.incr("k")
    with pytest.raises(larder.InvalidError):
        make("other", {"IGNORE_EXCEPTIONS": True, "policy": "none such"}).set("k", 1)
    with pytest.raises(ImproperlyConfigured, match="True or False"):
        make(options={"IGNORE_EXCEPTIONS": "False"})


def test_the_global_setting_ignores_exceptions(damaged):
    assert run_python(f"""if True:
        from django.conf import settings
        from django.core.cache import cache
        alias = dict(BACKEND="larder.django.LarderCache", LOCATION={damaged!r})
        settings.configure(CACHES=dict(default=alias), DJANGO_REDIS_IGNORE_EXCEPTIONS=True)
        print(cache.get("k", "missed"))
    """) == "missed"
