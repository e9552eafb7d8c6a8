#include "admin/copy/cull.h"

#include "reclaim/space.h"
#include "tree/node.h"

#define RANK_PROBATION 0 /* A cold item on probation. */

static uint64_t less(uint64_t amount, uint64_t by)
{
    return amount - MIN(by, amount);
}

static struct load load_less(struct load load, struct load by)
{
    return (struct load){less(load.bytes, by.bytes), less(load.slots, by.slots)};
}

static struct load load_of(uint64_t bytes, uint64_t items)
{
    return (struct load){bytes, items + bytes / NODE_MAX};
}

/* An item's load includes its share of the bytes that go unused at the ends of segments. */
static struct load item_load(const struct cull *cull, const struct transit *item)
{
    uint64_t bytes = item->footprint, segment = cull->segment_bytes;

    return load_of(bytes <= segment / 6 ? segment / (segment / bytes) : bytes + bytes / 32, 1);
}

/* The capacity is what ordinary writes would use: it leaves the reserve, and 1/8 of the index. */
void cull_start(struct cull *cull, struct arena *to, unsigned tick)
{
    const struct policy *policy = policy_of(to);
    uint64_t reserve = space_reserve(to, policy, log_segments(to)) * segment_bytes(to);
    uint64_t slots = 0;
    struct usage usage;

    for (unsigned table = 0; table < tables_count(to).prepared; table++)
        slots += (uint64_t)table_at(to, table).buckets * BUCKET_SLOTS;
    log_usage(to, &usage);
    *cull = (struct cull){.policy = policy, .tick = tick, .now = clock_now()};
    cull->segment_bytes = segment_bytes(to);
    cull->capacity.bytes = less(usage.free, reserve);
    cull->capacity.slots = less(slots / 8 * 7, load_of(usage.live, usage.items).slots);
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

static void load_add(struct load *load, struct load more)
{
    load->bytes += more.bytes;
    load->slots += more.slots;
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
    load_add(&cull->by_rank[rank], item_load(cull, item));
    if (untimed_original(item))
        load_add(&cull->untimed[rank], item_load(cull, item));
}

/* The default policy keeps originals with no TTL if they take under half. Returns what is left. */
static struct load spare_untimed(struct cull *cull)
{
    struct load all = {0};

    for (unsigned rank = 0; rank < CULL_RANKS; rank++)
        load_add(&all, cull->untimed[rank]);
    cull->spares_untimed = cull->policy->order == ORDER_TWO_QUEUES &&
                           all.bytes <= cull->capacity.bytes / 2 &&
                           all.slots <= cull->capacity.slots / 2;
    if (!cull->spares_untimed)
        return cull->capacity;
    for (unsigned rank = 0; rank < CULL_RANKS; rank++)
        cull->by_rank[rank] = load_less(cull->by_rank[rank], cull->untimed[rank]);
    return load_less(cull->capacity, all);
}

/* Keeps as much of a rank as fits in an allowance, and returns the load that is kept. */
static struct load allow(struct load *rank, struct load allowance)
{
    struct load given = {MIN(rank->bytes, allowance.bytes), MIN(rank->slots, allowance.slots)};

    *rank = load_less(*rank, given);
    return given;
}

/* Keeps ranks from the highest down. Probation gets its usual quarter before main's cold items. */
void cull_fit(struct cull *cull)
{
    struct load left = spare_untimed(cull);

    for (unsigned rank = CULL_RANKS; rank-- > 0;) {
        if (rank == RANK_PROBATION + 1)
            left = load_less(left, allow(&cull->by_rank[RANK_PROBATION],
                                         (struct load){left.bytes / 4, left.slots / 4}));
        left = load_less(left, allow(&cull->by_rank[rank], left));
    }
}

bool cull_evicts(struct cull *cull, const struct transit *item)
{
    struct load *excess = &cull->by_rank[rank_of(cull, item)];

    if (cull_too_big(cull, item->footprint))
        return true;
    if ((!excess->bytes && !excess->slots) || (cull->spares_untimed && untimed_original(item)))
        return false;
    *excess = load_less(*excess, item_load(cull, item));
    return true;
}
