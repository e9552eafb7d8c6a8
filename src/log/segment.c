#include "log/segment.h"

#include "log/expiry_histogram.h"

const struct region_spec versions_region = {1, PLACE_FIXED, .per_block = sizeof(uint64_t)};
const struct region_spec log_control_region = {1, PLACE_KEPT, .fixed = sizeof(struct log_control)};
const struct region_spec segment_table_region = {1, PLACE_TABLE,
                                                 .per_block = sizeof(struct segment)};

_Static_assert(sizeof(struct segment) == CACHE_LINE, "an entry is a cache line");

static uint64_t state_make(enum phase phase, unsigned queue, unsigned lane, uint64_t sequence)
{
    return sequence << 19 | lane << 12 | queue << 8 | phase;
}

static uint64_t state_in(uint64_t state, enum phase phase, unsigned lane)
{
    return state_make(phase, state_queue(state), lane, state_sequence(state)) |
           (state & STATE_MARKS);
}

/* As log_find_free(), and also stores the segment's state. */
static uint32_t find_free(struct arena *arena, unsigned keep, uint64_t *state)
{
    uint32_t blocks = arena_blocks(arena);

    for (uint32_t segment = arena->layout.first_segment; segment < blocks; segment++) {
        *state = shared_load(&segment_at(arena, segment)->state);
        if (state_phase(*state) == PHASE_FREE && keep-- == 0)
            return segment;
    }
    return NO_SEGMENT;
}

uint32_t log_find_free(struct arena *arena, unsigned keep)
{
    uint64_t state;

    return find_free(arena, keep, &state);
}

/*
 * Order: the claim is a full barrier, so the version that segment_free() raised lands before any
 * new record does. Pairs with the read fence in snapshot_intact().
 *
 * Crash: after the claim, an open segment that the lane does not know of. Recovery finds it by the
 * lane number in its state.
 */
bool log_open(struct arena *arena, struct lane *lane, unsigned queue, uint32_t epoch, unsigned keep)
{
    uint32_t segment;
    uint64_t state;

    do {
        segment = find_free(arena, keep, &state);
        if (segment == NO_SEGMENT || arena_truncated(arena))
            return false;
    } while (
        !shared_cas(log_claim, &segment_at(arena, segment)->state, state,
                    state_make(PHASE_OPEN, queue, lane_number(arena, lane), log_sequence(arena))));

    uint64_t *version = segment_version(arena, segment);
    shared_store(log_epoch, version, (shared_load(version) & ~(uint64_t)UINT32_MAX) | epoch);
    log_seal(arena, lane, queue, false);
    shared_add(log_sequence, &log_control(arena)->sequence, 1);
    shared_store(log_open, &lane->open[queue], segment);
    return true;
}

void segment_seal(struct arena *arena, uint32_t segment, bool loose)
{
    uint64_t *word = &segment_at(arena, segment)->state, state;
    uint64_t marks =
        (expiry_histogram_fill(arena, segment) ? STATE_TIMED : 0) | (loose ? STATE_LOOSE : 0);

    do {
        state = shared_load(word);
        if (state_phase(state) != PHASE_OPEN)
            return;
    } while (!shared_cas(segment_seal, word, state,
                         state_make(PHASE_SEALED, state_queue(state), 0, log_sequence(arena)) |
                             (state & STATE_MARKS) | marks));
}

/* The lane forgets the segment first: once sealed, it may soon belong to another lane. */
void log_seal(struct arena *arena, struct lane *lane, unsigned queue, bool loose)
{
    uint64_t segment = shared_load(&lane->open[queue]);

    if (segment == NO_SEGMENT)
        return;
    shared_store(log_close, &lane->open[queue], NO_SEGMENT);
    if (segment_exists(arena, segment))
        segment_seal(arena, (uint32_t)segment, loose);
}

bool segment_take(struct arena *arena, const struct lane *lane, uint32_t segment, uint64_t state)
{
    return state_phase(state) == PHASE_SEALED &&
           shared_cas(segment_take, &segment_at(arena, segment)->state, state,
                      state_in(state, PHASE_CLEANING, lane_number(arena, lane)));
}

void segment_put_back(struct arena *arena, uint32_t segment)
{
    uint64_t *word = &segment_at(arena, segment)->state, state;

    do
        state = shared_load(word);
    while (!shared_cas(segment_put_back, word, state, state_in(state, PHASE_SEALED, 0)));
}

/*
 * Order: the fence puts the last change of a slot, whoever made it, before the reading of the
 * pins; see lane_pin(). The release puts the new version and the zeroed counts before the next
 * claim.
 *
 * Crash: a victim with no records left, which recovery frees again.
 */
bool segment_free(struct arena *arena, uint32_t segment)
{
    struct segment *entry = segment_at(arena, segment);
    struct pins pins;

    cmm_smp_mb();
    pins_gather(arena, &pins);
    if (pins_have(&pins, segment) || arena_truncated(arena)) {
        segment_put_back(arena, segment);
        return false;
    }
    shared_add(segment_generation, segment_version(arena, segment), UINT64_C(1) << 32);
    shared_store(segment_unwrite, &entry->written, 0);
    shared_store(segment_undead, &entry->dead, 0);
    for (unsigned step = 0; step < EXPIRY_STEPS; step++)
        shared_store(segment_clear_expiry, &entry->expired_by[step], 0);
    shared_release(segment_free, &entry->state, state_make(PHASE_FREE, 0, 0, log_sequence(arena)));
    return true;
}

void segment_mark(struct arena *arena, uint32_t segment, uint64_t mark)
{
    uint64_t *word = &segment_at(arena, segment)->state, state;

    do
        state = shared_load(word);
    while (state_holds_records(state) && !(state & mark) &&
           !shared_cas(segment_mark, word, state, state | mark));
}

void log_format(struct arena *arena, uint64_t minted)
{
    const struct layout *layout = &arena->layout;

    for (uint32_t segment = layout->first_segment; segment < layout->table_block; segment++)
        segment_at(arena, segment)->state = PHASE_FREE;
    log_control(arena)->segments = layout->table_block - layout->first_segment;
    for (unsigned lane = 0; lane < layout->lanes; lane++)
        lane_at(arena, lane)->minted = minted;
}

void segment_provide(struct arena *arena, uint32_t segment)
{
    shared_release(segment_provide, &segment_at(arena, segment)->state, PHASE_FREE);
}

uint32_t log_withdraw(struct arena *arena, unsigned keep)
{
    uint32_t segment;
    uint64_t state;

    do
        segment = find_free(arena, keep, &state);
    while (segment != NO_SEGMENT &&
           !shared_cas(log_withdraw, &segment_at(arena, segment)->state, state, PHASE_ABSENT));
    if (segment != NO_SEGMENT)
        shared_add(log_shrink, &log_control(arena)->segments, (uint64_t)-1);
    return segment;
}

uint32_t log_recount(struct arena *arena)
{
    uint32_t blocks = arena_blocks(arena), segments = 0;

    for (uint32_t segment = arena->layout.first_segment; segment < blocks; segment++)
        segments += state_phase(segment_state(arena, segment)) != PHASE_ABSENT;
    shared_store(log_recount, &log_control(arena)->segments, segments);
    return segments;
}
