"""Each safeguard, the edit that removes it, and the test that must then fail.

An edit names as little code as is unique in its file. "$&" in the replacement is what matched.
"""

from collections import namedtuple

Mutant = namedtuple("Mutant", "name file old new test")
Test = namedtuple("Test", "program settings")

ORDERS = Test("orders", ())
TRAPS = Test("faults", (("CK_RUN_CASE", "traps"),))
LAPSES = Test("faults", (("CK_RUN_CASE", "lapses"),))
FOLLOW = Test("follow", ())
TREES = Test("faults", (("CK_RUN_CASE", "trees"),))
HOLES = Test("events", (("CK_RUN_CASE", "holes"),))
# Some of these tests fail by deadlocking, so they get less time.
FETCHES = Test("library", (("CK_RUN_CASE", "fetches"), ("CK_TIMEOUT_MULTIPLIER", "0.05")))


def steps(scenario):
    return Test("faults", (("CK_RUN_CASE", "steps"), ("SCENARIO", scenario)))


MUTANTS = [
    # Readers
    Mutant("the generation check of a plain get", "store/plain.h",
           "!snapshot_check_version(snapshot, version)", "false", ORDERS),
    Mutant("the second load of a slot in a plain get", "store/plain.h",
           "!snapshot_load_version(snapshot, version)", "($&, false)", TRAPS),
    Mutant("the second load of a slot", "store/snapshot.h",
           "shared_acquire(snapshot->place.slot) == snapshot->word", "true", ORDERS),
    Mutant("the generation check after copying a string", "types/get.c",
           "body_unpack(record, ...;", "$& if (sound) return LARDER_OK;", TRAPS),
    Mutant("the generation check after copying a chunk", "types/chain.c",
           "if (snapshot_intact(arena, &chunk))", "if (true)", ORDERS),
    Mutant("the generation check of a collection's head", "types/collection.c",
           "live && !snapshot_intact(it->arena, found)", "false", ORDERS),
    Mutant("raising a freed segment's generation", "log/segment.c",
           "shared_add(segment_generation, ...;", "", ORDERS),
    Mutant("ignoring tentative slots", "store/snapshot.c",
           "&& !(snapshot->word & SLOT_TENTATIVE)", "", ORDERS),
    Mutant("removing an expired item before the miss", "store/read.c",
           "only_look || arena->read_only", "true", TRAPS),
    Mutant("marking an expired item with no lane", "store/read.c",
           "snapshot->word | SLOT_DEAD", "snapshot->word", TRAPS),
    Mutant("a starved reader's pin", "types/get.c",
           "reader->losses >= LOSSES_BEFORE_PIN", "false", TRAPS),

    # Writers
    Mutant("checking the slot after a pin", "store/snapshot.h",
           "return snapshot_unchanged(arena, snapshot);", "return true;", TRAPS),
    Mutant("the pin", "log/lane.c",
           "pins->segment[pins->count++] = segment;", ";", TRAPS),
    Mutant("the cleaner's last look at the pins", "log/segment.c",
           "pins_have(&pins, segment)", "false", TRAPS),
    Mutant("passing over a pinned victim", "log/survey.c",
           "pins_have(&by->pins, segment)", "false", TRAPS),
    Mutant("the twin check", "store/insert.c",
           "without_twin(write, place->slot, claim)", "true", ORDERS),
    Mutant("ousting a tentative twin", "store/insert.c",
           "shared_cas(insert_oust, twin.place.slot, twin.word, 0)", "true", ORDERS),
    Mutant("the epoch check before an insert commits", "store/insert.c",
           "arena_epoch(arena) == write->epoch", "true", steps(" / add")),
    Mutant("the epoch check after a lookup", "store/write.c",
           "epoch != write->epoch", "false", ORDERS),
    Mutant("the conflict check of a slot's change", "index/index.c",
           "!slot_same(found, *seen)", "false", ORDERS),
    Mutant("the overflow counts", "index/index.c",
           "if (!place->step)", "if (true)", ORDERS),
    Mutant("keeping the chunks of a write under way", "store/chunks.c",
           "lanes_building(arena, chunk_id(chunk))", "false", ORDERS),
    Mutant("declaring a big write", "reclaim/write.c",
           "!admitted(arena, write->lane, bytes)", "false", TRAPS),
    Mutant("rehashing a batch's keys in another arena", "api/write.c",
           "ahead->hashed = index;", "", TRAPS),
    Mutant("the reserve", "reclaim/space.c",
           "write->epoch, reserve_of(arena))", "write->epoch, 0)", steps("incr pack / incr")),
    Mutant("the bound on waiting", "base/clock.c",
           "patience->stalled >= LARDER_BUSY_MS", "patience->stalled >= 9 * LARDER_BUSY_MS", TRAPS),
    Mutant("the bound on a search for space", "reclaim/victim.c",
           "past_round_limit(arena, effort) ? 0 :", "", TRAPS),

    # The tree
    Mutant("tree: the version check after copying a chunk", "tree/txn.c",
           "snapshot_intact(txn->arena, &chunk)", "true", TREES),
    Mutant("tree: the version check before caching a chunk", "tree/node_cache.c",
           "snapshot_intact(txn->arena, &chunk)", "true", TREES),
    Mutant("tree: checking the form of a copied node", "tree/txn.c",
           "!node_accept(node, style, length)", "($&, false)",
           Test("collections", (("CK_RUN_CASE", "damage"),))),
    Mutant("tree: keeping the nodes that the root reaches", "tree/reach.c",
           "entry->child == search->id", "false", TREES),
    Mutant("tree: keeping the blobs that a leaf names", "tree/reach.c",
           "has_chunk(arena, &entry->value, search->id)", "false", TREES),
    Mutant("tree: dropping the chunks that nothing reaches", "tree/reach.c",
           "reached || !txn_sound(&txn)", "true", TREES),
    Mutant("tree: marking retired chunks dead", "tree/txn.c",
           "chunk_mark_dead(txn->write, txn->retired[i]);", "", TREES),
    Mutant("tree: claiming writer priority", "types/priority.c",
           "priority->losses >= LOSSES_BEFORE_PRIORITY", "false", TREES),
    Mutant("tree: yielding to writer priority", "types/priority.c",
           "in_force(priority, write->arena, until)", "false", TREES),
    Mutant("tree: a starved reader's node cache", "types/collection.c",
           "node_cache_gather(...;", ";", TREES),
    Mutant("tree: a starved reader's pin", "types/collection.c",
           "reader_pin_take(...;", "", TREES),

    # The event ring
    Mutant("ring: the checksum", "events/ring.c",
           "seal == seal_of(arena, &ring, number, shape, event)", "true", HOLES),
    Mutant("ring: numbering an event before the removal", "store/supersede.c",
           "uint64_t number = ring_reserve(arena); bool won = ...;",
           "bool won = index_change(old->place.slot, &old->word, word);"
           "uint64_t number = ring_reserve(arena);", TRAPS),
    Mutant("ring: dropping a lapped writer's event", "events/ring.c",
           "shared_load(&ring.heads->events) - number > ring.capacity", "false", TRAPS),

    # The near cache
    Mutant("near: a reader's marking of a lapse", "arena/gate.c",
           "arena->read_only ?", "true ?", FOLLOW),
    Mutant("near: marking a lapse before a renewal", "arena/gate.c",
           "gate_check(arena);", "", FOLLOW),
    Mutant("near: the time limit", "arena/gate.h",
           "now < shared_acquire(...valid_until)", "true", LAPSES),
    Mutant("near: rechecking the gate after the time limit", "arena/gate.h",
           "&& arena_gate(arena) == gate", "", LAPSES),
    Mutant("near: rechecking the gate after a read", "near/read_through.c",
           "caa_likely(arena_gate(arena) == gate)", "true", LAPSES),
    Mutant("near: the clear that lifts the link", "near/link.c",
           "store_clear_lifting(arena, GATE_LAPSED);",
           "arena_header(arena)->gate &= ~GATE_LAPSED;", FOLLOW),
    Mutant("near: the clear that ends following", "near/link.c",
           "store_clear_lifting(arena, GATE_TIMED | GATE_LAPSED);",
           "arena_header(arena)->gate &= UINT32_MAX;", FOLLOW),
    Mutant("near: the ticket", "near/read_through.c",
           ".when = LARDER_IF_LEASED", ".when = LARDER_ALWAYS", FOLLOW),
    Mutant("near: having one follower", "near/link.c",
           "seen != arena_token(arena) && alive(arena, seen)", "false", FOLLOW),

    # Recovery
    Mutant("lane recovery", "reclaim/recover.c",
           "liveness_alive(&arena->liveness, owner)", "true", TRAPS),
    Mutant("telling the stopped from the dead", "reclaim/recover.c",
           "liveness_alive(&arena->liveness, owner)", "owner == arena_token(arena)", TRAPS),
    Mutant("finishing a dead cleaner's victim", "reclaim/recover.c",
           "lane_has(write, segment, PHASE_CLEANING)", "false", TRAPS),
    Mutant("sealing a segment that a dead lane had not noted", "reclaim/recover.c",
           "segment_seal(arena, segment, true);", ";", steps(" / set")),
    Mutant("recounting a dead writer's segments", "reclaim/recover.c",
           "segment_mark(arena, (uint32_t)suspects[i], STATE_LOOSE);", ";", TRAPS),
    Mutant("a dead writer's orphan bytes", "reclaim/recover.c",
           "orphans_add(arena, lane->orphan_bytes);", ";", steps("set_big / set_huge")),
    Mutant("a lapsed reader pin's orphan bytes", "store/reader_pins.c",
           "orphans_add(arena, kept);", "", TRAPS),
    Mutant("taking over a dead holder's lease", "types/lease.c",
           "liveness_alive(&arena->liveness, lease->field[FIELD_HOLDER])", "true",
           steps(" / lease")),
    Mutant("refusing the result of a broken lease", "types/lease.c",
           "&& same(current, token, CHAIN)", "", FETCHES),
    Mutant("keeping the chain through a takeover", "types/lease.c",
           "? old->field[FIELD_TOKEN]", "? with_part(0, CHAIN, store_mint(write))", FETCHES),
    Mutant("ignoring a late release", "types/lease.c",
           "bool holds = ...;", "bool holds = true;", FETCHES),
    Mutant("keeping a lease that has run out", "types/lease.c",
           "return MILLISECOND << ...;", "return token & 0;", FETCHES),
    Mutant("not waiting for a shallower holder", "types/lease.c",
           "part(token, DEPTH) < caller->progress->depth", "false", FETCHES),
    Mutant("looking again before replacing a rejected value", "types/lease.c",
           "!is_rejected(caller->progress, &write->found)", "false", ORDERS),
    Mutant("finishing a killed resize", "admin/resize/resize.c",
           "bool unfinished = shared_load(...;", "return; bool unfinished;",
           steps("set_big / grow")),
    Mutant("the second witness of a weak token's death", "arena/liveness.c",
           "return !token_process_ended(token);", "return false;", steps("set / daemonize set")),
    Mutant("mapping what the file has gained", "arena/arena.c",
           "!map_growth(arena)", "false", steps(" / daemonize add")),
    Mutant("checking that a rebuild was not cancelled", "admin/succession.c",
           "!is_successor(old, draft->id)", "false", steps("stock_spare / *")),
    Mutant("noticing a removal that was cut short", "admin/open.c",
           "ours.st_nlink == 0", "false", steps("set / remove")),
]
