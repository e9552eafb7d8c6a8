/*
 * One call, with a rival's whole story just before one of its accesses. Each access gets its turn,
 * apart from the later rounds of a loop.
 */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/handle.h"
#include "faults/scene.h"
#include "reclaim/recover.h"
#include "rig/decoys.h"
#include "rig/indexing.h"
#include "rig/residents.h"
#include "rig/stage.h"

#define SITES 4093
#define ROUNDS_TRIED 3      /* After so many, only the rounds whose numbers are powers of 2. */
#define ACCESSES_MAX 500000 /* Only a livelock gets there. */

/* Attaching recovers the dead, whose pins would keep the pages. */
#define REUSE "note_pages attach betray"
#define DRAINING "plan_growth approach"
#define HALF_MOVED DRAINING " drain_bucket@move_commit"

static const struct race {
    const char *given, *call, *rival;
    const char *finally;
    const char *policy; /* NULL is noeviction. */
    bool events, disk;
} races[] = {
    /* Readers */
    {"note_pages set_plain", "get", .rival = "betray"},
    {"note_pages set_plain", "exists", .rival = "betray"},
    {"set_plain note_pages set_plain", "get", .rival = "betray"},
    {"set_plain note_pages del", "exists", .rival = "betray"},
    {"set_plain " DRAINING, "get", .rival = "drain_bucket"},
    {"set_big " DRAINING, "get", .rival = "migrate"},
    {"set_plain " HALF_MOVED, "get", .rival = "set_plain"},
    {"set_plain", "get", REUSE, .policy = "allkeys-lfu"},
    {"note_pages settle_few", "scan", .rival = "betray"},
    {"settle_few plan_shrinking approach", "scan", .rival = "drain_page"},

    /* Marking an item expired */
    {"set_brief tick", "get_as_guest", .rival = REUSE},
    {"set_brief tick", "get_without_lane", .rival = REUSE},
    {"set_brief tick", "get_without_lane", .rival = "reindex reindex"},
    {"set_brief touch!index_change tick", "get_without_lane", "reindex", .finally = "resume"},
    {"set_brief tick " DRAINING, "get_without_lane", .rival = "drain_bucket@move_commit"},
    {"set_brief tick " HALF_MOVED, "get_without_lane", .rival = REUSE},

    /* Changing a slot */
    {"set_plain", "set_plain", .rival = REUSE},
    {"set_plain unpin", "set_plain", .rival = REUSE},
    {"set_plain note_pages set_plain", "set_plain", .rival = "betray"},
    {"incr incr note_pages set_plain unpin", "incr", .rival = "betray"},
    {"incr incr incr", "incr", REUSE, .policy = "allkeys-lfu"},
    {"incr incr note_pages incr set_plain betray", "incr", .rival = "incr"},
    {"crowd_bucket set", "del", .rival = REUSE},
    {"set_plain note_pages set_plain", "take", .rival = "betray"},
    {"set_plain " DRAINING, "del", .rival = "drain_bucket@move_clear"},
    {"set_plain " HALF_MOVED, "del", .rival = REUSE},
    {"plan_growth add_noted!insert_commit approach", "del",
     .rival = "resume drain_bucket@move_clear"},

    /* Inserting */
    {"set del unpin", "add_plain", .rival = REUSE},
    {"", "add_noted", .rival = REUSE},
    {"", "add_big", .rival = "reindex"},
    {"set del", "add_plain", .rival = "add_noted"},
    {"set del", "add_plain", .rival = "add_noted clear del"},
    {"crowd_bucket", "add_plain", .rival = "add_noted"},
    {"", "add_noted", "add_noted!insert_commit", .finally = "resume"},
    {"plan_growth set del", "add_plain", .rival = "approach add_noted"},
    {"plan_growth add_noted@insert_commit approach", "add_noted", .rival = REUSE},

    /* Moving a key */
    {"set_plain " DRAINING, "drain_bucket", .rival = "set_plain"},
    {"set_plain " DRAINING, "drain_bucket", .rival = "del add_plain"},
    {"set_plain " DRAINING, "drain_bucket", .rival = REUSE},
    {"set_plain " DRAINING, "drain_bucket", .rival = "drain_page@move_clear"},
    {"set_plain " HALF_MOVED, "drain_page", .rival = REUSE},

    /* Planning, installing and advancing */
    {"set_plain", "plan_change", .rival = "plan_shrinking"},
    {"set_plain plan_growth", "drain_bucket", .rival = REUSE},
    {"set_plain plan_growth", "drain_bucket", .rival = "migrate plan_change approach drain_page"},
    {"set_plain plan_growth", "drain_bucket", .rival = "reindex reindex"},

    /* Cleaning */
    {"note_pages set_plain", "clean_key", .rival = "betray"},
    {"set_plain", "clean_key", .rival = DRAINING " drain_bucket"},
    {"plan_growth migrate settle_few set_plain", "evict_key", REUSE, .policy = "adaptive"},
    {"set_plain", "evict_key", REUSE, .policy = "adaptive"},
    {"set_big slice", "clean_key", .rival = "clear set"},
    {"set_huge del@index_change:2 attach set_big", "sweep", .rival = "set_big clean_key"},

    /* Cells */
    {"incr incr", "incr", .rival = "incr"},
    {"incr incr", "incr", .rival = "touch_brief"},
    {"incr incr slice_elsewhere", "incr", .rival = "clean_key@index_change"},
    {"incr incr", "incr_far", .rival = "incr"},
    {"incr incr", "touch_brief", .rival = "incr"},
    {"incr incr", "append_digit", .rival = "incr"},
    {"incr incr", "take", .rival = "incr"},
    {"incr incr", "read_token", .rival = "incr"},
    {"incr incr", "watch", .rival = "incr"},
    {"incr incr", "clean_key", .rival = "incr"},
    {"incr incr", "step_unless_even", .rival = "check incr"},
    {"incr incr", "incr_float", .rival = "incr"},
    {"incr incr", "swap", .rival = "incr"},

    /* Reading parts of a value where they lie */
    {"set_big", "get_range", .rival = "del pack pack"},
    {"set_big append append", "get_range", .rival = "append append pack pack"},
    {"set_big append", "append", .rival = "append"},
    {"set", "get_range", .rival = "del pack pack"},
    {"hset_few", "hget", .rival = "del pack pack"},
    {"hset_many", "hget", .rival = "del pack pack"},
    {"hset_many", "hget", .rival = REUSE},
    {"hset_many", "hset", .rival = REUSE},
    {"hset_many", "hset", .rival = "clean_key"},

    /* Transactions */
    {"incr incr", "txn_counter", .rival = "incr"},
    {"", "txn_string", .rival = "add"},
    {"set", "txn_read", .rival = "del pack pack"},
    {"set", "txn_string", .rival = "touch_brief"},
    {"set_big", "txn_touch", .rival = "set_big clean_key"},
    {"hset_many", "txn_hash_blob", .rival = "clean_key"},
    {"", "txn_list", "clear", .finally = "pack"},

    /* Locks and rate limits */
    {"", "lock", .rival = "lock"},
    {"lock unlock", "lock", .rival = "lock clear clean_lock"},
    {"lock unlock", "lock", .rival = "lock unlock"},
    {"lock clear", "clean_lock", .rival = "clear lock"},
    {"lock_brief", "holder", .rival = "adopt extend tick"},
    {"rate", "rate", .rival = "rate rate"},

    /* The disk tier */
    {"set_medium spill_key", "get", "set_medium spill_key", .policy = "clock", .disk = true},
    {"set_medium spill_key", "append", "set_medium spill_key", .policy = "clock", .disk = true},
    {"set_medium spill_key", "get", "del", .policy = "clock", .disk = true},
    {"set_medium", "spill_key", "set_medium", .policy = "clock", .disk = true},
    {"set_medium", "spill_key", "touch_brief", "tick", .policy = "clock", .disk = true},

    /* Lost wakes */
    {"", "await_lpop", .rival = "lpush"},
    {"await_lpop", "lpush", .rival = "await_lpop await_lpop"},
    {"await_lpop set", "txn_new_list", .rival = "exists"},
    {"", "import_list", .rival = "await_lpop set"},
    {"lease", "step", .rival = "del"},
    {"lease", "step", .rival = "clear"},
    {"set_brief tick", "await_passively", .rival = "get", .events = true},
    {"lock", "await_lock", .rival = "adopt unlock"},
    {"set_plain", "await_event", .rival = "set_fleeting", .events = true},
    {"set_plain", "await_event", .rival = "set_fleeting listen", .events = true},
    {"", "put_fleeting", .rival = "await_event", .events = true},
    {"recycle set_fleeting set_brief", "await_event", .rival = "clean_key recycle", .events = true},
};

