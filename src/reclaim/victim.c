/*
 * The policy takes segments in turn, and may meet a long run of warm ones. Copying all of those
 * would stall writers, and evicting them would lose the items that matter most. So a lane that has
 * not gained a segment from several victims takes its next ones out of turn, where samples show the
 * coldest items.
 */
#include "reclaim/victim.h"

#include "reclaim/estimates.h"
#include "reclaim/sample.h"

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

static struct verdict verdict_to_evict(struct write *write, uint32_t victim, enum severity severity)
{
    struct arena *arena = write->arena;
    struct verdict verdict = verdict_to_compact(arena);
    const struct policy *policy = &policies[verdict.policy];

    verdict.severity = severity;
    if (policy->order == ORDER_TWO_QUEUES) {
        advance_census(arena);
        verdict.spares = census_spares(arena);
    }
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

    samples_take(arena, samples, count, 0, count);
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

enum pick victim_take(struct write *write, const struct survey *survey, bool hurried)
{
    struct candidate in_turn = policy_victim(write->arena, policy_of(write->arena), survey);
    const struct upkeep *upkeep = &write->lane->upkeep;

    if (in_turn.segment == NO_SEGMENT)
        return PICK_NONE;
    if (upkeep->evictions >= (hurried ? RUN_MAX_HURRIED : RUN_MAX))
        return search(write, in_turn);

    struct verdict verdict = verdict_to_evict(write, in_turn.segment, EVICT_COLD);
    return take(write, in_turn, &verdict);
}

enum pick victim_force(struct write *write, struct candidate victim, enum severity severity,
                       bool spares_untimed)
{
    if (victim.segment == NO_SEGMENT || policy_of(write->arena)->scope == SCOPE_NONE)
        return PICK_NONE;

    struct verdict verdict = verdict_to_evict(write, victim.segment, severity);
    if (!spares_untimed)
        verdict.spares = 0;
    return take(write, victim, &verdict);
}
