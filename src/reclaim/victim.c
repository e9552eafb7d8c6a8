/*
 * The policy takes segments in turn, and may meet a long run of warm ones. Copying all of those
 * would stall writers, and evicting them would lose the items that matter most. So a lane that has
 * not gained a segment from several victims takes its next ones out of turn, where samples show the
 * coldest items.
 */
#include "reclaim/victim.h"

#include "reclaim/estimates.h"
#include "reclaim/sample.h"

/* Searches use up the segments whose landmarks are cold, so later samples roam. */
#define LANDMARK_SAMPLES 32

/* The rich victims after an eviction that may owe their dead bytes to it. */
#define AFTERMATH_MAX 32

#define RUN_MAX 32
#define RUN_MAX_HURRIED 16

/*
 * The coldest of n samples is about as cold as the coldest nth of the log. If a run goes on, there
 * is too little of that, so fewer samples are taken.
 */
static unsigned samples_wanted(unsigned run, uint64_t coldest)
{
    unsigned wanted = run < 64 ? 256 : run < 80 ? 32 : 4;

    return coldest == MERIT_COLD ? 0 : coldest == MERIT_SPARED ? MIN(wanted, 32U) : wanted;
}

static struct verdict verdict_with_no_cut(struct arena *arena, enum severity severity)
{
    struct verdict verdict = verdict_to_compact(arena);

    verdict.severity = severity;
    if (policies[verdict.policy].order == ORDER_TWO_QUEUES) {
        advance_census(arena);
        verdict.spares = census_spares(arena);
    }
    return verdict;
}

/*
 * A quartile that comes out low leaves a run of segments with nothing to spill, and the cleaner,
 * which cannot wait, then evicts. A median is steadier, and its errors cost only a read.
 */
struct verdict verdict_to_spill(struct arena *arena)
{
    struct verdict verdict = verdict_with_no_cut(arena, EVICT_COLD);

    if (policies[verdict.policy].meter->sampled)
        verdict.cut = estimate_median(arena, &policies[verdict.policy]);
    return verdict;
}

static struct verdict verdict_to_evict(struct write *write, uint32_t victim, enum severity severity)
{
    struct arena *arena = write->arena;
    struct verdict verdict = verdict_with_no_cut(arena, severity);
    const struct policy *policy = &policies[verdict.policy];

    if (policy->meter->sampled)
        verdict.cut = policy_cut(arena, policy, estimate_quartile(arena, policy), victim,
                                 write->lane->upkeep.evictions);
    return verdict;
}

static enum pick take(struct write *write, struct candidate victim, const struct verdict *verdict)
{
    struct upkeep *upkeep = &write->lane->upkeep;

    shared_store(victim_end_search, &upkeep->sampled, 0);
    if (!clean_begin(write, victim, verdict))
        return PICK_AGAIN;
    shared_store(victim_aftermath, &upkeep->aftermath, AFTERMATH_MAX);
    shared_store(victim_count, &upkeep->evictions, MIN(upkeep->evictions + 1, UINT16_MAX));
    return PICK_TAKEN;
}

/* Lowers the verdict's bar to the merit of the coldest of some more samples, and notes its segment.
 */
static void sample_some(struct write *write, struct verdict *verdict, unsigned count)
{
    struct arena *arena = write->arena;
    struct sample samples[SAMPLES_TOGETHER];
    struct snapshot item;

    samples_take(arena, samples, count, 0, count, write->lane->upkeep.sampled >= LANDMARK_SAMPLES);
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        if (!sample_item(arena, sample, &item) || sample->segment == write->lane->pin[PIN_KEY] ||
            !policy_may_evict(&policies[verdict->policy], item.record.field[FIELD_DEADLINE]))
            continue;

        bool recent =
            log_sequence(arena) - state_sequence(sample->state) < log_segments(arena) / 8 ||
            much_newer(arena, &item, sample->state);
        uint64_t merit =
            merit_of(verdict, policy_tick(arena), &item.record, slot_warmth(item.word), recent);
        uint64_t rival = segment_state_if_any(arena, write->lane->upkeep.coldest);
        if (merit < verdict->bar ||
            (merit == verdict->bar && state_sequence(sample->state) < state_sequence(rival))) {
            verdict->bar = merit;
            shared_store(victim_note, &write->lane->upkeep.coldest, sample->segment);
        }
    }
}

/* The lane keeps the search's verdict from one batch of samples to the next. */
static enum pick search(struct write *write, struct candidate in_turn)
{
    struct upkeep *upkeep = &write->lane->upkeep;
    struct verdict verdict = upkeep->verdict;

    if (!upkeep->sampled || verdict.severity != EVICT_COLDEST ||
        verdict.policy != policy_of(write->arena) - policies) {
        verdict = verdict_to_evict(write, in_turn.segment, EVICT_COLDEST);
        verdict.bar = MERIT_EXEMPT;
        shared_store(victim_end_search, &upkeep->sampled, 0);
    }

