"""The storage for limits and Flask-Limiter."""

import time

import flask
import flask_limiter
import pytest
from limits import parse
from limits.errors import ConfigurationError
from limits.storage import storage_from_string
from limits.strategies import STRATEGIES
from support import in_processes, run_python, wait_until

import larder

URI = "larder://limits?size=1M"
each_strategy = pytest.mark.parametrize("strategy", STRATEGIES)


@pytest.fixture
def storage():
    return storage_from_string(URI)


@pytest.mark.parametrize("imports", ["larder, limits", "limits, larder", "larder.limits, limits"])
def test_importing_larder_registers_the_scheme(imports):
    assert run_python(f"import {imports}; print(limits.storage.storage_from_string({URI!r}))")


def test_larder_neither_imports_limits_nor_minds_another_package_of_that_name(folder):
    (folder / "limits").mkdir()
    (folder / "limits/__init__.py").touch()
    (folder / "limits/storage.py").write_text("QUOTA = 7")
    code = "import sys, larder; print('limits' in sys.modules); from limits.storage import QUOTA"
    assert run_python(f"{code}; print(QUOTA)", cwd=folder).split() == ["False", "7"]


@each_strategy
def test_a_limit_is_exact_across_workers(storage, strategy):
    limiter, limit = STRATEGIES[strategy](storage), parse("500/hour")
    assert sum(in_processes(4, lambda: sum(limiter.hit(limit) for _ in range(300)))) == 500


@each_strategy
def test_costs_and_statistics(storage, strategy):
    limiter, limit, key = STRATEGIES[strategy](storage), parse("10/hour"), "long" * 2000
    assert limiter.get_window_stats(limit, key)[1] == 10
    assert limiter.hit(limit, key, cost=9) and limiter.test(limit, key)
    reset, remaining = limiter.get_window_stats(limit, key)
    assert 3500 < reset - time.time() <= 3600.01 and remaining == 1
    assert limiter.hit(limit, key) and limiter.hit(limit, key, cost=0)
    assert not limiter.test(limit, key) and not limiter.hit(limit, key)
    assert limiter.hit(limit, "another")
    limiter.clear(limit, key)
    assert limiter.hit(limit, key, cost=10)
    assert not limiter.hit(parse("0/hour")) and not limiter.hit(limit, "dear", cost=11)


def test_counts_expire(storage):
    assert storage.incr("k", 0.05) == 1 and storage.acquire_entry("k", 1, 0.05)
    wait_until(lambda: storage.get("k") == storage.get_moving_window("k", 1, 0.05)[1] == 0)


def test_only_an_elastic_window_moves(storage):
    storage.incr("k", 100)
    storage.incr("k", 900)
    assert storage.get_expiry("k") < time.time() + 101
    storage.incr("k", 900, elastic_expiry=True)
    assert storage.get_expiry("k") > time.time() + 800


def test_the_sliding_counter_weighs_the_previous_window(storage):
    def hits():
        return sum(storage.acquire_sliding_window_entry("k", 10, 9000) for _ in range(20))

    assert hits() == 10
    assert storage.get_sliding_window("k", 9000) == (0, 0, 10, pytest.approx(18000, abs=100))
    storage.larder.touch("limits:sliding:k", 3150)  # As if 65% of the next window had passed.
    assert hits() == 7
    left, whole = pytest.approx(3150, abs=100), pytest.approx(12150, abs=100)
    assert storage.get_sliding_window("k", 9000) == (10, left, 7, whole)
    storage.clear_sliding_window("k", 9000)
    assert storage.get_sliding_window("k", 9000) == (0, 0, 0, 0)


def test_strategies_and_other_keys_share_a_cache(storage):
    storage.larder.set("page", "kept")
    assert storage.incr("k", 60) and storage.acquire_entry("k", 1, 60)
    assert storage.acquire_sliding_window_entry("k", 1, 60)
    assert storage.reset() == 3 and list(storage.larder) == ["page"]


def test_the_uri_names_the_cache_and_its_options(folder):
    storage = storage_from_string(f"larder://{folder}/My%20limits?size=2M", policy="volatile-lru")
    assert storage.check() and not any(folder.iterdir())
    storage.incr("k", 60)
    info = larder.Cache(folder / "My limits", create=False).info()
    assert (info["size"], info["policy"]) == (2 << 20, "volatile-lru")

    (folder / "damaged").write_bytes(b"not a cache" * 1000)
    assert not storage_from_string(f"larder://{folder}/damaged").check()


@pytest.mark.parametrize("uri, remedy", [
    ("larder://", "use larder://NAME"),
    ("larder://dev/shm/limits", "larder:///PATH"),
    ("larder://limits?sise=1M", "use one of size"),
])
def test_a_bad_uri(uri, remedy):
    with pytest.raises(ConfigurationError, match=remedy):
        storage_from_string(uri)


@each_strategy
def test_flask_limiter(strategy):
    app = flask.Flask(__name__)
    app.config |= {"RATELIMIT_STORAGE_URI": URI, "RATELIMIT_HEADERS_ENABLED": True}
    limiter = flask_limiter.Limiter(lambda: "client", app=app, strategy=strategy)

    @app.route("/")
    @limiter.limit("5/hour")
    def page():
        return "page"

    statuses = in_processes(3, lambda: [app.test_client().get("/").status_code for _ in range(3)])
    assert sorted(sum(statuses, [])) == [200] * 5 + [429] * 4
    assert 3500 < int(app.test_client().get("/").headers["Retry-After"]) <= 3601
