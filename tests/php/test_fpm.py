"""End to end under Debian's PHP-FPM."""

import os
import pwd
import signal

import pytest

from fpm import WORKERS, WWW, as_root, body, until
from interpreter import php

NAMED = "larder.name=pages"
either_cache = pytest.mark.parametrize("settings", [[], [NAMED]], ids=["anonymous", "named"])


def meet(fpm, label):
    """Return the ids of all the workers, once each has read what the others wrote."""
    first, *others = fpm.call_at_once(WORKERS, "meet", label, WORKERS)
    assert len(set(first)) == WORKERS and others == [first] * (WORKERS - 1)
    return first


@either_cache
def test_a_rate_limit_is_exact_across_workers(serve, settings):
    fpm = serve(*settings)
    meet(fpm, "start")
    assert sum(fpm.call_at_once(12, "knock", 5000, 25000)) == 25000
    assert fpm.call("apcu_fetch", "knocks") == 60000


@either_cache
def test_killed_workers_lose_nothing(serve, settings):
    fpm = serve(*settings)
    kept = {f"k{number}": [number] for number in range(100)}
    assert fpm.call("apcu_store", kept) == []

    for _ in range(3):
        request = fpm.begin("churn")
        os.kill(until(lambda: fpm.call("apcu_fetch", "churner")), signal.SIGKILL)
        body(request)
        fpm.call("apcu_delete", "churner")
    killed = meet(fpm, "before")
    for pid in killed:
        os.kill(pid, signal.SIGKILL)
    until(lambda: not any(os.path.exists(f"/proc/{pid}") for pid in killed))

    assert not set(meet(fpm, "after")) & set(killed)
    assert fpm.call("apcu_fetch", list(kept)) == kept


@pytest.mark.parametrize("settings, left", [([], False), ([NAMED], "v")])
def test_only_a_named_cache_outlives_a_reload(serve, settings, left):
    fpm = serve(*settings)
    assert fpm.call("apcu_store", "k", "v")
    fpm.reload()
    meet(fpm, "after")
    assert fpm.call("apcu_fetch", "k") == left


@pytest.mark.parametrize("how", ["exit", "fatal", "fiber"])
def test_a_request_takes_its_leases_with_it(serve, how):
    fpm = serve("larder.lease_time=1000")
    assert ("Fatal error" in body(fpm.begin("abandon", "k", how))) == (how != "exit")
    assert fpm.call("apcu_entry", "k", "strtoupper") == "K"


def test_the_command_line_shares_a_pools_named_cache(serve):
    owner = ["larder.owner=www-data"] if WWW else []
    assert php("return apcu_store('from cron', [1]);", NAMED, *owner)
    fpm = serve(www=[*WWW, "php_admin_value[larder.name]=pages"], other=WWW)
    assert fpm.call("apcu_fetch", "from cron") == [1]
    assert fpm.call("apcu_fetch", "from cron", pool="other") is False
    assert fpm.call("apcu_inc", "visits") == 1
    assert php("return apcu_inc('visits');", NAMED, *owner) == 2


@as_root
def test_pools_of_different_users_see_only_their_own_keys(serve):
    fpm = serve(other=["user=nobody", "group=nogroup"], twin=WWW)
    assert fpm.call("apcu_store", "secret", 1)

    for key in "secret", f"{pwd.getpwnam('www-data').pw_uid}:secret":
        for action, *rest in ["apcu_fetch"], ["apcu_exists"], ["apcu_cas", 1, 2], ["apcu_delete"]:
            assert fpm.call(action, key, *rest, pool="other") is False
        assert fpm.call("apcu_key_info", key, pool="other") is None
    assert fpm.call("survey", pool="other") == [[], [], 0]
    for action in "purge", "apcu_clear_cache":
        assert fpm.call("apcu_inc", "secret", 7, pool="other") == 7
        assert fpm.call(action, pool="other")

    assert fpm.call("survey", pool="twin") == [["secret"], ["secret"], 1]
    assert fpm.call("apcu_fetch", "secret") == 1


@as_root
def test_each_user_has_its_own_figures(serve):
    fpm = serve(other=["user=nobody", "group=nogroup"])

    def figures(pool):
        info = fpm.call("apcu_cache_info", True, pool=pool)
        return info["num_entries"], info["mem_size"], info["num_hits"]

    assert fpm.call("apcu_store", "k", 1) and fpm.call("apcu_fetch", "k")
    own = figures("www")
    assert own[::2] == (1, 1) and figures("other")[:2] == (0, 0)
    assert fpm.call("apcu_clear_cache", pool="other")
    assert (figures("www"), figures("other")) == (own, (0, 0, 0))

    # Past a sample's worth of keys, each user's share is an estimate.
    fpm.call("fill", 30000, 10)
    assert figures("other")[:2] == (0, 0)
    fpm.call("fill", 10000, 10, pool="other")
    assert figures("other")[0] == pytest.approx(10000, rel=0.4)


@as_root
def test_another_users_named_cache_is_refused(serve):
    fpm = serve(NAMED, other=["user=nobody", "group=nogroup"])
    assert fpm.call("apcu_store", "secret", 1)
    answer = body(fpm.begin("apcu_fetch", "secret", pool="other"))
    assert "larder.owner" in answer and answer.endswith("false")