    unsigned count = MIN(samples_wanted(upkeep->evictions, MERIT_EXEMPT), SAMPLES_TOGETHER);
    sample_some(write, &verdict, count);
    shared_store(victim_sample, &upkeep->sampled, upkeep->sampled + count);
    if (upkeep->sampled < samples_wanted(upkeep->evictions, verdict.bar)) {
        shared_write(victim_keep, &upkeep->verdict, &verdict, sizeof verdict);
        return PICK_AGAIN;
    }
    if (verdict.bar != MERIT_EXEMPT)
        return take(write,
                    (struct candidate){upkeep->coldest,
                                       segment_state_if_any(write->arena, upkeep->coldest)},
                    &verdict);
    verdict.severity = EVICT_COLD;
    verdict.bar = MERIT_COLD;
    return take(write, in_turn, &verdict);
}

static struct verdict verdict_in_turn(struct write *write, struct candidate victim)
{
    struct verdict verdict = verdict_to_evict(write, victim.segment, EVICT_COLD);

    verdict.keeps_spillable = (victim.state & STATE_SPILLED) != 0;
    /* Stubs come in turn only when nothing else is left. */
    if (victim.state & STATE_STUBS)
        verdict.severity = EVICT_SMALL;
    return verdict;
}

/* Segments that spillers have claimed were the policy's choices before. */
static struct candidate next_victim(struct arena *arena, const struct survey *survey)
{
    const struct policy *policy = policy_of(arena);
    struct candidate next = survey->best[RANK_SPILLED];

    if (policy->scope == SCOPE_NONE)
        return (struct candidate){NO_SEGMENT, 0};
    if (next.segment == NO_SEGMENT)
        next = survey->best[RANK_SPILLING];
    if (next.segment == NO_SEGMENT)
        next = policy_victim(arena, policy, survey);
    return next.segment == NO_SEGMENT ? survey->best[RANK_STUBS] : next;
}

/* A search would evict values that could be spilled, so a spilled segment puts it off. */
enum pick victim_take(struct write *write, const struct survey *survey, bool hurried)
{
    struct candidate in_turn = next_victim(write->arena, survey);
    const struct upkeep *upkeep = &write->lane->upkeep;

    if (in_turn.segment == NO_SEGMENT || !write_may_evict(write) ||
        (write->promotes && !(in_turn.state & STATE_SPILLED)))
        return PICK_NONE;
    if (upkeep->evictions >= (hurried ? RUN_MAX_HURRIED : RUN_MAX) && !write->promotes &&
        !(in_turn.state & (hurried ? STATE_STUBS : STATE_STUBS | STATE_SPILLED)))
        return search(write, in_turn);

    struct verdict verdict = verdict_in_turn(write, in_turn);
    return take(write, in_turn, &verdict);
}

/* Is a segment with chunks among the oldest sixteenth of its queue? */
static bool next_in_turn(const struct arena *arena, const struct survey *survey, uint64_t state)
{
    const struct policy *policy = policy_of(arena);
    uint64_t oldest = state_sequence(survey->best[RANK_OLDEST + state_queue(state)].state);

    return policy->scope != SCOPE_NONE && policy->order <= ORDER_TWO_QUEUES && survey->complete &&
           state & STATE_CHUNKS &&
           less(state_sequence(state), oldest) <= less(log_sequence(arena), oldest) / 16;
}

/*
 * Evicting a value leaves dead chunks in the segments that are next in turn. If those were only
 * compacted, their items would skip their turn in every lap. So they take it, unless a spiller has
 * yet to go through them. A segment that is rich from spilling takes its turn too.
 */
enum pick victim_take_rich(struct write *write, const struct survey *survey)
{
    struct arena *arena = write->arena;
    struct upkeep *upkeep = &write->lane->upkeep;
    struct candidate victim = survey->best[RANK_RICHEST];
    struct verdict verdict = verdict_to_compact(arena);

    if (survey->gain >= segment_bytes(arena) || !write_may_evict(write))
        return clean_begin(write, victim, &verdict) ? PICK_TAKEN : PICK_AGAIN;
    if (victim.state & STATE_SPILLED) {
        verdict = verdict_in_turn(write, victim);
    } else if (upkeep->aftermath && !tier_takes_writes(arena)) {
        shared_store(victim_aftermath, &upkeep->aftermath,
                     MIN(upkeep->aftermath, AFTERMATH_MAX) - 1);
        if (next_in_turn(arena, survey, victim.state))
            verdict = verdict_to_evict(write, victim.segment, EVICT_COLD);
    }
    return clean_begin(write, victim, &verdict) ? PICK_TAKEN : PICK_AGAIN;
}

enum pick victim_force(struct write *write, struct candidate victim, enum severity severity,
                       bool spares_untimed)
{
    if (victim.segment == NO_SEGMENT || policy_of(write->arena)->scope == SCOPE_NONE ||
        !write_may_evict(write) || write->promotes)
        return PICK_NONE;

    struct verdict verdict = verdict_to_evict(write, victim.segment, severity);
    if (!spares_untimed)
        verdict.spares = 0;
    return take(write, victim, &verdict);
}
