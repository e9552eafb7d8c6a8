#include "reclaim/stubs.h"

#include "reclaim/sample.h"

#define SAMPLES 12 /* About five fall in stubs, when those take their whole share. */

/* They keep an eighth of their share, so that reads can show their worth. */
static uint64_t cedable(const struct arena *arena)
{
    return stubs_share(layout_bytes(&arena->layout, log_segments(arena))) / 8 * 7;
}

void stubs_cede(const struct arena *arena, uint64_t bytes)
{
    uint64_t *ceded = &tier_of(arena)->ceded, before = shared_load(ceded);

    if (before < cedable(arena))
        shared_store(stubs_cede, ceded, before + bytes);
}

void stubs_regain(const struct arena *arena, uint64_t bytes)
{
    uint64_t *ceded = &tier_of(arena)->ceded, before = shared_load(ceded);

    if (before)
        shared_store(stubs_regain, ceded, less(MIN(before, cedable(arena)), bytes));
}

static uint64_t segments_allowed(const struct arena *arena)
{
    uint64_t ceded = MIN(shared_load(&tier_of(arena)->ceded), cedable(arena));

    return less(stubs_share(log_segments(arena)), ceded >> arena->layout.shift);
}

/* The newest position in a segment of stubs. Only one walk is needed while it is the oldest. */
static uint64_t reach_of(struct arena *arena, struct candidate victim)
{
    struct tier *tier = tier_of(arena);
    uint64_t name = victim.state ^ (uint64_t)victim.segment << 40, reach = 0;
    struct walk walk;

    if (shared_load(&tier->oldest_state) == name)
        return shared_load(&tier->oldest_reach);
    for (walk_start(&walk, arena, victim.segment); walk_next(&walk, arena);)
        if (record_is_stub(&walk.record) && !record_is_lost(arena, &walk.record))
            reach = MAX(reach, record_stub(&walk.record).position);
    shared_store(stubs_note_reach, &tier->oldest_reach, reach);
    shared_store(stubs_note_reach, &tier->oldest_state, name);
    return reach;
}

/*
 * Compacting mixes stubs of all ages, so the oldest segment may not have the oldest. It loses those
 * that are older than a few others, taken at random. If there are no others, it loses all.
 */
static uint64_t sample_cut(struct arena *arena, uint32_t victim)
{
    struct sample samples[SAMPLES];
    uint64_t cut = ~ON_DISK_MARK;
    struct record record;

    samples_take(arena, samples, SAMPLES, 0, SAMPLES, false);
    for (const struct sample *sample = samples; sample < samples + SAMPLES; sample++)
        if (sample->location && sample->segment != victim &&
            record_decode(arena, sample->location, &record) && record_is_stub(&record) &&
            !record_is_lost(arena, &record))
            cut = MIN(cut, record_stub(&record).position);
    return cut;
}

enum pick stubs_take_oldest(struct write *write, const struct survey *survey)
{
    struct arena *arena = write->arena;
    struct candidate victim = survey->best[RANK_STUBS];
    struct verdict verdict = verdict_to_compact(arena);
    uint64_t reach = reach_of(arena, victim);

    if (reach && !tier_lost(arena, reach, 1)) {
        if (survey->backlog.stubs <= segments_allowed(arena) || !write_may_evict(write) ||
            policy_of(arena)->scope == SCOPE_NONE)
            return PICK_NONE;

        uint64_t cut = MIN(sample_cut(arena, victim.segment), reach);
        shared_store(stubs_note_cut, &tier_of(arena)->cut, cut);
        verdict.severity = EVICT_COLD;
        verdict.bar = MERIT_WARM + cut;
    }
    return clean_begin(write, victim, &verdict) ? PICK_TAKEN : PICK_AGAIN;
}
