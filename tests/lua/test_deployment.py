"""A site whose cache is full and under traffic, through reloads, kills and the tool."""

import http.client
import itertools
import signal
import threading
from pathlib import Path

import pytest
from programs import BUILD, run, wait_until
from server import M, OWNER, tool

FILL = "for i = 1, 3000 do assert(dict:set('old' .. i, ('v'):rep(4000))) end"
# Reads ten pages or stores them, takes a lock, and counts the visit.
VISIT = """
    for page = {number} * 10, {number} * 10 + 9 do
        local key = "page" .. page % 1500
        local value, err = dict:get(key)
        assert(not err and (not value or value == key:rep(500)), err)
        assert(value or dict:set(key, key:rep(500), 600))
    end
    assert(dict:lock("visit", {{timeout = 600}})):unlock()
    return assert(dict:incr("visits", 1, 0))
"""


class Traffic:
    """Two visitors, who make one request after another."""

    def __init__(self, nginx):
        self.nginx = nginx
        self.numbers = itertools.count()
        self.served, self.cut, self.faults = [], [], []
        self.over = threading.Event()
        self.visitors = [threading.Thread(target=self.browse) for _ in range(2)]

    def browse(self):
        while not self.over.is_set():
            try:
                self.served.append(self.nginx.run(VISIT.format(number=next(self.numbers))))
            except (ConnectionError, http.client.HTTPException) as cut:
                self.cut.append(cut)
            except Exception as fault:
                self.faults.append(fault)

    def __enter__(self):
        self.nginx.run(FILL)
        assert tool("stat", "pages")["evictions"] > 0
        for visitor in self.visitors:
            visitor.start()
        self.go_on()
        return self

    def __exit__(self, *_):
        self.over.set()
        for visitor in self.visitors:
            visitor.join()
        assert self.faults == []
        assert run(BUILD / "bin/larder", "check", "pages") == "ok\n"

    def go_on(self):
        goal = len(self.served) + 100
        wait_until(lambda: len(self.served) >= goal or self.faults)

    def assert_all_counted(self):
        [visits] = self.nginx.run("return dict:get('visits')")
        assert len(self.served) <= visits <= len(self.served) + len(self.cut)


@pytest.mark.parametrize("options, outcome", [
    ('size = "16M"', {"maxmemory": 16 * M}),
    ('size = "2M"', {"maxmemory": 2 * M}),
    ('size = "4M", policy = "allkeys-lru", compress_above = "1K"',
     {"maxmemory-policy": "allkeys-lru", "compress-above": 1024}),
], ids=["larger", "smaller", "policy and compression"])
def test_an_edit_and_a_reload(nginx, options, outcome):
    with Traffic(nginx) as traffic:
        nginx.edit(options).reload()
        wait_until(lambda: tool("config", "pages").items() >= outcome.items())
        traffic.go_on()
    traffic.assert_all_counted()


def test_a_reload_with_a_bad_option_leaves_the_site_running(nginx):
    with Traffic(nginx) as traffic:
        nginx.edit('size = "lots"').master.send_signal(signal.SIGHUP)
        wait_until(lambda: nginx.logged("the option size is not valid"))
        traffic.go_on()
        nginx.edit('size = "2M"').reload()
        wait_until(lambda: tool("config", "pages")["maxmemory"] == 2 * M)
    traffic.assert_all_counted()
    assert len(nginx.complaints()) == 1
    nginx.log.write_text("")


def test_reloads_leave_the_master_one_handle(nginx):
    def held():
        master = Path(f"/proc/{nginx.master.pid}")
        return (sum("larder.pages" in str(fd.readlink()) for fd in (master / "fd").iterdir()),
                (master / "maps").read_text().count("larder.pages"))

    before = held()
    for _ in range(3):
        nginx.reload()
    assert held() == before and all(before)


def test_workers_are_killed(nginx):
    with Traffic(nginx) as traffic:
        for _ in range(6):
            nginx.kill(min(nginx.workers()))
            traffic.go_on()
    traffic.assert_all_counted()


@pytest.mark.parametrize("command", [["rm", "pages"], ["create", "pages", "--replace"]])
def test_the_cache_is_removed_or_replaced(nginx, folder, command):
    with Traffic(nginx) as traffic:
        before = (folder / "larder.pages").stat()
        run(BUILD / "bin/larder", *command)
        traffic.go_on()
        nginx.reload()
        traffic.go_on()
    after = (folder / "larder.pages").stat()
    assert after.st_ino != before.st_ino and after.st_uid == before.st_uid
    assert nginx.run("return dict:capacity()") == [4 * M]
    assert not OWNER or (folder / "larder.pages").owner() == OWNER


def test_with_no_cache_the_dictionary_is_empty(nginx, folder):
    nginx.run("dict:set('k', 1)")
    run(BUILD / "bin/larder", "rm", "pages")
    assert nginx.run("return dict:get('k'), #dict:get_keys(), dict:llen('q'), dict:capacity()") == [
        None, 0, 0, 4 * M]
    assert not (folder / "larder.pages").exists()


def test_items_survive_a_restart_that_rebuilds_the_cache(nginx):
    nginx.run("dict:set('k', 'v', 1000, 7) dict:rpush('q', 1.5) dict:incr('n', 2, 0)")
    nginx.stop()
    nginx.edit('size = "8M", events_size = "64K"').start()
    assert tool("config", "pages")["events"] == 65536
    assert nginx.run("return dict:lpop('q'), dict:get('n'), dict:ttl('k') > 0, dict:get('k')") == [
        1.5, 2, True, "v", 7]


def test_a_finalizer_can_use_the_dictionary_as_its_worker_ends(nginx):
    """lua-resty-lock deletes its key in one."""
    nginx.run_in_each_worker("""
        local ffi = require("ffi")
        package.loaded.guard = ffi.gc(ffi.new("int[1]"), function() dict:incr("ended", 1, 0) end)
        package.loaded.held = dict:lock(ngx.worker.pid())
    """)
    nginx.reload()
    assert nginx.run("return dict:get('ended')") == [2]
