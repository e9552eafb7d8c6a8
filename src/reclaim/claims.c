#include "reclaim/claims.h"

#include "reclaim/space.h"
#include "reclaim/upkeep.h"
#include "reclaim/victim.h"

#define SURVEY_GROUPS 64
#define SURVEYS_MAX 4
#define BATCHES_AHEAD 4

static uint64_t spares_of(const struct arena *arena)
{
    return less(pool_free(arena), space_reserve(arena));
}

/* How many segments are kept spilled ahead. They last while several batches are being written. */
static uint64_t lead_of(const struct arena *arena)
{
    return MAX(BATCHES_AHEAD * claims_batch(arena), log_segments(arena) / 256);
}

static uint64_t wanted_for(const struct arena *arena, uint64_t more)
{
    return upkeep_spares(log_segments(arena)) + lead_of(arena) + (more >> arena->layout.shift);
}

bool claims_needless(const struct arena *arena, uint64_t more)
{
    return spares_of(arena) >= wanted_for(arena, more);
}

static bool survey_all(struct write *write, struct survey *survey)
{
    for (unsigned tried = 0; tried < SURVEYS_MAX; tried++) {
        log_survey(write->arena, write->lane, SURVEY_GROUPS, survey);
        if (survey->complete)
            return true;
    }
    return false;
}

/* Has the cleaner fallen behind, as in a run of segments whose items are warm? */
static bool short_of_spares(const struct arena *arena)
{
    uint64_t spares = spares_of(arena), wanted = upkeep_spares(log_segments(arena));

    return !spares || (spares + 2 <= wanted && 3 * spares <= 2 * wanted);
}

/*
 * The segments that the cleaner can free with no more spilled. A poor segment may be full of cold,
 * short items, or of warm ones. So it counts only if there will be time to make up for it, or if
 * looking further is no use.
 */
static uint64_t within_reach(const struct arena *arena, const struct backlog *backlog, bool pressed)
{
    return spares_of(arena) + (backlog->rich >> arena->layout.shift) +
           (pressed && backlog->poor < log_segments(arena) / 2 ? 0 : backlog->poor);
}

bool claims_cover(struct write *write, uint64_t bytes)
{
    struct arena *arena = write->arena;
    uint64_t needed = (bytes >> arena->layout.shift) + upkeep_spares(log_segments(arena)) / 3 + 1;
    struct survey survey;

    return spares_of(arena) >= needed ||
           (survey_all(write, &survey) && within_reach(arena, &survey.backlog, true) >= needed);
}

/*
 * Batches that are being written count, but not for more than half of the lead. Beyond that every
 * writer spills, which holds them all to the disk's pace.
 */
static bool claim_is_due(const struct arena *arena, const struct backlog *backlog, uint64_t more,
                         bool pressed)
{
    return less(wanted_for(arena, more), within_reach(arena, backlog, pressed)) >=
           MIN(claims_batch(arena) + backlog->spilling, lead_of(arena) / 2);
}

static void claim(struct arena *arena, struct candidate next, unsigned stamp, struct claims *claims)
{
    uint64_t version = shared_acquire(segment_version(arena, next.segment));
    uint64_t state =
        state_make(PHASE_SEALED, state_queue(next.state), stamp, state_sequence(next.state)) |
        (next.state & STATE_MARKS) | STATE_SPILLING;
    bool won =
        shared_cas(claim_segment, &segment_at(arena, next.segment)->state, next.state, state);

    segment_changed(arena, next.segment);
    if (won)
        claims->at[claims->count++] = (struct claim){next.segment, version};
}

static struct candidate next_to_claim(struct arena *arena, const struct survey *survey,
                                      unsigned stamp)
{
    struct candidate claimed = survey->best[RANK_SPILLING];

    if (claimed.segment != NO_SEGMENT &&
        (stamp - state_lane(claimed.state)) % LANES_MAX >= CLAIM_SECONDS)
        return claimed;
    return policy_victim(arena, policy_of(arena), survey);
}

bool claims_take(struct write *write, struct demand demand, struct claims *claims)
{
    struct arena *arena = write->arena;
    unsigned batch = MIN(claims_batch(arena), CLAIMS_MAX);
    bool pressed = demand.imminent || short_of_spares(arena);
    uint64_t more = demand.bytes + (demand.imminent ? lanes_declared(arena) : 0);
    struct survey survey;

    claims->count = 0;
    if (policy_of(arena)->scope == SCOPE_NONE || !survey_all(write, &survey) ||
        !claim_is_due(arena, &survey.backlog, more, pressed))
        return false;

    /* A warm value that is spilled costs one read, which is better than evicting a cold one. */
    bool warm_too = pressed && survey.backlog.poor >= log_segments(arena) / 4;
    unsigned stamp = (unsigned)(clock_now() / SECOND % LANES_MAX);
    for (unsigned tried = 0; tried < 2 * batch; tried++) {
        struct candidate next = next_to_claim(arena, &survey, stamp);

        if (next.segment == NO_SEGMENT || next.state & (STATE_STUBS | STATE_SPILLED))
            break;
        claim(arena, next, stamp, claims);
        if (claims->count == batch || !survey_all(write, &survey))
            break;
    }
    if (!claims->count)
        return false;
    claims->verdict = verdict_to_spill(arena);
    claims->verdict.bar = warm_too ? MERIT_EXEMPT - 1 : MERIT_COLD;
    return true;
}

void claims_settle(struct arena *arena, const struct claims *claims)
{
    for (const struct claim *at = claims->at; at < claims->at + claims->count; at++)
        if (shared_acquire(segment_version(arena, at->segment)) == at->version)
            segment_mark(arena, at->segment, STATE_SPILLED);
}
