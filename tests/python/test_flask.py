"""The Flask backend's contracts."""

import math
from datetime import timedelta

import flask
import flask_caching
import pytest
from support import in_processes

from larder.flask import LarderCache


def make(**config):
    app = flask.Flask("shop")
    app.config["CACHE_TYPE"] = "larder.flask.LarderCache"
    app.config["CACHE_OPTIONS"] = {"name": "flask", "size": "1M"}
    app.config.update(config)
    return app, flask_caching.Cache(app)


@pytest.fixture
def backend():
    return LarderCache("flask", size="1M")


def test_timeouts(backend):
    backend.set_many({"default": 1, "negative": 1})
    assert backend.set("for-ever", 1, 0) and backend.add("added", 1, 900)
    backend.set("negative", 2, -1)
    assert 200 < backend.larder.ttl("default") <= 300
    assert backend.larder.ttl("for-ever") == math.inf
    assert 800 < backend.larder.ttl("added") <= 900
    assert not backend.has("negative")


@pytest.mark.parametrize("timeout", [900.5, "900", timedelta(minutes=15)])
def test_a_timeout_in_any_form(backend, timeout):
    backend.set("given", 1, timeout)
    make(CACHE_DEFAULT_TIMEOUT=timeout, CACHE_KEY_PREFIX="")[1].set("default", 1)
    assert 800 < backend.larder.ttl("given") < 901 and 800 < backend.larder.ttl("default") < 901


def test_an_unreadable_value_is_a_miss_with_one_warning(backend, moved, caplog):
    backend.set_many(dict.fromkeys(["get", "inc", "has", "add"], moved))
    assert not backend.has("has")
    assert backend.add("add", 1) and not backend.add("add", 2) and backend.get("add") == 1
    assert backend.get("get") is None and not backend.has("get")
    assert backend.inc("inc") == 1
    assert len(caplog.messages) == 1


def test_inc_creates_the_key_and_is_atomic(backend):
    counts = in_processes(4, lambda: [backend.inc("k") for _ in range(200)])
    assert sorted(sum(counts, [])) == list(range(1, 801))
    assert backend.dec("new", 3) == -3
    assert 200 < backend.larder.ttl("k") <= 300


def test_a_counter_expires_at_once_under_a_negative_default_timeout():
    backend = make(CACHE_DEFAULT_TIMEOUT=-1)[1].cache
    assert [backend.inc("k"), backend.inc("k"), backend.dec("k")] == [1, 1, -1]
    assert not backend.has("k")


def test_a_failed_set_says_so_and_leaves_no_older_value(backend):
    backend.set("k", "old")
    assert backend.set("k", bytes(1 << 20)) is False
    assert backend.get("k") is None


def test_delete_many_goes_past_an_absent_key(backend):
    backend.set("k", 1)
    assert backend.delete_many("absent", "k") == ["k"]


def test_the_arguments_of_flask_caching_2_5():
    options = {"default_timeout": 300, "ignore_delete_many_errors": False, "name": "flask"}
    backend = LarderCache.factory(flask.Flask("shop"), {"CACHE_KEY_PREFIX": "p"}, [], options)
    backend.set("k", 1)
    assert backend.delete_many("absent", "k") == ["absent", "k"]
    assert not backend.has("k")


def test_keys_may_have_any_length(backend):
    keys = ["k" * 10_000 + end for end in "ab"]
    backend.set_many(dict(zip(keys, [1, 2])))
    assert backend.get_many(*keys) == [1, 2]


def test_clear_spares_other_prefixes(backend):
    ours, theirs = (LarderCache("flask", key_prefix=prefix) for prefix in ("a:", "b:"))
    backend.set("k", 0), ours.set("k", 1), theirs.set("k", 2)
    assert ours.clear()
    assert (ours.get("k"), theirs.get("k")) == (None, 2)
    assert backend.clear()
    assert theirs.get("k") is None


@pytest.mark.parametrize("options", [None, {"size": "1M"}, {"name": ""}, {"name": None}])
def test_a_cache_needs_a_name(options):
    with pytest.raises(ValueError, match='"name"'):
        make(CACHE_OPTIONS=options)


def test_only_a_write_creates_the_cache(folder):
    extension = make()[1]
    assert extension.get("k") is None and not extension.delete("k") and extension.clear()
    assert list(folder.iterdir()) == []
    assert extension.cache.inc("k") == 1 == extension.get("k")


def test_backends_that_name_one_cache_get_the_largest_size(backend):
    larger = LarderCache("flask", size="2M")
    backend.set("k", 1)
    assert backend.larder.info()["size"] == 2 << 20
    assert larger.get("k") == 1


def test_settings_reach_the_cache(cache):
    options = {"NAME": "test"}
    make(CACHE_OPTIONS=options, CACHE_KEY_PREFIX="p:", CACHE_DEFAULT_TIMEOUT=900)[1].set("k", 1)
    assert 800 < cache.ttl("p:k") <= 900
    with pytest.raises(ValueError, match="no option 'sise'"):
        make(CACHE_OPTIONS={"name": "flask", "sise": "1M"})


def test_views_and_functions_are_cached():
    app, extension = make()

    @extension.memoize()
    def count(name):
        return extension.cache.inc(name)

    @app.route("/")
    @extension.cached()
    def view():
        return str(extension.cache.inc("views"))

    assert [app.test_client().get("/").text for _ in range(2)] == ["1", "1"]
    assert [count("calls"), count("calls")] == [1, 1]
    extension.delete_memoized(count)
    assert count("calls") == 2
