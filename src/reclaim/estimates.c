#include "reclaim/estimates.h"

#include "policy/census.h"
#include "reclaim/sample.h"

#define SAMPLE 48
#define SLOTS_TRIED 1024 /* Most may be chunks, or items that the policy must keep. */
#define LEASE_SLOTS 32

/*
 * Goes to the next slot in use, and returns false if the index is empty. Slots are in hash order,
 * so any run of them is a random sample.
 */
static bool next_slot(struct arena *arena, uint64_t *position, struct snapshot *snapshot)
{
    if (index_walk(arena, position, &snapshot->place))
        return true;
    *position = 0;
    return index_walk(arena, position, &snapshot->place);
}

/* The worths of some evictable items, kept sorted by insertion, as qsort() may allocate. */
struct worths {
    const struct policy *policy;
    unsigned tick, count;
    uint64_t worth[SAMPLE];
};

static void add_worth(struct worths *worths, const struct snapshot *item)
{
    uint64_t deadline = item->record.field[FIELD_DEADLINE];

    if (!policy_may_evict(worths->policy, deadline) || record_is_stub(&item->record))
        return;

    uint64_t worth =
        worths->policy->meter->worth(slot_warmth(item->word) & WARMTH_HEAT, worths->tick, deadline);
    unsigned at = worths->count++;
    for (; at > 0 && worths->worth[at - 1] > worth; at--)
        worths->worth[at] = worths->worth[at - 1];
    worths->worth[at] = worth;
}

/*
 * Where most items are hot, the quartile is among those. So it goes no higher than halfway from the
 * least worth to the median, which is where it lies if worths are spread evenly.
 */
static uint64_t quartile_of(const struct worths *worths)
{
    const uint64_t *worth = worths->worth;

    return MIN(worth[worths->count / 4],
               worth[0] + less(worth[worths->count / 2] - worth[0], 1) / 2);
}

/* Likewise it goes no higher than halfway to the greatest worth, from the least but a few. */
static uint64_t median_of(const struct worths *worths)
{
    const uint64_t *worth = worths->worth, low = worth[worths->count / 8];

    return MIN(worth[worths->count / 2], low + (worth[worths->count - 1] - low) / 2);
}

/*
 * The sample is by bytes, or a few cold values among many small hot ones would go unseen. If the
 * policy may evict few of the bytes, it is by slots, which are quicker to try.
 */
static uint64_t estimate(struct arena *arena, const struct policy *policy,
                         uint64_t (*quantile_of)(const struct worths *))
{
    struct worths worths = {policy, policy_tick(arena), 0, {0}};
    struct sample samples[SAMPLES_TOGETHER];
    struct snapshot item;

    for (unsigned first = 0; first < SAMPLE; first += SAMPLES_TOGETHER) {
        samples_take(arena, samples, SAMPLES_TOGETHER, first, SAMPLE, false);
        for (unsigned i = 0; i < SAMPLES_TOGETHER; i++)
            if (sample_item(arena, &samples[i], &item))
                add_worth(&worths, &item);
    }
    if (worths.count >= SAMPLE / 6)
        return quantile_of(&worths);

    uint64_t position = index_random_position(arena);
    for (unsigned tried = 0;
         worths.count < SAMPLE && tried < SLOTS_TRIED && next_slot(arena, &position, &item);
         tried++)
        if (snapshot_take(arena, &item) && !(item.word & SLOT_TENTATIVE) &&
            record_is_item(&item.record) && !snapshot_cleared(arena, &item))
            add_worth(&worths, &item);
    return worths.count ? quantile_of(&worths) : UINT64_MAX;
}

uint64_t estimate_quartile(struct arena *arena, const struct policy *policy)
{
    return estimate(arena, policy, quartile_of);
}

uint64_t estimate_median(struct arena *arena, const struct policy *policy)
{
    return estimate(arena, policy, median_of);
}

struct candidate find_dead_leases(struct arena *arena)
{
    uint64_t position = index_random_position(arena), living = arena_token(arena);
    struct snapshot lease;

    for (unsigned tried = 0; tried < LEASE_SLOTS && next_slot(arena, &position, &lease); tried++) {
        if (!snapshot_take(arena, &lease) || !record_is_lease(&lease.record) ||
            record_has_stale_value(&lease.record) || lease.record.field[FIELD_HOLDER] == living)
            continue;

        uint32_t segment = snapshot_segment(arena, &lease);
        uint64_t state = segment_state(arena, segment);
        if (state_phase(state) != PHASE_SEALED)
            continue;
        if (!liveness_alive(&arena->liveness, lease.record.field[FIELD_HOLDER]))
            return (struct candidate){segment, state};
        living = lease.record.field[FIELD_HOLDER];
    }
    return (struct candidate){NO_SEGMENT, 0};
}

/* Each sample is from its own stretch of the log, which makes the error smaller. */
static void add_samples(struct arena *arena, struct census *census, unsigned count)
{
    struct sample samples[SAMPLES_TOGETHER];
    struct snapshot item;

    samples_take(arena, samples, count, census->tried, CENSUS_SAMPLES, false);
    census->tried += count;
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        census->sampled +=
            state_phase(sample->state) == PHASE_SEALED && !(sample->state & STATE_STUBS);
        if (sample_item(arena, sample, &item))
            census_count(census, &item.record, slot_warmth(item.word), state_queue(sample->state),
                         census_spares(arena));
    }
}

/* The policy's limits are in bytes, so this samples the log. Sampling slots would ignore sizes. */
void advance_census(struct arena *arena)
{
    struct census census;
    unsigned samples = census_resume(arena, &census);

    if (samples == 0)
        return;
    for (unsigned end = MIN(census.tried + samples, CENSUS_SAMPLES); census.tried < end;)
        add_samples(arena, &census, MIN(end - census.tried, SAMPLES_TOGETHER));
    census_save(arena, &census);
}
