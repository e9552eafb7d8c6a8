"""The options of larder.shared(), and installing the module."""

import pwd

import pytest
from programs import BUILD, ROOT, run
from server import M, as_root, tool


@pytest.mark.parametrize("arguments, remedy", [
    ('"pages", {size = "32 potatoes"}', "the option size is not valid"),
    ('"pages", {size = "100k"}', "the least is 1"),
    ('"pages", {size = 32}', "did you mean 32M"),
    ('"pages", {size = 0}', 'such as "32M"'),
    ('"pages", {size = true}', 'such as "32M"'),
    ('"pages", {sise = "32M"}', 'no option "sise"; use size, policy'),
    ('"pages", {policy = "fifo"}', "choose one of adaptive"),
    ('"pages", {owner = "no-such-user"}', "there is no user"),
    ('"pages", {owner = ""}', "the option owner is not valid"),
    ('"pages", {mode = 0660}', 'a string such as "0660"'),
    ('"pages", {mode = "rw"}', 'a string such as "0660"'),
    ('"pages", {compress_above = true}', "the option compress_above is not valid"),
    ('"pages", {disk = "pages.tier"}', "absolute path"),
    ('"pages", {disk = true}', "absolute path"),
    ('"pages", {disk = "/dev/shm/absent/tier"}', "its folder must exist"),
    ('"pages", {disk_size = "1G"}', "needs a file"),
    ('"pages", "32M"', "must be a table"),
    ('"my pages"', "not a valid cache name"),
    ('{size = "32M"}', "the name must be a word"),
])
def test_a_bad_option_keeps_nginx_from_starting(unstarted, folder, arguments, remedy):
    said = unstarted.edit(init=f"larder.shared({arguments})").refusal()
    assert "larder cannot open the dictionary" in said and remedy in said
    assert not list(folder.glob("larder.*"))


@pytest.mark.parametrize("size", ['"2m"', '"2 MiB"', '"2048KB"', "2 * 1024 * 1024"])
def test_a_size_as_people_type_it(unstarted, size):
    assert unstarted.edit(f"size = {size}").start().run("return dict:capacity()") == [2 * M]


def test_every_option_takes_effect_and_can_be_turned_off(unstarted, folder):
    def settings():
        config = tool("config", "pages")
        return [config[name] or None for name in ("maxmemory-policy", "compress-above", "events")]

    nginx = unstarted.edit('size = "2M", policy = "AllKeys-LRU", mode = "640", '
                           'compress_above = "1k", events_size = 65536').start()
    assert settings() == ["allkeys-lru", 1024, 65536]
    assert (folder / "larder.pages").stat().st_mode & 0o777 == 0o640
    nginx.stop()
    nginx.edit('compress_above = "Off", events_size = false').start()
    assert settings() == ["allkeys-lru", None, None]


def test_opening_again_gives_the_same_dictionary(nginx):
    assert nginx.run("""
        local larder = require("resty.larder")
        local first = larder.shared("other", {size = "1M"})
        first:set("k", "other")
        return first == larder.shared("other", {size = "1024k"}), first == ngx.shared.other,
            dict:get("k")
    """) == [True, True, None]


@as_root
@pytest.mark.parametrize("main, options, user", [
    ("user www-data;", "", "www-data"),
    ("", "", "nobody"),
    ("user root;", "", "root"),
    ("user www-data;", 'owner = "daemon:www-data", mode = "0660"', "daemon"),
])
def test_the_file_belongs_to_the_workers_unless_an_owner_is_given(unstarted, folder, main, options,
                                                                  user):
    assert unstarted.edit(options, main=main).start().run("return dict:incr('n', 1, 0)")[0] == 1
    assert pwd.getpwuid((folder / "larder.pages").stat().st_uid).pw_name == user


@as_root
def test_another_users_file_is_refused(unstarted):
    run(BUILD / "bin/larder", "create", "pages", "--size", "1M", "--owner", "daemon")
    assert "belongs to user daemon" in unstarted.refusal()


@pytest.mark.parametrize("zone", ["", "lua_shared_dict other 1m;"])
def test_testing_the_configuration_creates_nothing(unstarted, folder, zone):
    unstarted.edit(http=f'lua_package_path "{BUILD}/lua/?.lua;;"; {zone}')
    assert "successful" in run(*unstarted.command("-t"))
    assert not list(folder.glob("larder.*"))


def test_the_installed_module_needs_nothing_of_the_build(unstarted, tmp_path):
    run("make", "-C", ROOT, f"BUILD={BUILD}", "--old-file=lua", "install-lua",
        f"DESTDIR={tmp_path}", "PREFIX=/opt", MAKEFLAGS="")
    path = f'lua_package_path "{tmp_path}/opt/share/lua/5.1/?.lua;;";'
    assert "add its folder to lua_package_cpath" in unstarted.edit(
        http=f'{path} lua_package_cpath "/nowhere/?.so";').refusal()
    unstarted.edit(http=f'{path} lua_package_cpath "{tmp_path}/opt/lib/lua/5.1/?.so;;";').start()
    assert unstarted.run("return dict:set('k', 'v')") == [True, None, False]


def test_a_setting_that_must_wait_is_logged(nginx):
    nginx.edit('size = "1M"').reload()
    assert nginx.logged("larder has not yet applied a setting of pages")