static struct turn {
    struct larder *cache;
    const struct race *race;
    unsigned wanted, tried, accesses;
    unsigned visits[SITES];
} turn;

static void before_access(const char *point, uintptr_t site)
{
    unsigned round = ++turn.visits[site % SITES];

    decoys_verify(turn.cache);
    if (++turn.accesses > ACCESSES_MAX)
        ck_abort_msg("the call makes no progress");
    if ((round > ROUNDS_TRIED && round & (round - 1)) || ++turn.tried != turn.wanted)
        return;
    stage_announce("given \"%s\", when \"%s\" meets \"%s\" at %s, in turn %u", turn.race->given,
                   turn.race->call, turn.race->rival, point, turn.wanted);
    world.before = NULL;
    story_run(turn.cache, RIVAL, turn.race->rival);
    world.before = before_access;
}

static void set_scene(const struct race *race)
{
    struct larder *cache = (race->disk     ? stage_begin_with_disk
                            : race->events ? stage_begin
                                           : stage_begin_without_events)(
        1, race->policy ? race->policy : "noeviction");

    OK(larder_set_sampling(cache, false));
    trial_begin();
    /* Only the stories drain and clean. */
    for (unsigned number = 0; number < cache->arena->layout.lanes; number++)
        lane_at(cache->arena, number)->upkeep.ahead = INT32_MAX;
    scene_save(cache);
}

