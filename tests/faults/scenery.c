/* Operations that only prepare a cache for a scenario. */
#include <limits.h>
#include <sys/mman.h>

#include "api/handle.h"
#include "reclaim/victim.h"
#include "reclaim/write.h"
#include "rig/fillers.h"
#include "rig/stage.h"
#include "store/reader_pins.h"
#include "support/daemon.h"

#define BALLAST "ballast"

/* Writes about three times what the log holds. */
OPERATION(lap, CHORE)
{
    fillers_churn(act->cache, 5 * arena_size(act->cache->arena) / 2);
    return LARDER_OK;
}

/* Uses the whole log, so that every segment that is cleaned has live records to copy. */
OPERATION(pack, CHORE)
{
    fillers_start(act->cache, 500 * KIB);
    fillers_churn(act->cache, 500 * KIB);
    return LARDER_OK;
}

/* Writes more than fits, and reads some of it. */
OPERATION(flood, CHORE)
{
    fillers_start(act->cache, 3 * arena_size(act->cache->arena) / 2);
    fillers_churn(act->cache, 300 * KIB);
    return LARDER_OK;
}

OPERATION(read_much, CHORE)
{
    fillers_verify(act->cache, false);
    fillers_verify(act->cache, false);
    return LARDER_OK;
}

/* Stores ballast until not even a little more fits. */
OPERATION(fill_up, CHORE)
{
    static const char value[1000];
    struct {
        char prefix[sizeof BALLAST];
        uint64_t number;
    } key = {BALLAST, 0};

    for (size_t length = sizeof value; length > 0; length /= 4)
        while (larder_set(act->cache, &key, sizeof key, value, length, 0) == LARDER_OK)
            key.number++;
    return LARDER_OK;
}

OPERATION(unload, CHORE)
{
    return larder_del_prefix(act->cache, S(BALLAST), NULL);
}

/* Between these two, all that is written goes to the late segments of a grown cache. */
static uint32_t hidden;

OPERATION(hide_early, CHORE)
{
    struct arena *arena = act->cache->arena;

    for (hidden = 0; pool_withdraw(arena, 0, 0, arena->layout.table_block) != NO_SEGMENT;)
        hidden++;
    return LARDER_OK;
}

OPERATION(show_early, CHORE)
{
    struct arena *arena = act->cache->arena;

    for (uint32_t segment = arena->layout.first_segment; hidden > 0; segment++) {
        if (state_phase(segment_state(arena, segment)) == PHASE_ABSENT) {
            pool_provide(arena, segment);
            hidden--;
        }
    }
    return LARDER_OK;
}

/* As after many deaths, the count of slots in use is far too high. */
OPERATION(miscount, CHORE)
{
    index_control(act->cache->arena)->used += 20000;
    return LARDER_OK;
}

/* Evicts as after a long run of warm victims, when the next one is searched for. */
OPERATION(search_victim, CHORE | LOSSY)
{
    struct survey survey;
    struct write write;

    OK(write_begin(&write, act->cache->arena, NULL));
    segment_put_back(write.arena, write.lane);
    write.lane->upkeep.evictions = 40;
    while (!log_survey(write.arena, write.lane, UINT_MAX, &survey) ||
           victim_take(&write, &survey, false) == PICK_AGAIN)
        continue;
    if (write.lane->victim)
        clean_finish(&write);
    store_end(&write);
    return LARDER_OK;
}

/* The fast paths leave their pins in the lane, where they would protect its next holder too. */
OPERATION(unpin, CHORE)
{
    lane_unpin_all(lane_at(act->cache->arena, 0));
    return LARDER_OK;
}

OPERATION(crowd_bucket, CHORE)
{
    stage_crowd_bucket(act->cache);
    return LARDER_OK;
}

/* Moves the clock far enough that a reader pin must be renewed. */
OPERATION(linger, CHORE)
{
    *world.now += SECOND / 3;
    return LARDER_OK;
}

/* Acts as a reader that had to start over twice, took a reader pin, and was then stopped. */
OPERATION(take_reader_pin, CHORE)
{
    struct arena *arena = act->cache->arena;
    struct key key = key_make(arena, S(act->key));
    struct snapshot head;

    REQUIRE(snapshot_find(arena, &key, SPACE_KEYS, &head));

    struct descriptor descriptor = record_descriptor(&head.record);
    reader_pin_take(arena, &(struct reader_pin){0}, head.record.kind, &descriptor);
    return LARDER_OK;
}

/* Acts as a writer that died just after it had pinned a segment that is being cleaned. */
OPERATION(pin_victim, CHORE)
{
    struct arena *arena = act->cache->arena;

    for (uint32_t segment = arena->layout.first_segment; segment < log_end(arena); segment++)
        if (state_phase(segment_state(arena, segment)) == PHASE_CLEANING)
            *lane_at(arena, 5) = (struct lane){.owner = 1, .pin = {segment}};
    return LARDER_OK;
}

/* Only damage leaves a dead lane with a segment that is not open to it. */
OPERATION(strand_lane, CHORE)
{
    struct arena *arena = act->cache->arena;

    *lane_at(arena, 2) = (struct lane){.owner = 1, .open = {log_end(arena) - 1}};
    return LARDER_OK;
}

/* Puts this process in the state of a daemon that gave up root, forked, and closed everything. */
OPERATION(daemonize, CHORE)
{
    struct credentials *credentials = act->cache->arena->liveness.credentials;

    REQUIRE(munmap(credentials->anchor, 1) == 0);
    *credentials = (struct credentials){0};
    close_cache_descriptors();
    forbid_opening(true);
    return arena_need_token(act->cache->arena);
}

static struct larder *open_declaring(struct larder_options options)
{
    struct larder *cache;

    OK(larder_open("test", &options, &cache));
    return cache;
}

/* Acts as a worker after a reload, whose writes lower the size. */
OPERATION(lower_by_slices, CHORE | LOSSY | CHANGES_FILES)
{
    const uint64_t size = 2 * MIB - 64 * KIB;
    struct larder *cache =
        open_declaring((struct larder_options){.size = size, .creation = LARDER_CREATE_ON_WRITE});

    for (unsigned write = 0; write < 6; write++)
        OK(larder_set(cache, S(BALLAST), S("x"), 0));
    REQUIRE(info_of(cache).size == size);
    larder_close(cache);
    return LARDER_OK;
}

OPERATION(override_pending, CHORE | CHANGES_FILES)
{
    struct larder *larger = open_declaring((struct larder_options){.size = MIB + 64 * KIB});
    struct larder *smaller = open_declaring((struct larder_options){.size = MIB + 32 * KIB});

    OK(larder_resize(larger, MIB + 96 * KIB));
    larder_close(smaller);
    larder_close(larger);
    return LARDER_OK;
}
