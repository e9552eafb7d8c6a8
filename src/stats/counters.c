#include "stats/counters.h"

#include <sched.h>

#include "arena/random.h"

#define SHARED_TALLIES 16
#define OWNERS_ASKED 16 /* Asking whether one is alive takes system calls. */

const struct region_spec counters_region = {1, PLACE_KEPT, .fixed = sizeof(struct counter_row),
                                            .per_lane = sizeof(struct counter_row)};
const struct region_spec tallies_region = {1, PLACE_KEPT,
                                           .fixed = SHARED_TALLIES * sizeof(struct tally),
                                           .per_shard = sizeof(struct tally)};

_Static_assert(LARDER_STAT_COUNT <= COUNTERS_MAX, "a row has every counter");
_Static_assert(sizeof(struct tally) == 2 * (size_t)CACHE_LINE, "tallies share no pair of lines");

static struct counter_row *row_at(const struct arena *arena, unsigned row)
{
    return (struct counter_row *)arena->region[REGION_COUNTERS] + row;
}

static struct tally *tally_at(const struct arena *arena, unsigned number)
{
    return (struct tally *)arena->region[REGION_TALLIES] + number;
}

void count_shared(const struct arena *arena, enum larder_stat stat, uint64_t amount)
{
    if (!arena->read_only)
        shared_add(count_shared, &row_at(arena, arena->layout.lanes)->value[stat], amount);
}

/* Takes a tally that is free, or whose owner is dead. Its counts stay. */
static struct tally *take_tally(const struct arena *arena)
{
    unsigned start = random_below(arena->layout.tallies);

    for (unsigned asked = 0; arena_token(arena) && asked < OWNERS_ASKED; asked++) {
        struct tally *tally = tally_at(arena, (start + asked) % arena->layout.tallies);
        uint64_t owner = shared_load(&tally->owner);

        if ((!owner || !presence_alive(&arena->presence, owner)) &&
            shared_cas(tally_take, &tally->owner, owner, arena_token(arena)))
            return tally;
    }
    return NULL;
}

uint64_t count_lookup_slowly(struct arena *arena, bool hit)
{
    struct own *own = &arena->presence.own;
    unsigned shared = (unsigned)sched_getcpu() % SHARED_TALLIES;

    if (arena->read_only)
        return 1;
    /* The arena's address is no thread's. It says that one has tried. */
    if (!CMM_LOAD_SHARED(own->reading_thread) &&
        __sync_bool_compare_and_swap(&own->reading_thread, NULL, arena)) {
        own->tally = take_tally(arena);
        if (own->tally)
            CMM_STORE_SHARED(own->reading_thread, thread_pointer());
    }
    return shared_add(count_lookup_shared,
                      &tally_at(arena, arena->layout.tallies + shared)->lookups[hit], 1);
}

void counters_start(struct arena *arena, const struct larder_stats *stats)
{
    memcpy(row_at(arena, arena->layout.lanes), stats, LARDER_STAT_COUNT * sizeof(uint64_t));
}

void counters_sum(const struct arena *arena, struct larder_stats *stats)
{
    uint64_t sum[sizeof *stats / 8] = {0};

    for (unsigned row = 0; row <= arena->layout.lanes; row++)
        for (enum larder_stat stat = 0; stat < LARDER_STAT_COUNT; stat++)
            sum[stat] += shared_load(&row_at(arena, row)->value[stat]);
    memcpy(stats, sum, sizeof *stats);
    for (unsigned number = 0; number < arena->layout.tallies + SHARED_TALLIES; number++) {
        stats->misses += shared_load(&tally_at(arena, number)->lookups[false]);
        stats->hits += shared_load(&tally_at(arena, number)->lookups[true]);
    }
}
