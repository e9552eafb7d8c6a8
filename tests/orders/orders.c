/*
 * A seed makes one tiny cache, and plays many rounds in it. In each, two or three
 * callers run a few operations on colliding keys, and the history must be linearizable.
 */
#include <inttypes.h>

#include "api/handle.h"
#include "orders/scheduler.h"
#include "rig/decoys.h"
#include "rig/fillers.h"
#include "rig/history.h"
#include "rig/indexing.h"
#include "rig/platter.h"
#include "rig/residents.h"
#include "rig/spills.h"
#include "rig/stage.h"
#include "support/workers.h"

#define ROUNDS 100
#define AIMED_ROUNDS 25 /* In a setup that migrates or has a family, and so meets races sooner. */
#define SEEDS 40
#define PARTS 10 /* Each has the time limit of a test. */
#define LINES_MAX 3
#define OBSERVER ACTORS_MAX /* The caller that sets up a round and reads its outcome. */

static const struct setup {
    const char *policy;
    uint32_t segments;     /* So few that one operation can turn the log over, or 0 for all. */
    uint64_t fillers;      /* Bytes. */
    const char *extras[6]; /* Operations to draw besides those of the round's family. */
    bool followed;         /* The first actor is its follower. */
    bool migrates;         /* Most rounds start with the keys about to move in the index. */
    bool expires;          /* Most rounds start with a key that has expired, or soon will. */
    bool no_events;
    bool disk;       /* Most rounds start with a long value, which is often on the disk. */
    bool roomy;      /* Only a LOSSY operation loses a key, whatever the policy. */
    unsigned family; /* Of most rounds, or 0. */
    unsigned residents;
} setups[] = {
    {"noeviction", 16, 20 * KIB, .extras = {"churn"}},
    {"noeviction", 16, 20 * KIB, .extras = {"churn", "clear"}},
    {"noeviction", 16, 20 * KIB, .extras = {"churn"}, .followed = true},
    {"noeviction", 36, 150 * KIB, .extras = {"churn"}},
    {"adaptive", 16, 200 * KIB, .extras = {"churn"}, .no_events = true},
    {"adaptive", 36, 400 * KIB, .extras = {"churn", "clear", "switch_policy"}},
    {"volatile-lru", 20, 150 * KIB, .extras = {"churn"}},
    {"adaptive", 0, 2 * MIB, .extras = {"churn", "grow", "shrink"}},

    /* Migrations */
    {"noeviction", 24, 10 * KIB, .extras = {"drain_bucket", "drain_bucket", "drain_page"},
     .migrates = true, .family = STRINGS},
    {"noeviction", 40, 10 * KIB, .extras = {"drain_bucket", "drain_page", "reindex", "scan"},
     .migrates = true, .residents = 12},
    {"allkeys-lfu", 24, 10 * KIB,
     .extras = {"drain_bucket", "drain_page", "reindex", "evict_key", "clear"}, .migrates = true,
     .no_events = true},
    {"noeviction", 24, 10 * KIB,
     .extras = {"drain_bucket", "reindex", "get_as_guest", "get_without_lane", "touch", "tick"},
     .migrates = true, .expires = true, .family = STRINGS},

    /* Slices of cleaning and sweeping, and cells */
    {"noeviction", 24, 10 * KIB,
     .extras = {"slice", "slice_elsewhere", "clean_key", "sweep", "clear"}, .migrates = true},
    {"noeviction", 40, 10 * KIB, .extras = {"incr", "incr", "drain_bucket"}, .migrates = true,
     .family = COUNTERS},

    /* Locks, rate limits, waiters, and transactions that claim priority */
    {"adaptive", 16, 200 * KIB, .extras = {"churn", "clear", "tick", "clean_lock"},
     .family = LOCKING},
    {"noeviction", 16, 20 * KIB, .extras = {"churn", "clear", "del"}, .family = RATES},
    {"noeviction", 24, 10 * KIB,
     .extras = {"await_lpop", "await_lpop", "del", "lpush", "await_event", "put_fleeting"},
     .family = LISTS},
    {"noeviction", 24, 10 * KIB, .extras = {"txn_slow", "txn_slow", "txn_slow", "incr"},
     .family = COUNTERS},

    /* The disk tier */
    {"clock", 0, 10 * KIB,
     .extras = {"spill_key", "spill_key", "spill_key", "set_medium", "clear", "clean_key"},
     .disk = true, .roomy = true, .family = STRINGS},
    {"clock", 0, 10 * KIB,
     .extras = {"spill_key", "spill_key", "protect", "protect", "unprotect", "spill_key_in_vain"},
     .disk = true, .roomy = true, .family = STRINGS},
    {"clock", 0, 10 * KIB,
     .extras = {"spill_key", "damage_disk", "lap_disk", "get_in_vain", "append_in_vain",
                "lease_in_vain"},
     .disk = true, .roomy = true, .family = STRINGS},
    {"adaptive", 24, 300 * KIB, .extras = {"churn", "spill_key", "spill_ahead", "maintain", "tick"},
     .disk = true, .family = STRINGS},
};