/* Returns false if the call ended before the rival's turn. */
static bool run(const struct race *race, unsigned wanted)
{
    struct larder *cache = scene_restore();

    stage_announce("given \"%s\", when \"%s\"", race->given, race->call);
    story_run(cache, SURVIVOR, race->given);
    turn = (struct turn){cache, race, .wanted = wanted};
    world.before = before_access;
    story_run(cache, VICTIM, race->call);
    world.before = NULL;
    if (turn.tried < wanted)
        story_run(cache, RIVAL, race->rival);
    story_run(cache, SURVIVOR, race->finally);
    decoys_collect(cache);
    story_run(cache, SURVIVOR, "check observe");
    recover_all(cache->arena);
    indexing_assert_tidy(cache);
    story_run(cache, SURVIVOR, "check observe");
    history_check(&trial->history);
    residents_verify(cache, !race->policy);
    return turn.tried >= wanted;
}

static bool asked_for(const struct race *race)
{
    const char *pattern = getenv("RACE");
    char title[256];

    snprintf(title, sizeof title, "%s / %s / %s", race->given, race->call, race->rival);
    return !pattern || fnmatch(pattern, title, FNM_EXTMATCH) == 0;
}

TEST_EACH(a_call_is_right_wherever_its_rival_comes, COUNT(races))
{
    unsigned wanted = 1;

    if (!asked_for(&races[_i]))
        return;
    set_scene(&races[_i]);
    while (run(&races[_i], wanted))
        wanted++;
    ck_assert_uint_gt(wanted, 5);
    stage_end();
}
