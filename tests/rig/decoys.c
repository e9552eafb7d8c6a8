#include "rig/decoys.h"

#undef fail /* Check and the library each have one. */

#include "api/handle.h"
#include "index/migration.h"

#define PAGES_MAX 32
#define PAGE_BUCKETS 128 /* In the cache that stage_begin() makes. */

static struct decoy {
    uint32_t segment;
    bool planted;
    struct bucket copy[PAGE_BUCKETS];
} decoys[PAGES_MAX];

static unsigned count;

static void *bytes_of(const struct arena *arena, uint32_t segment)
{
    return arena_at(arena, layout_bytes(&arena->layout, segment));
}

void decoys_note(struct larder *cache)
{
    struct arena *arena = cache->arena;

    REQUIRE(page_buckets(arena) == PAGE_BUCKETS);
    decoys_collect(cache);
    for (uint32_t segment = arena->layout.first_segment; segment < log_end(arena); segment++) {
        if (state_phase(segment_state(arena, segment)) != PHASE_INDEX)
            continue;
        REQUIRE(count < PAGES_MAX);

        struct decoy *decoy = &decoys[count++];
        decoy->segment = segment;
        decoy->planted = false;
        memcpy(decoy->copy, bytes_of(arena, segment), sizeof decoy->copy);
        /* A claim that a drainer would oust, and an installer would zero. */
        decoy->copy[0].slot[BUCKET_SLOTS - 1] = slot_at_stage(slot_make(1, 0, 0), STAGE_CLAIM, 0);
    }
}

/* Takes the steps of a shrink that packs the pool. */
static bool withdraw(struct arena *arena, struct lane *lane, uint32_t segment)
{
    page_release(arena, NULL, segment);
    if (!segment_at(arena, segment)->written &&
        segment_take(arena, lane, segment, segment_state(arena, segment)))
        segment_free(arena, lane);
    return pool_withdraw(arena, 0, segment, segment + 1) == segment;
}

void decoys_plant(struct larder *cache)
{
    struct arena *arena = cache->arena;
    struct lane *lane = lane_try(arena);

    if (!lane)
        return;
    lane_unpin_all(lane);
    segment_put_back(arena, lane);
    for (struct decoy *decoy = decoys; decoy < decoys + count; decoy++)
        if ((decoy->planted = withdraw(arena, lane, decoy->segment)))
            memcpy(bytes_of(arena, decoy->segment), decoy->copy, sizeof decoy->copy);
    lane_release(lane);
}

void decoys_verify(struct larder *cache)
{
    for (const struct decoy *decoy = decoys; decoy < decoys + count; decoy++)
        if (decoy->planted &&
            memcmp(bytes_of(cache->arena, decoy->segment), decoy->copy, sizeof decoy->copy) != 0)
            ck_abort_msg("a page was written to after it had been reused");
}

void decoys_collect(struct larder *cache)
{
    decoys_verify(cache);
    for (const struct decoy *decoy = decoys; decoy < decoys + count; decoy++)
        if (decoy->planted)
            pool_provide(cache->arena, decoy->segment);
    count = 0;
}

OPERATION(note_pages, CHORE)
{
    decoys_note(act->cache);
    return LARDER_OK;
}

/* Migrates, and leaves decoys in the pages that were noted. */
OPERATION(betray, CHORE)
{
    operation_named("reindex")->run(act);
    decoys_plant(act->cache);
    return LARDER_OK;
}