static struct larder *handles[CALLERS];
static struct history history;
static bool fillers_kept;

static struct script {
    unsigned count;
    struct line {
        const struct operation *operation;
        unsigned key;
    } lines[LINES_MAX];
} scripts[ACTORS_MAX];

static void act(unsigned actor)
{
    for (unsigned i = 0; i < scripts[actor].count; i++) {
        const struct line *line = &scripts[actor].lines[i];

        history_call(&history, handles[actor], actor, line->operation, line->key);
        scheduler_pause();
    }
}

/* Closing a handle drops its liveness lock, as a death does. */
static void die(unsigned actor)
{
    platter_error = 0;
    larder_close(handles[actor]);
    handles[actor] = NULL;
    history_death(&history, actor);
}

static bool a_lane_is_free(void)
{
    struct lane *lane = lane_try(handles[OBSERVER]->arena);

    if (lane)
        lane_release(lane);
    return lane;
}

/* Reuses every segment while the actors are paused, if they have left a lane free. */
static void turn_over(void)
{
    struct larder *cache = handles[OBSERVER];

    if (a_lane_is_free())
        fillers_churn(cache, 3 * log_segments(cache->arena) * segment_bytes(cache->arena) / 2);
}

/* Migrates while the actors are paused, and leaves decoys in the pages that they were using. */
static void betray(void)
{
    if (!a_lane_is_free())
        return;
    decoys_note(handles[OBSERVER]);
    history_call(&history, handles[OBSERVER], OBSERVER, operation_named("betray"), 0);
}

static const struct operation *draw_operation(const struct setup *setup, unsigned family,
                                              unsigned actor)
{
    unsigned extras = 3;

    while (extras < COUNT(setup->extras) && setup->extras[extras])
        extras++;

    const char *extra = setup->extras[world_below(extras)];

    if (setup->followed && actor == 0)
        return operation_draw(FOLLOWER, 0);
    if (extra && world_below(3) == 0)
        return operation_named(extra);
    /* A follower reads the clock before it renews. */
    return operation_draw(family, READS_CLOCK | (setup->followed ? TICKS : 0));
}

/* Most calls are on one key, or they would seldom meet. */
static unsigned draw_key(void)
{
    return world_below(4) ? 0 : (unsigned)world_below(KEYS);
}

static void write_scripts(const struct setup *setup, unsigned family)
{
    for (unsigned actor = 0; actor < ACTORS_MAX; actor++) {
        scripts[actor].count = 1 + (unsigned)world_below(LINES_MAX);
        for (unsigned i = 0; i < LINES_MAX; i++)
            scripts[actor].lines[i] =
                (struct line){draw_operation(setup, family, actor), draw_key()};
    }
}

static void observer_runs(const char *first, const char *second)
{
    history_call(&history, handles[OBSERVER], OBSERVER, operation_named(first), 0);
    history_call(&history, handles[OBSERVER], OBSERVER, operation_named(second), 0);
}

/* Runs a few operations on the keys first, and lets their records age toward the cleaner. */
static void set_scene(const struct setup *setup, unsigned family)
{
    if (setup->followed)
        larder_unfollow(handles[0]);
    keys_reset(handles[OBSERVER]);
    if (setup->followed) {
        history_call(&history, handles[0], 0, operation_named("follow"), 0);
        history_call(&history, handles[0], 0, operation_named("renew"), 0);
    }
    for (uint64_t left = world_below(6); left > 0; left--) {
        unsigned caller = (unsigned)world_below(ACTORS_MAX);

        history_call(&history, handles[caller], caller, operation_draw(family, CHORE), draw_key());
    }
    if (setup->family == COUNTERS)
        observer_runs("incr", "incr");
    if (setup->disk && world_below(4))
        observer_runs(world_below(2) ? "set_big" : "set_medium",
                      world_below(2) ? "spill_key" : "exists");
    if (setup->expires && world_below(4))
        observer_runs("set_brief", world_below(2) ? "tick" : "exists");
    if (setup->migrates && world_below(4))
        observer_runs("plan_change", "approach");
    else if (world_below(2))
        fillers_churn(handles[OBSERVER], world_below(60 * KIB));
}

