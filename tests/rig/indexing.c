#include "rig/indexing.h"

#undef fail /* Check and the library each have one. */

#include "api/handle.h"
#include "reclaim/effort.h"
#include "reclaim/sizing.h"
#include "reclaim/space.h"
#include "reclaim/write.h"

#define PAGE_HOLDS 0xf00 /* In a page's state. */
#define STEPS_MAX 100000 /* Only a livelock gets there. */

/* Does the work of so many buckets, or makes space for a page. Returns whether more can be done. */
static bool migrate(struct arena *arena, uint64_t buckets)
{
    struct effort effort = {.size = 1, .patient = true};
    enum migrated migrated = MIGRATED_NO_SPACE;
    struct write write;
    enum larder_status status = write_begin(&write, arena, NULL);

    while (status == LARDER_OK &&
           (migrated = store_migrate(&write, buckets, space_reserve(arena))) == MIGRATED_NO_SPACE)
        status = space_reclaim(&write, &effort);
    store_end(&write);
    return migrated == MIGRATED_SOME;
}

static void migrate_while(struct arena *arena, uint64_t hash, uint64_t buckets,
                          bool (*wanted)(struct arena *, uint64_t))
{
    for (unsigned steps = 0; wanted(arena, hash) && migrate(arena, buckets); steps++)
        REQUIRE(steps < STEPS_MAX);
}

static bool always(struct arena *arena, uint64_t hash)
{
    (void)arena, (void)hash;
    return true;
}

/* Is the hash's page of the old table still to be drained, in whole or in part? */
static bool not_passed(struct arena *arena, uint64_t hash)
{
    uint64_t shape = index_shape(arena);

    return route_of(arena, shape, hash).first == generation_of(shape);
}

static bool not_reached(struct arena *arena, uint64_t hash)
{
    return not_passed(arena, hash) && !route_of(arena, index_shape(arena), hash).draining;
}

static bool not_next(struct arena *arena, uint64_t hash)
{
    struct spot home;

    return not_passed(arena, hash) &&
           (not_reached(arena, hash) ||
            (home_find(arena, generation_of(index_shape(arena)), hash, &home) &&
             migration_ticket(arena, index_shape(arena), 0) < home.at));
}

static uint64_t hash_of(const struct larder *cache, const char *key)
{
    return arena_hash(cache->arena, S(key));
}

void indexing_finish(struct larder *cache)
{
    migrate_while(cache->arena, 0, 1024, always);
}

void indexing_plan(struct larder *cache, uint32_t pages)
{
    indexing_finish(cache);

    struct migration now = migration_read(cache->arena);
    migration_plan(cache->arena, &now, pages);
}

void indexing_approach(struct larder *cache, const char *key)
{
    migrate_while(cache->arena, hash_of(cache, key), 1, not_next);
}

static bool is_held(uint64_t state)
{
    return state_phase(state) == PHASE_INDEX && state & PAGE_HOLDS;
}

uint32_t indexing_pages_held(struct larder *cache)
{
    struct arena *arena = cache->arena;
    uint32_t held = 0;

    for (uint32_t segment = arena->layout.first_segment; segment < log_end(arena); segment++)
        held += is_held(segment_state(arena, segment));
    return held;
}

void indexing_assert_tidy(struct larder *cache)
{
    struct arena *arena = cache->arena;
    uint32_t pages = 0;
    struct place place;

    for (uint64_t position = 0; index_walk(arena, &position, &place);)
        REQUIRE(slot_stage(*place.slot) != STAGE_COPY && slot_stage(*place.slot) != STAGE_MOVED);
    indexing_finish(cache);
    for (uint32_t segment = arena->layout.first_segment; segment < log_end(arena); segment++) {
        uint64_t state = segment_state(arena, segment);

        pages += state_phase(state) == PHASE_INDEX &&
                 (!is_held(state) || page_is_needed(arena, segment));
    }
    REQUIRE(!migration_read(arena).new_pages);
    ck_assert_uint_eq(pages, migration_read(arena).pages);
}

static uint32_t pages_now(const struct act *act)
{
    struct migration now = migration_read(act->cache->arena);

    return now.new_pages ? now.new_pages : now.pages;
}

static uint32_t pages_needed(const struct act *act)
{
    return sizing_pages_for(act->cache->arena, index_used(act->cache->arena));
}

/* This and the next first make a table whose pages do not line up with those of the planned one. */
OPERATION(plan_growth, CHORE)
{
    uint32_t pages = pages_needed(act) + 2;

    indexing_plan(act->cache, pages);
    indexing_plan(act->cache, pages + 2);
    return LARDER_OK;
}

OPERATION(plan_shrinking, CHORE)
{
    uint32_t pages = MAX(pages_needed(act), 2);

    indexing_plan(act->cache, 2 * pages + 1);
    indexing_plan(act->cache, pages);
    return LARDER_OK;
}

/* Plans a table of about the size needed, but never of the present size. */
OPERATION(plan_change, CHORE)
{
    uint32_t pages = pages_needed(act) + (uint32_t)world_below(2);

    indexing_plan(act->cache, pages + (pages >= pages_now(act)));
    return LARDER_OK;
}

OPERATION(approach, CHORE)
{
    indexing_approach(act->cache, act->key);
    return LARDER_OK;
}

OPERATION(drain_bucket, CHORE)
{
    migrate(act->cache->arena, 1);
    return LARDER_OK;
}

/* Advances the frontier past the key's page. */
OPERATION(drain_page, CHORE)
{
    migrate_while(act->cache->arena, hash_of(act->cache, act->key), 32, not_passed);
    return LARDER_OK;
}

OPERATION(migrate, CHORE)
{
    indexing_finish(act->cache);
    return LARDER_OK;
}

/* Leaves none of the present pages in use. */
OPERATION(reindex, CHORE)
{
    operation_named("plan_change")->run(act);
    indexing_finish(act->cache);
    return LARDER_OK;
}
