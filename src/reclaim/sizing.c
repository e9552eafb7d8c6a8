#include "reclaim/sizing.h"

#include "base/random.h"
#include "reclaim/clean.h"
#include "reclaim/space.h"

/* Loads, in percent. A fuller table slows evicting sets and misses, and an emptier one wastes
 * pages. */
#define LOAD_LOW 68
#define LOAD_AIM 75
#define LOAD_HIGH 82
#define LOAD_MAX 88

#define SHRINK_RATIO_MAX 16
#define COUNTED_BUCKETS 2048
#define SURVEY_GROUPS 256
#define SLICE_BUCKETS 256

static uint64_t page_slots(const struct arena *arena)
{
    return (uint64_t)page_buckets(arena) * BUCKET_SLOTS;
}

static uint32_t pages_at(const struct arena *arena, uint64_t slots, unsigned load)
{
    return (uint32_t)MIN(slots / (page_slots(arena) * load / 100) + 1, arena->layout.blocks_max);
}

uint32_t sizing_pages_for(const struct arena *arena, uint64_t slots)
{
    return pages_at(arena, slots, LOAD_AIM);
}

static bool load_over(const struct arena *arena, uint32_t pages, unsigned load)
{
    return index_used(arena) > page_slots(arena) * pages * load / 100;
}

bool sizing_overloaded(const struct arena *arena)
{
    struct migration now = migration_read(arena);

    return load_over(arena, MAX(now.pages, now.new_pages), LOAD_MAX + 4);
}

/*
 * Deaths and damage can make the count of slots drift, so it is checked against a sample before
 * each migration. Returns false if it had to be corrected.
 */
static bool count_holds(struct arena *arena, const struct migration *now)
{
    uint32_t buckets = MIN(page_buckets(arena), COUNTED_BUCKETS), first = random_below(now->pages);
    uint32_t pages = MIN(COUNTED_BUCKETS / buckets, now->pages);
    uint64_t found = 0;
    struct spot spot;

    for (uint32_t i = 0; i < pages; i++) {
        if (!page_find(arena, generation_of(now->shape), (first + i) % now->pages, &spot))
            return shape_holds(arena, now->shape);
        for (uint32_t at = 0; at < buckets; at++)
            found += (unsigned)__builtin_popcount(bucket_occupied(&spot.page[at]));
    }
    found = found * (page_buckets(arena) / buckets) * now->pages / MAX(pages, 1);

    uint64_t *used = &index_control(arena)->used, counted = shared_load(used);
    uint64_t tolerance = page_slots(arena) * now->pages / 16;
    if (found - counted + tolerance <= 2 * tolerance)
        return true;
    if (shape_holds(arena, now->shape))
        (void)shared_cas(sizing_recount, used, counted, found);
    return false;
}

/* The pool is read after the plan's word, so that a resizer's veto covers it. */
static uint32_t pages_max(const struct arena *arena)
{
    return MAX(log_segments(arena) / 2, 1);
}

void sizing_plan(struct arena *arena, const struct migration *now, uint32_t pages)
{
    if (!now->new_pages && count_holds(arena, now))
        migration_plan(arena, now, MAX(pages, now->pages / SHRINK_RATIO_MAX));
}

/* The pages that the index would need once the pool is full of items like the present ones. */
static uint32_t pages_when_full(struct write *write, uint32_t pages_now)
{
    struct arena *arena = write->arena;
    struct survey survey;

    log_survey(arena, write->lane, SURVEY_GROUPS, &survey);
    if (!survey.complete)
        return pages_now + pages_now / 4;
    return (uint32_t)((uint64_t)log_segments(arena) * pages_now /
                      (pages_now + (survey.live >> arena->layout.shift) + QUEUES));
}

bool sizing_grow(struct write *write)
{
    struct arena *arena = write->arena;
    struct migration now = migration_read(arena);

    if (caa_likely(now.new_pages || !load_over(arena, now.pages, LOAD_HIGH)))
        return true;
    if (now.pages >= pages_max(arena))
        return !load_over(arena, now.pages, LOAD_MAX) || !count_holds(arena, &now);

    uint32_t least = MAX(sizing_pages_for(arena, index_used(arena)), now.pages + 1);
    uint32_t pages = MAX(least, pages_when_full(write, least));
    sizing_plan(arena, &now, MIN(MIN(pages, now.pages + (now.pages + 1) / 2), pages_max(arena)));
    return true;
}

/* Do the live records and the index fill all but a twelfth of the pool? Asked only now and then. */
static bool pool_nearly_full(struct write *write, uint32_t pages)
{
    struct arena *arena = write->arena;
    uint32_t segments = log_segments(arena);
    uint64_t *asked = &write->lane->upkeep.sized_at, sequence = log_sequence(arena);
    struct survey survey;

    if (pool_free(arena) > segments / 12 + space_reserve(arena) ||
        sequence - *asked <= MIN(segments / 128, 16))
        return false;
    shared_store(sizing_date, asked, sequence);
    log_survey(arena, write->lane, SURVEY_GROUPS, &survey);
    return survey.complete && (survey.live >> arena->layout.shift) + pages >=
                                  less(segments - segments / 12, space_reserve(arena) + QUEUES);
}

/*
 * The number of items swings as big values come and go, and each migration forgets the ghosts. So a
 * small gain waits until half of the log has been written since the last one.
 */
void sizing_shrink(struct write *write, bool evicting)
{
    struct arena *arena = write->arena;
    struct migration now = migration_read(arena);

    if (caa_likely(now.new_pages || load_over(arena, now.pages, LOAD_LOW)))
        return;

    uint32_t segments = log_segments(arena), pages = sizing_pages_for(arena, index_used(arena));
    uint64_t since = log_sequence(arena) - shared_load(&index_control(arena)->planned_at);
    if (pages + segments / 1024 < now.pages && (2 * pages <= now.pages || since > segments / 2) &&
        (evicting || pool_nearly_full(write, now.pages)))
        sizing_plan(arena, &now, pages);
}

/* Frees a page that the index has given up. */
static bool free_old_page(struct write *write)
{
    struct verdict verdict = verdict_to_compact(write->arena);
    struct survey survey;

    if (write->lane->victim)
        return clean_finish(write);
    while (!log_survey(write->arena, write->lane, SURVEY_GROUPS, &survey))
        continue;
    return survey.gain >= segment_bytes(write->arena) &&
           clean_begin(write, survey.best[RANK_RICHEST], &verdict) && clean_finish(write);
}

bool sizing_migrate(struct write *write, unsigned keep)
{
    return store_migrate(write, SLICE_BUCKETS, keep) != MIGRATED_NO_SPACE || free_old_page(write);
}

bool sizing_relieve(struct write *write)
{
    struct arena *arena = write->arena;
    struct migration now = migration_read(arena);

    if (!now.new_pages) {
        count_holds(arena, &now);
        sizing_grow(write);
        now = migration_read(arena);
    }
    return now.new_pages && sizing_migrate(write, write->filling ? 1 : space_reserve(arena));
}

bool sizing_release(struct write *write, unsigned keep)
{
    struct migration now = migration_read(write->arena);

    return now.new_pages && now.new_pages < now.pages && sizing_migrate(write, keep);
}

bool sizing_squeeze(struct write *write)
{
    struct arena *arena = write->arena;
    struct migration now = migration_read(arena);
    uint32_t pages = pages_at(arena, index_used(arena), LOAD_MAX);

    if (free_old_page(write))
        return true;
    if (!now.new_pages && pages >= now.pages)
        return false;
    sizing_plan(arena, &now, pages);
    return sizing_migrate(write, 0);
}
