#include "reclaim/estimates.h"

#include "base/random.h"
#include "policy/census.h"
#include "store/chunks.h"

#define SAMPLE 64
#define SLOTS_TRIED 1024 /* Most may be chunks, or items that the policy must keep. */
#define LEASE_SLOTS 32

/*
 * Goes to the next slot in use, and returns false if the index is empty. Slots are in hash order,
 * so any run of them is a random sample.
 */
static bool next_slot(struct arena *arena, uint64_t *position, struct snapshot *snapshot)
{
    snapshot->place.slot = index_walk(arena, position);
    if (!snapshot->place.slot) {
        *position = 0;
        snapshot->place.slot = index_walk(arena, position);
    }
    return snapshot->place.slot;
}

uint64_t estimate_quartile(struct arena *arena, const struct policy *policy)
{
    uint64_t worths[SAMPLE], position = index_random_position(arena);
    unsigned count = 0, tick = policy_tick(arena);
    struct snapshot item;

    for (unsigned tried = 0;
         count < SAMPLE && tried < SLOTS_TRIED && next_slot(arena, &position, &item); tried++) {
        if (!snapshot_take(arena, &item) || !record_is_item(&item.record) ||
            snapshot_cleared(arena, &item))
            continue;

        uint64_t deadline = item.record.field[FIELD_DEADLINE];
        if (!policy_may_evict(policy, deadline))
            continue;

        /* Kept sorted by insertion, as qsort() may allocate. */
        uint64_t worth = policy->meter->worth(slot_warmth(item.word) & WARMTH_HEAT, tick, deadline);
        unsigned at = count++;
        for (; at > 0 && worths[at - 1] > worth; at--)
            worths[at] = worths[at - 1];
        worths[at] = worth;
    }
    return count ? worths[count / 4] : UINT64_MAX;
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
            return (struct candidate){segment, state, 0};
        living = lease.record.field[FIELD_HOLDER];
    }
    return (struct candidate){NO_SEGMENT, 0, 0};
}

/* The size of the record here, from its header alone. Whatever the bytes are, it is 8 or more. */
static size_t size_at(const struct arena *arena, uint64_t location)
{
    return header_record_size(shared_load((const uint64_t *)arena_at(arena, location)));
}

/*
 * Finds the item that owns a random byte of a segment. Sampling only the segment's start would be
 * biased, as that is where the cleaner puts its survivors. The segment may be reused meanwhile:
 * what is read is then bounds-checked, and at worst one sample is wrong.
 */
static bool sample_segment(struct arena *arena, uint32_t segment, struct snapshot *item)
{
    struct walk walk;
    struct descriptor descriptor;

    walk_start(&walk, arena, segment);

    uint64_t byte = walk.next + random_below((uint32_t)segment_bytes(arena));
    if (byte >= walk.end || !arena_holds(arena, walk.next, walk.end - walk.next))
        return false;
    for (uint64_t next = walk.next; next <= byte; next += size_at(arena, next))
        walk.next = next;
    if (!walk_next(&walk, arena))
        return false;

    item->record = walk.record;
    if (!snapshot_locate(arena, arena_hash(arena, walk.record.key, walk.record.key_len),
                         walk.location, item) ||
        item->word & SLOT_DEAD)
        return false;
    return (!record_is_chunk(&walk.record) || chunk_head(arena, &walk.record, item, &descriptor)) &&
           record_is_item(&item->record);
}

/* Each sample is from its own stretch of the log, which makes the error smaller. */
static void add_sample(struct arena *arena, struct census *census)
{
    uint32_t first = arena->layout.first_segment, span = arena_blocks(arena) - first;
    uint64_t stretch = census->tried++;
    uint32_t segment = first + (uint32_t)((stretch * span + random_below(span)) / CENSUS_SAMPLES);
    uint64_t state = segment_state(arena, segment);
    struct snapshot item;

    if (state_phase(state) != PHASE_SEALED)
        return;
    census->sampled++;
    if (sample_segment(arena, segment, &item))
        census_count(census, &item.record, slot_warmth(item.word), state_queue(state));
}

/* The policy's limits are in bytes, so this samples the log. Sampling slots would ignore sizes. */
void advance_census(struct arena *arena)
{
    struct census census;
    unsigned samples = census_resume(arena, &census);

    if (samples == 0)
        return;
    while (samples-- && census.tried < CENSUS_SAMPLES)
        add_sample(arena, &census);
    census_save(arena, &census);
}
