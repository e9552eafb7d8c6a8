#include "log/pool.h"

const struct region_spec free_hints_region = {2, PLACE_FIXED, .per_group = sizeof(uint64_t)};

_Static_assert(GROUP_BLOCKS == 64, "a group's hints are one word");

static uint32_t find(struct arena *arena, unsigned keep, uint64_t *state)
{
    for (uint32_t first = 0, end = log_end(arena); first < end; first += GROUP_BLOCKS) {
        for (uint64_t bits = shared_load(pool_hints(arena, first)); bits; bits &= bits - 1) {
            uint32_t segment = first + (uint32_t)__builtin_ctzll(bits);

            if (segment < arena->layout.first_segment || segment >= end)
                continue;
            *state = shared_load(&segment_at(arena, segment)->state);
            if (state_phase(*state) == PHASE_FREE && keep-- == 0)
                return segment;
        }
    }
    return NO_SEGMENT;
}

uint32_t pool_find(struct arena *arena, unsigned keep)
{
    uint64_t state;

    return find(arena, keep, &state);
}

void pool_recount_free(struct arena *arena)
{
    uint64_t count = 0;

    for (uint32_t first = 0, end = log_end(arena); first < end; first += GROUP_BLOCKS)
        count += (unsigned)__builtin_popcountll(shared_load(pool_hints(arena, first)));
    shared_store(pool_count, &log_control(arena)->free, count);
}

static void hint(struct arena *arena, uint32_t segment, bool free)
{
    uint64_t *word = pool_hints(arena, segment), bit = UINT64_C(1) << segment % GROUP_BLOCKS, seen;

    do
        seen = shared_load(word);
    while (!shared_cas(pool_hint, word, seen, free ? seen | bit : seen & ~bit));
    if (free == !(seen & bit))
        shared_add(pool_count, &log_control(arena)->free, free ? 1 : (uint64_t)-1);
    segment_changed(arena, segment);
}

uint32_t pool_claim(struct arena *arena, unsigned keep, uint64_t state, uint64_t *intent)
{
    uint32_t segment;
    uint64_t seen;

    do {
        segment = find(arena, keep, &seen);
        if (segment == NO_SEGMENT && pool_free(arena) > keep)
            pool_recount_free(arena);
        if (segment == NO_SEGMENT || arena_truncated(arena))
            return NO_SEGMENT;
        shared_store(pool_intend, intent, segment);
    } while (!shared_cas(pool_claim, &segment_at(arena, segment)->state, seen, state));
    hint(arena, segment, false);
    return segment;
}

/* Order: the release puts the new version and the zeroed counts before the next claim. */
void pool_release(struct arena *arena, uint32_t segment)
{
    shared_release(pool_release, &segment_at(arena, segment)->state,
                   state_make(PHASE_FREE, 0, 0, log_sequence(arena)));
    hint(arena, segment, true);
}

void pool_format(struct arena *arena, uint64_t minted)
{
    const struct layout *layout = &arena->layout;

    for (uint32_t segment = layout->first_segment; segment < layout->table_block; segment++) {
        *segment_version(arena, segment) = UINT64_C(1) << 32;
        if (segment_at(arena, segment)->state != PHASE_ABSENT)
            continue;
        segment_at(arena, segment)->state = PHASE_FREE;
        *pool_hints(arena, segment) |= UINT64_C(1) << segment % GROUP_BLOCKS;
    }
    log_control(arena)->segments = layout->table_block - layout->first_segment;
    log_control(arena)->end = layout->table_block;
    log_control(arena)->generation = 1;
    pool_recount_free(arena);
    for (unsigned lane = 0; lane < layout->lanes; lane++)
        lane_at(arena, lane)->minted = minted;
}

/* Its entry may have been freed and zeroed, and a stopped reader may still know an old version. */
void pool_provide(struct arena *arena, uint32_t segment)
{
    shared_store(pool_version, segment_version(arena, segment),
                 (shared_load(&log_control(arena)->generation) + 1) << 32);
    shared_add(pool_grow, &log_control(arena)->segments, 1);
    pool_release(arena, segment);
}

static uint32_t last_free(struct arena *arena, uint32_t first, uint32_t end, uint64_t *state)
{
    first = MAX(first, arena->layout.first_segment);
    for (uint32_t segment = MIN(end, log_end(arena)); segment-- > first;) {
        uint64_t bits = shared_load(pool_hints(arena, segment)) << (63 - segment % GROUP_BLOCKS);

        if (!bits)
            segment -= segment % GROUP_BLOCKS;
        else if (bits >> 63 && state_phase(*state = segment_state(arena, segment)) == PHASE_FREE)
            return segment;
    }
    return NO_SEGMENT;
}

/* The generation is noted first, as a resizer may be killed once the segment is absent. */
uint32_t pool_withdraw(struct arena *arena, unsigned keep, uint32_t first, uint32_t end)
{
    struct log_control *control = log_control(arena);
    uint32_t segment;
    uint64_t state;

    do {
        if (pool_find(arena, keep) == NO_SEGMENT ||
            (segment = last_free(arena, first, end, &state)) == NO_SEGMENT)
            return NO_SEGMENT;
        shared_store(pool_generation, &control->generation,
                     MAX(shared_load(&control->generation),
                         shared_load(segment_version(arena, segment)) >> 32));
    } while (!shared_cas(pool_withdraw, &segment_at(arena, segment)->state, state, PHASE_ABSENT));
    hint(arena, segment, false);
    shared_add(pool_shrink, &control->segments, (uint64_t)-1);
    return segment;
}

uint32_t pool_recount(struct arena *arena)
{
    uint32_t end = log_end(arena), segments = 0;

    for (uint32_t segment = arena->layout.first_segment; segment < end; segment++)
        segments += state_phase(segment_state(arena, segment)) != PHASE_ABSENT;
    shared_store(pool_recount, &log_control(arena)->segments, segments);
    return segments;
}
