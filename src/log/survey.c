#include "log/survey.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/random.h"
#include "log/expiry_histogram.h"

struct surveyor {
    struct arena *arena;
    struct survey *survey;
    struct pins pins;
    uint64_t now;
    uint32_t epoch, dice;
    bool timed_only;
};

static uint64_t less(uint64_t amount, uint64_t by)
{
    return amount - MIN(by, amount);
}

/*
 * The reclaimable bytes from which a segment is "rich", and is cleaned before anything is evicted.
 * That is promised for a quarter dead or expired, and the expiry histogram may be low by a
 * sixteenth, hence 3/16. Cleaning a rich segment frees at least half of this, since a record may be
 * counted as both dead and expired.
 */
static uint64_t rich_from(uint64_t written)
{
    return written * 3 / 16;
}

static ALWAYS_INLINE bool offer(struct candidate *best, uint32_t segment, uint64_t state,
                                uint64_t score)
{
    if (score >= best->score)
        return false;
    *best = (struct candidate){segment, state, score};
    return true;
}

static ALWAYS_INLINE void survey_sealed(struct surveyor *by, uint32_t segment, uint64_t state)
{
    const struct segment *entry = segment_at(by->arena, segment);
    struct survey *survey = by->survey;
    uint64_t written = shared_load(&entry->written), dead = shared_load(&entry->dead);
    uint64_t deadline = shared_load(&entry->expired_by[0]);
    uint64_t bytes = volume_bytes(written), gain = volume_bytes(dead);

    if (due(deadline, by->now))
        gain += expiry_histogram_bytes(entry, bytes, by->now);
    if (state & STATE_LOOSE)
        gain = MAX(gain, rich_from(bytes)) + less(segment_bytes(by->arena), bytes);
    if (segment_epoch(by->arena, segment) != by->epoch || gain >= bytes)
        gain = segment_bytes(by->arena);
    else
        survey->items += less(volume_items(written), volume_items(dead));
    survey->sealed[state_queue(state)]++;

    if (pins_have(&by->pins, segment)) {
        survey->obstructed |= gain > 0;
        return;
    }
    if (gain) {
        bool rich = gain >= rich_from(bytes);

        if (offer(&survey->richest, segment, state, UINT32_MAX - gain - (rich ? INT32_MAX : 0)))
            survey->rich = rich;
    }
    if (state & STATE_TIMED)
        offer(&survey->soonest, segment, state, deadline);
    else if (by->timed_only)
        return;
    offer(&survey->oldest[state_queue(state)], segment, state, state_sequence(state));
    offer(&survey->random, segment, state, (uint32_t)((segment ^ by->dice) * by->dice));
}

void log_survey(struct arena *arena, bool timed_only, struct survey *survey)
{
    const struct candidate none = {NO_SEGMENT, 0, UINT64_MAX};
    uint32_t blocks = arena_blocks(arena);
    struct survey found = {
        .richest = none, .oldest = {none, none}, .soonest = none, .random = none};
    struct surveyor by;

    by.arena = arena;
    by.survey = &found;
    by.now = clock_now();
    by.epoch = arena_epoch(arena);
    by.dice = random_below(UINT32_MAX) | 1;
    by.timed_only = timed_only;
    pins_gather(arena, &by.pins);

    for (uint32_t segment = arena->layout.first_segment; segment < blocks; segment++) {
        uint64_t state = segment_state(arena, segment);

        if (state_phase(state) == PHASE_SEALED)
            survey_sealed(&by, segment, state);
        found.free += state_phase(state) == PHASE_FREE;
        found.obstructed |= state_phase(state) == PHASE_CLEANING;
    }
    *survey = found;
}

void log_usage(struct arena *arena, struct usage *usage)
{
    uint32_t blocks = arena_blocks(arena), epoch = arena_epoch(arena);

    *usage = (struct usage){0};
    for (uint32_t segment = arena->layout.first_segment; segment < blocks; segment++) {
        const struct segment *entry = segment_at(arena, segment);
        uint64_t state = segment_state(arena, segment);

        if (state_phase(state) == PHASE_FREE)
            usage->free += segment_bytes(arena);
        if (!state_holds_records(state))
            continue;

        uint64_t dead = shared_acquire(&entry->dead), written = shared_load(&entry->written);
        if (segment_epoch(arena, segment) != epoch)
            dead = written;

        uint64_t bytes = MIN(volume_bytes(written), segment_bytes(arena));
        uint64_t live = less(bytes, volume_bytes(dead));
        usage->items += less(volume_items(written), volume_items(dead));
        usage->payload += MIN(less(volume_payload(written), volume_payload(dead)), live);
        usage->live += live;
        usage->dead += bytes - live;
        if (state_phase(state) == PHASE_OPEN || state & STATE_LOOSE)
            usage->free += segment_bytes(arena) - bytes;
    }
}
