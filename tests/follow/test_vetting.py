"""Servers that would not report every change: old ones, and those that hide keys from the user."""

import re

import pytest
from rig import SECRET, Cable, Cluster, Machine, Server, eventually, refusal

COMMANDS = "+ping", "+get", "+client|tracking", "+subscribe", "+select", "+cluster|nodes"
PREFIXES = "--prefix", "page:", "--prefix", "user:"


def bulk(*texts):
    return b"".join(b"$%d\r\n%s\r\n" % (len(text), text.encode()) for text in texts)


def disguised(server, name, version, bare_hello=True):
    """A relay in whose HELLO the server has another name and version, or with None no version."""
    identity = bulk("server", name, *(("secret", "") if version is None else ("version", version)))

    def edit(data):
        if not bare_hello:
            data = data.replace(b"*1\r\n" + bulk("HELLO"), b"*2\r\n" + bulk("HELLO", "0"))
        return re.sub(rb"\$6\r\nserver\r\n.*?version\r\n\S+\r\n\S+\r\n", identity, data, flags=re.S)
    return Cable(server, edit)


def grant(server, *rules):
    server.do("ACL", "SETUSER", "follower", "on", f">{SECRET}", "&__redis__:invalidate",
              *COMMANDS, "resetkeys", *rules)


def as_follower(url):
    return url.replace("//", f"//follower:{SECRET}@")


def assert_reports(machine, server):
    before = machine.cache.stats()["invalidations"]
    server.do("SET", "user:1", "v")
    eventually(lambda: machine.cache.stats()["invalidations"] > before)


@pytest.mark.parametrize("version", ["5.9.104", "6.0.0", "6.0.5"])
def test_a_redis_that_reports_no_flush_is_refused_before_it_is_asked_to_track(server, version):
    message = refusal(disguised(server, "redis", version).url, *PREFIXES)
    assert f"is Redis {version}" in message and "upgrade it to 6.0.6" in message
    assert "cmdstat_client|tracking" not in server.client.info("commandstats")


@pytest.mark.parametrize("name, version", [
    ("redis", "6.0.6"), ("redis", "6.0.16"), ("redis", "10.0.0"), ("valkey", "7.2.5"),
    ("redis", None), ("redis", "0.0.0"), ("redis", "hidden")])
def test_a_later_server_is_followed_even_if_it_hides_its_version(server, name, version):
    assert_reports(Machine(disguised(server, name, version).url), server)


def test_a_hidden_version_that_may_be_too_old_is_refused(server):
    assert "hides its version" in refusal(disguised(server, "redis", None, bare_hello=False).url)


@pytest.mark.parametrize("rules, flags, remedy", [
    ([], (), "add %R~* "),
    (["~page:*", "~user:*"], (), "add %R~* "),
    (["~page:*"], PREFIXES, "add %R~user:* "),
    (["~page:*", "%W~user:*"], PREFIXES, "add %R~user:* "),
    (["~page:[0-9a-z]*", "~user:*"], PREFIXES, "add %R~page:* "),
])
def test_a_user_who_may_not_read_a_prefix_is_refused(server, rules, flags, remedy):
    grant(server, *rules)
    message = refusal(as_follower(server.url), *flags)
    assert "may not read" in message and remedy in message


def test_rights_on_the_prefixes_are_enough_with_no_acl_command():
    server = Server("--user", "follower", "on", f">{SECRET}", "&__redis__:invalidate", *COMMANDS,
                    "%R~page:*", "%R~u*", "--rename-command", "ACL", "")
    assert_reports(Machine(as_follower(server.url) + "/3", *PREFIXES), server)


@pytest.mark.parametrize("name, version", [
    ("redis", "8.10.0"), ("redis", None), ("valkey", "10.0")])
def test_get_must_be_allowed_where_reports_may_be_withheld(server, name, version):
    grant(server, "~*", "-get")
    assert "add +get" in refusal(as_follower(disguised(server, name, version).url))


@pytest.mark.parametrize("name, version", [("redis", "8.8.0"), ("valkey", "9.1.0")])
def test_get_is_not_needed_where_every_report_is_sent(server, name, version):
    grant(server, "~*", "-get")
    assert_reports(Machine(as_follower(disguised(server, name, version).url)), server)


def assert_down_while_denied(machine, server):
    grant(server, "%R~page:*")
    eventually(lambda: "add %R~user:* " in machine.log())
    assert not machine.is_up()
    grant(server, "%R~*")
    eventually(machine.is_up)


def test_the_link_is_down_while_rights_are_taken_away(server):
    grant(server, "%R~*")
    machine = Machine(as_follower(server.url), *PREFIXES, bound="2s")
    assert_down_while_denied(machine, server)
    assert_reports(machine, server)


def test_every_primary_of_a_cluster_is_checked():
    cluster = Cluster()
    for node in cluster.nodes:
        grant(node, "%R~*")
    machine = Machine(as_follower(cluster.url), *PREFIXES, bound="2s")
    assert_down_while_denied(machine, cluster.nodes[2])

    machine.kill()
    for number, node in enumerate(cluster.nodes):
        grant(node)
        grant(cluster.nodes[number - 1], "%R~*")
        assert f"at 127.0.0.1:{node.port}," in refusal(as_follower(cluster.url), name="other")