static void play_round(const struct setup *setup, unsigned round)
{
    unsigned family = setup->family && world_below(4) ? setup->family : operation_draw_family();

    for (unsigned caller = 0; caller < CALLERS; caller++)
        if (!handles[caller])
            OK(larder_open("test", NULL, &handles[caller]));
    history = (struct history){.lossy = strcmp(setup->policy, "noeviction") != 0 && !setup->roomy,
                               .first_number = round * CALLS_MAX};
    set_scene(setup, family);
    write_scripts(setup, family);

    struct play play = {.actors = 2 + (unsigned)world_below(2), .act = act};
    play.die = world_below(5) ? NULL : die;
    play.interlude = setup->segments && setup->segments <= 24 ? turn_over : NULL;
    if (setup->migrates && (!play.interlude || world_below(3)))
        play.interlude = betray;
    scheduler_run(&play);
    decoys_collect(handles[OBSERVER]);
    if (setup->disk)
        spills_verify(handles[OBSERVER]);

    /* A damaged value is described until it is read, and `observe` does both. */
    for (unsigned key = 0; setup->disk && key < KEYS; key++)
        history_call(&history, handles[OBSERVER], OBSERVER, operation_named("get"), key);
    for (unsigned key = 0; key < KEYS; key++)
        history_call(&history, handles[OBSERVER], OBSERVER, operation_named("observe"), key);
    history_check(&history);
    fillers_kept &= !history_has(&history, WIPES);
    assert_sound(handles[OBSERVER]);
}

static void play_seed(const struct setup *setup, uint64_t seed)
{
    struct larder *cache = handles[OBSERVER] =
        (setup->disk        ? stage_begin_with_disk
         : setup->no_events ? stage_begin_without_events
                            : stage_begin)(seed, setup->policy);

    while (setup->segments && log_segments(cache->arena) > setup->segments + 1)
        pool_withdraw(cache->arena, 0, 0, UINT32_MAX);
    if (seed / 100 % 2)
        stage_crowd_bucket(cache);
    OK(larder_set_sampling(cache, seed / 100 % 4 == 0));
    fillers_kept = strcmp(setup->policy, "noeviction") == 0 || strstr(setup->policy, "volatile");
    residents_start(cache, setup->residents);
    fillers_start(cache, setup->fillers);
    for (unsigned round = 0; round < (setup->migrates || setup->family ? AIMED_ROUNDS : ROUNDS);
         round++) {
        stage_announce("round %u; replay it with `make test-orders SEED=%" PRIu64 "`", round, seed);
        play_round(setup, round);
    }
    fillers_verify(cache, fillers_kept);
    residents_verify(cache, fillers_kept);
    for (unsigned caller = 0; caller < CALLERS; caller++) {
        larder_close(handles[caller]);
        handles[caller] = NULL;
    }
    OK(larder_open("test", NULL, &cache)); /* Opening recovers the lanes of the dead. */
    indexing_assert_tidy(cache);
    larder_close(cache);
}

/* Shared by the tests below, so that the first failure ends the search. */
static bool *searching;

__attribute__((constructor)) static void prepare_search(void)
{
    searching = shared_memory(sizeof *searching);
}

/* A seed's last two digits name its setup. */
TEST_EACH(every_history_is_linearizable, PARTS)
{
    uint64_t only = stage_setting("SEED", 0), seeds = stage_setting("SEEDS", SEEDS);

    if (*searching || (only && _i > 0))
        return;
    *searching = true;
    if (only)
        play_seed(&setups[only % 100 % COUNT(setups)], only);
    for (uint64_t n = 1 + (uint64_t)_i; !only && n <= seeds; n += PARTS)
        for (size_t setup = 0; setup < COUNT(setups); setup++)
            play_seed(&setups[setup], n * 100 + setup);
    *searching = false;
    stage_end();
}
