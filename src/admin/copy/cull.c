#include "admin/copy/cull.h"

#include "index/migration.h"
#include "log/usage.h"
#include "reclaim/space.h"
#include "reclaim/stubs.h"
#include "reclaim/upkeep.h"
#include "tree/node.h"

#define RANK_PROBATION 0 /* A cold item on probation. */

static uint64_t index_load(uint64_t bytes, uint64_t items)
{
    return (items + bytes / NODE_MAX) * INDEX_BYTES_PER_KEY;
}

/* An item's load includes its share of the bytes that go unused at the ends of segments. */
static uint64_t item_load(const struct cull *cull, const struct transit *item)
{
    uint64_t bytes = item->footprint, segment = cull->segment_bytes;

    return (bytes <= segment / 6 ? segment / (segment / bytes) : bytes + bytes / 32) +
           index_load(item->type == LARDER_STRING ? 0 : bytes, 1);
}

/* The capacity is what ordinary writes would use: it leaves the reserve and the spare segments. */
void cull_start(struct cull *cull, struct arena *to, unsigned tick)
{
    struct migration index = migration_read(to);
    uint64_t unused = space_reserve(to) + upkeep_spares(log_segments(to)) + 1;
    struct usage usage;

    log_usage(to, &usage);
    *cull = (struct cull){.policy = policy_of(to), .tick = tick, .now = clock_now()};
    cull->segment_bytes = segment_bytes(to);
    cull->capacity = less(usage.free + index.pages * segment_bytes(to),
                          unused * segment_bytes(to) + index_load(0, index_used(to)));
}

/* A time on a logarithmic scale of 256 steps, four to each doubling. */
static unsigned log_scale(uint64_t time)
{
    unsigned bits = 63 - (unsigned)__builtin_clzll(time | 4);

    return time < 4 ? 0 : 4 * bits + (unsigned)(time >> (bits - 2) & 3);
}

static unsigned rank_of(const struct cull *cull, const struct transit *item)
{
    uint64_t worth = cull->policy->meter->worth(item->heat, cull->tick, item->deadline);

    if (cull->policy->order == ORDER_SOONEST)
        return 1 + log_scale(less(worth, cull->now));
    if (cull->policy->order == ORDER_TWO_QUEUES && item->queue == QUEUE_PROBATION && worth == 0)
        return RANK_PROBATION;
    return 1 + (unsigned)MIN(worth, UINT8_MAX);
}

static bool untimed_original(const struct transit *item)
{
    return !item->deadline && !item->copy;
}

void cull_count(struct cull *cull, const struct transit *item)
{
    unsigned rank = rank_of(cull, item);

    if (cull_too_big(cull, item->footprint))
        return;
    if (item->spilled) {
        cull->stubs += item_load(cull, item);
        return;
    }
    cull->by_rank[rank] += item_load(cull, item);
    if (untimed_original(item))
        cull->untimed[rank] += item_load(cull, item);
}

/* The default policy keeps originals with no TTL if they take under half. Returns what is left. */
static uint64_t spare_untimed(struct cull *cull)
{
    uint64_t all = 0;

    for (unsigned rank = 0; rank < CULL_RANKS; rank++)
        all += cull->untimed[rank];
    cull->spares_untimed = cull->policy->order == ORDER_TWO_QUEUES && all <= cull->capacity / 2;
    if (!cull->spares_untimed)
        return cull->capacity;
    for (unsigned rank = 0; rank < CULL_RANKS; rank++)
        cull->by_rank[rank] = less(cull->by_rank[rank], cull->untimed[rank]);
    return less(cull->capacity, all);
}

/* Keeps as much of a rank as fits in an allowance, and returns the load that is kept. */
static uint64_t allow(uint64_t *rank, uint64_t allowance)
{
    uint64_t given = MIN(*rank, allowance);

    *rank = less(*rank, given);
    return given;
}

/* Keeps ranks from the highest down. Probation gets its usual quarter before main's cold items. */
void cull_fit(struct cull *cull)
{
    cull->capacity -= allow(&cull->stubs, stubs_share(cull->capacity));

    uint64_t left = spare_untimed(cull);
    for (unsigned rank = CULL_RANKS; rank-- > 0;) {
        if (rank == RANK_PROBATION + 1)
            left = less(left, allow(&cull->by_rank[RANK_PROBATION], left / 4));
        left = less(left, allow(&cull->by_rank[rank], left));
    }
}

bool cull_evicts(struct cull *cull, const struct transit *item)
{
    uint64_t *excess = item->spilled ? &cull->stubs : &cull->by_rank[rank_of(cull, item)];

    if (cull_too_big(cull, item->footprint))
        return true;
    if (!*excess || (cull->spares_untimed && untimed_original(item) && !item->spilled))
        return false;
    *excess = less(*excess, item_load(cull, item));
    return true;
}
