"""A cluster of three primaries, through resharding and failover."""

import pytest
from rig import Cluster, Machine, eventually

from larder.django_near import LarderNearCache

KEYS = "{a}", "{b}", "{c}"


def assert_coherent(cluster, machine, value):
    """Each key is cached, and then dropped by its primary's report alone."""
    def holds():
        writer, near = cluster.connect(), machine.near(cluster)
        starts = machine.cache.stats()["link_starts"]
        for key in KEYS:
            writer.set(key, "before")
            machine.wait_for_copy(near, key, b"before")
            writer.set(key, value)
            eventually(lambda: key not in machine.cache)
        assert near.mget(KEYS) == [value] * 3
        return machine.is_up() and machine.cache.stats()["link_starts"] == starts
    eventually(holds)


def test_every_primary_is_followed_through_resharding():
    cluster = Cluster()
    machine = Machine(cluster.url, bound="2s")
    assert_coherent(cluster, machine, b"at first")
    cluster.move("{b}", cluster.nodes[0], cluster.nodes[1])
    assert_coherent(cluster, machine, b"moved to a known primary")
    cluster.move("{c}", cluster.nodes[1], cluster.add())
    assert_coherent(cluster, machine, b"moved to a new primary")

    django = LarderNearCache("near", {"OPTIONS": {"upstream": cluster.connect}})
    django.set_many(dict.fromkeys(KEYS, 1))
    assert django.incr("{c}") == 2 and django.get_many(KEYS) == {"{a}": 1, "{b}": 1, "{c}": 2}
    django.clear()
    assert django.get_many(KEYS) == {}
    with pytest.raises(ValueError, match="replicas"):
        machine.near(cluster, read_from_replicas=True)


def test_a_key_is_read_through_while_its_slot_is_moving():
    cluster = Cluster()
    machine = Machine(cluster.url, bound="2s")
    near = machine.near(cluster, decode_responses=True)
    cluster.begin_move("{b}", *cluster.nodes[:2])
    for value in "old", "new":
        cluster.connect().set("{b}", value)
        eventually(lambda: near.get("{b}") == value and machine.cache.get("{b}") == value.encode())


def test_the_link_outlives_the_node_in_the_url():
    cluster = Cluster()
    first = cluster.nodes[0]
    replica = cluster.add(replica_of=first)
    machine = Machine(cluster.url, bound="2s")
    through_replica = Machine(replica.url, name="other", bound="2s")
    assert_coherent(cluster, through_replica, b"before the failure")

    worker = machine.near(cluster)
    first.kill()
    eventually(lambda: not machine.is_up())
    eventually(replica.is_primary)
    for each in machine, through_replica:
        assert_coherent(cluster, each, b"after the failure")
    cluster.connect().set("{b}", "for a client that slept through it")
    machine.wait_for_copy(worker, "{b}", b"for a client that slept through it")
