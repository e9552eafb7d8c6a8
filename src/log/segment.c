#include "log/segment.h"

#include "base/random.h"
#include "log/expiry_histogram.h"

const struct region_spec log_control_region = {2, PLACE_KEPT, .fixed = sizeof(struct log_control)};
const struct region_spec segment_table_region = {2, PLACE_TABLE, .per_group = sizeof(struct group)};

_Static_assert(sizeof(struct segment) == CACHE_LINE, "an entry is a cache line");

static uint64_t state_in(uint64_t state, enum phase phase, unsigned lane)
{
    return state_make(phase, state_queue(state), lane, state_sequence(state)) |
           (state & STATE_MARKS);
}

uint64_t log_append(struct arena *arena, const struct tail *tail, const struct record *draft)
{
    uint64_t location = tail_location(arena, tail), deadline = draft->field[FIELD_DEADLINE];
    unsigned char *start = arena_at(arena, location);

    tail_prefetch(start + draft->size);
    record_encode(draft, start);
    if (record_is_chunk(draft))
        segment_mark(arena, tail->segment, STATE_CHUNKS);
    tail_advance(arena, tail, record_volume(draft), deadline, deadline && record_is_item(draft));
    return location;
}

/* Crash: after the claim, an open segment that only the lane's `opening` names. */
bool log_open(struct arena *arena, struct lane *lane, unsigned number, uint32_t epoch,
              unsigned keep)
{
    uint32_t segment = pool_claim(
        arena, keep,
        state_make(PHASE_OPEN, number % QUEUES, lane_number(arena, lane), log_sequence(arena)) |
            (number == TAIL_STUBS ? STATE_STUBS : 0),
        &lane->opening);

    if (segment == NO_SEGMENT)
        return false;

    uint64_t *version = segment_version(arena, segment);
    for (unsigned line = 0; line < TAIL_LEAD; line++)
        prefetch_to_write(
            arena_at(arena, layout_bytes(&arena->layout, segment) + line * CACHE_LINE));
    shared_store(log_epoch, version, (shared_load(version) & ~(uint64_t)UINT32_MAX) | epoch);
    shared_store(log_pick, segment_landmark(arena, segment),
                 random_below((uint32_t)segment_bytes(arena)));
    log_seal(arena, lane, number, false);
    shared_add(log_sequence, &log_control(arena)->sequence, 1);
    shared_store(log_open, &lane->open[number], segment);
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
    segment_changed(arena, segment);
}

bool segment_owned(struct arena *arena, const struct lane *lane, uint64_t segment, enum phase phase)
{
    uint64_t state = segment_state_if_any(arena, segment);

    return state_phase(state) == phase && state_lane(state) == lane_number(arena, lane);
}

/* Crash: the lane names a segment that is no longer its own, which recovery notices. */
void log_seal(struct arena *arena, struct lane *lane, unsigned number, bool loose)
{
    uint64_t segment = shared_load(&lane->open[number]);

    if (segment == NO_SEGMENT)
        return;
    if (segment_owned(arena, lane, segment, PHASE_OPEN))
        segment_seal(arena, (uint32_t)segment, loose);
    shared_store(log_close, &lane->open[number], NO_SEGMENT);
}

static void forget_victim(struct lane *lane)
{
    shared_store(victim_forget, &lane->victim, NO_SEGMENT);
}

bool segment_take(struct arena *arena, struct lane *lane, uint32_t segment, uint64_t state)
{
    if (state_phase(state) != PHASE_SEALED)
        return false;
    shared_store(victim_intend, &lane->victim, segment);

    bool taken = shared_cas(segment_take, &segment_at(arena, segment)->state, state,
                            state_in(state, PHASE_CLEANING, lane_number(arena, lane)));
    if (!taken)
        forget_victim(lane);
    segment_changed(arena, segment);
    return taken;
}

void segment_put_back(struct arena *arena, struct lane *lane)
{
    uint64_t victim = shared_load(&lane->victim);

    if (segment_owned(arena, lane, victim, PHASE_CLEANING)) {
        uint64_t *word = &segment_at(arena, (uint32_t)victim)->state, state;

        do
            state = shared_load(word);
        while (!shared_cas(segment_put_back, word, state, state_in(state, PHASE_SEALED, 0)));
        segment_changed(arena, (uint32_t)victim);
    }
    forget_victim(lane);
}

/*
 * Order: the fence puts the last change of a slot or of the index's shape, whoever made it, before
 * the reading of the pins; see lane_pin().
 *
 * Crash: a victim with no records left, which is cleaned and freed again.
 */
bool segment_free(struct arena *arena, struct lane *lane)
{
    uint64_t victim = shared_load(&lane->victim);
    uint32_t segment = (uint32_t)victim;
    struct pins pins;

    cmm_smp_mb();
    pins_gather(arena, &pins);
    if (!segment_exists(arena, victim) || pins_have(&pins, segment) || arena_truncated(arena)) {
        segment_put_back(arena, lane);
        return false;
    }

    struct segment *entry = segment_at(arena, segment);
    shared_add(segment_generation, segment_version(arena, segment), UINT64_C(1) << 32);
    shared_store(segment_unwrite, &entry->written, 0);
    shared_store(segment_undead, &entry->dead, 0);
    for (unsigned step = 0; step < EXPIRY_STEPS; step++)
        shared_store(segment_clear_expiry, &entry->expired_by[step], 0);
    pool_release(arena, segment);
    forget_victim(lane);
    return true;
}

void segment_mark(struct arena *arena, uint32_t segment, uint64_t mark)
{
    uint64_t *word = &segment_at(arena, segment)->state, state;

    do {
        state = shared_load(word);
        if (!state_holds_records(state) || state & mark)
            return;
    } while (!shared_cas(segment_mark, word, state, state | mark));
    segment_changed(arena, segment);
}
