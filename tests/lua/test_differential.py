"""The same calls on a lua_shared_dict and on larder's dictionary, under the same nginx.conf."""

import os

import pytest
from programs import BUILD
from server import HERE, tool

STEPS = 2500
SEEDS = int(os.environ.get("LUA_SEEDS", 6))

# Only nginx's own dictionary has a zone.
KIND = "return type(dict[1]) == 'userdata' and 'nginx' or dict.lock and 'larder'"
METHODS = """
    local names = {}
    for name in pairs(getmetatable(dict)) do names[#names + 1] = name end
    return names
"""


def run_under(server, kind, code):
    """The zone stays declared, as it may when a site switches."""
    replace = 'larder.shared("pages", {size = "16M"})' if kind == "larder" else ""
    server.edit(http=f'lua_package_path "{BUILD}/lua/?.lua;;"; lua_shared_dict pages 16m;',
                init=f'package.loaded.calls = dofile("{HERE}/random_calls.lua") {replace}').start()
    assert server.run(KIND) == [kind]
    [result] = server.run(code)
    server.stop()
    return result


@pytest.mark.parametrize("seed", range(SEEDS))
def test_seeded_calls_give_the_same_results(unstarted, folder, seed):
    code = f"return require('calls')(dict, {seed}, {STEPS})"
    theirs = run_under(unstarted, "nginx", code)
    assert not (folder / "larder.pages").exists()
    ours = run_under(unstarted, "larder", code)
    assert tool("stat", "pages")["writes"] > STEPS / 10

    assert len(ours) == len(theirs) > STEPS
    for number, (our, their) in enumerate(zip(ours, theirs)):
        assert our == their, theirs[max(number - 20, 0):number]


def test_it_has_every_method(unstarted):
    theirs = set(run_under(unstarted, "nginx", METHODS))
    assert len(theirs) > 20
    assert set(run_under(unstarted, "larder", METHODS)) == \
        theirs | {"lock", "with_lock", "rate_limit"}
