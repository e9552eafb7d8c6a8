"""A site under PHP-FPM, whose cache is full and under traffic while its settings are edited."""

import itertools
import json
import threading

import pytest

from fpm import WWW, body, until
from interpreter import TOOL, output, php, tool

M = 1 << 20
NAMED = "larder.name=pages"
USERS = 20


class Traffic:
    """Two visitors, who make one request after another."""

    def __init__(self, fpm):
        self.fpm = fpm
        self.numbers = itertools.count()
        self.answers = []
        self.over = threading.Event()
        self.visitors = [threading.Thread(target=self.browse) for _ in range(2)]

    def browse(self):
        while not self.over.is_set():
            self.answers.append(body(self.fpm.begin("visit", next(self.numbers), USERS)))

    def __enter__(self):
        for visitor in self.visitors:
            visitor.start()
        return self

    def __exit__(self, *_):
        self.over.set()
        for visitor in self.visitors:
            visitor.join()

    def served(self):
        """A reload ends the requests under way, which then have no answer."""
        return [answer for answer in self.answers if answer]

    def go_on(self, requests=2 * USERS):
        goal = len(self.served()) + requests
        until(lambda: len(self.served()) >= goal)


def fill_and_open(fpm):
    assert fpm.call("fill", 3000) == 3000
    assert fpm.call("apcu_cache_info", True)["expunges"] > 0
    assert fpm.call("open_shop", USERS)


@pytest.mark.parametrize("edit, outcome", [
    (["apc.shm_size=16M"], {"maxmemory": 16 * M}),
    (["apc.shm_size=4M"], {"maxmemory": 4 * M}),
    (["apc.shm_size=160M"], {"maxmemory": 160 * M}),
    (["larder.policy=allkeys-lru", "larder.compress_above=1K", "larder.events_size=64K"],
     {"maxmemory-policy": "allkeys-lru", "compress-above": 1024, "events": 65536}),
], ids=["larger", "smaller", "far larger", "policy, compression and ring"])
def test_a_named_cache_through_an_edit_and_a_reload(serve, edit, outcome):
    fpm = serve(NAMED, "apc.shm_size=8M")
    fill_and_open(fpm)
    with Traffic(fpm) as traffic:
        traffic.go_on()
        fpm.edit(NAMED, "apc.shm_size=8M", *edit)
        fpm.reload()
        traffic.go_on()
        # A cron job, whose php.ini nobody has edited.
        owner = ["larder.owner=www-data"] if WWW else []
        assert php("return apcu_exists('lock');", NAMED, "apc.shm_size=2M", *owner)
        until(lambda: tool("config", "pages").items() >= outcome.items())
        traffic.go_on()

    assert set(traffic.served()) == {"[]"}
    assert len(traffic.served()) <= fpm.call("apcu_fetch", "metric:visits") <= len(traffic.answers)
    assert output(TOOL, "check", "pages") == "ok\n"


def test_the_default_cache_through_an_edit_and_a_reload(serve):
    """As with APCu, a reload empties it, so only the pages can be right across one."""
    fpm = serve("apc.shm_size=8M")
    fill_and_open(fpm)
    with Traffic(fpm) as traffic:
        traffic.go_on(250)  # More new pages than the cache holds.
        assert set(traffic.served()) == {"[]"}
        fpm.edit("apc.shm_size=4M")
        fpm.reload()
        traffic.go_on()

    assert not [fault for answer in traffic.served() for fault in json.loads(answer)
                if "page" in fault]
    assert tool("stat", f"pid:{fpm.master.pid}")["size_bytes"] == 4 * M
