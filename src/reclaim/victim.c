/* Choosing what to clean, and how hard. */
#include "reclaim/clean.h"
#include "reclaim/estimates.h"
#include "reclaim/recover.h"
#include "reclaim/space.h"
#include "reclaim/sweep.h"

/* A write that has cleaned this many segments without getting space stops sparing warm items. */
#define EVICTIONS_BEFORE_FORCE 64

/* After this many, it stops sparing originals with no TTL too. */
#define EVICTIONS_BEFORE_UNTIMED (2 * EVICTIONS_BEFORE_FORCE)

/* How many times to wait for another writer's cleaning or pin before answering LARDER_FULL. */
#define RETRIES_BEFORE_FULL 6

/*
 * If the policy must keep some items, the reserve has a segment per lane, as every lane could be
 * stopped while it holds one for survivors. Otherwise a cleaner that finds none can evict instead.
 */
unsigned space_reserve(const struct arena *arena, const struct policy *policy, uint32_t segments)
{
    unsigned lanes = log_lanes_for(arena, segments);

    return policy->scope == SCOPE_ALL && lanes > 4 ? 4 : lanes;
}

static enum larder_status refuse(const struct policy *policy)
{
    return fail(LARDER_FULL,
                "the cache is full, and its policy %s %s; delete keys, raise the size with `larder "
                "config NAME maxmemory SIZE`, or choose a policy that evicts any key, such as "
                "adaptive",
                policy->name,
                policy->scope == SCOPE_NONE ? "evicts nothing"
                                            : "evicts only keys with a TTL, and none is left");
}

static bool past_round_limit(const struct arena *arena, const struct effort *effort)
{
    return effort->rounds > 4 * log_segments(arena) + 4 * EVICTIONS_BEFORE_FORCE;
}

/*
 * Waits while other writers make progress. Past the round limit, ignores their progress, so that
 * the timeout fires.
 */
static enum larder_status stall(struct write *write, struct effort *effort)
{
    struct arena *arena = write->arena;

    if (effort->patience.round % 8 == 0)
        recover_all(arena);
    if (patience_wait(&effort->patience, past_round_limit(arena, effort) ? 0 : log_sequence(arena)))
        return LARDER_OK;
    return fail(LARDER_BUSY,
                "stopped writers have held the cache's space for %d ms; resume or kill the stopped "
                "processes (`larder ls NAME` lists those attached), or if none is, run `larder "
                "check`",
                LARDER_BUSY_MS);
}

/* The bits of enum spare for a write's next eviction. Sparing takes space for survivors. */
static unsigned spares(struct arena *arena, const struct policy *policy,
                       const struct effort *effort)
{
    if (policy->order != ORDER_TWO_QUEUES ||
        effort->evictions >= (effort->starved ? EVICTIONS_BEFORE_FORCE : EVICTIONS_BEFORE_UNTIMED))
        return 0;
    advance_census(arena);
    return census_spares(arena);
}

/* A long search may have met a run of originals with no TTL. If so, it skips their segments. */
static bool skips_untimed(struct arena *arena, const struct policy *policy,
                          const struct effort *effort)
{
    return effort->evictions >= EVICTIONS_BEFORE_FORCE &&
           spares(arena, policy, effort) & SPARE_UNTIMED;
}

static struct verdict judge(struct arena *arena, const struct policy *policy,
                            const struct candidate *victim, struct effort *effort)
{
    struct verdict verdict = {policy, EVICT_COLD, .spares = spares(arena, policy, effort)};
    unsigned round = effort->evictions++;

    if (round >= EVICTIONS_BEFORE_FORCE + log_segments(arena))
        verdict.severity = EVICT_ALL;
    else if (round >= EVICTIONS_BEFORE_FORCE || effort->gathered)
        verdict.severity = EVICT_SMALL;
    if (policy->meter->sampled)
        verdict.cut = policy_cut(policy, estimate_quartile(arena, policy), victim, round);
    return verdict;
}

/*
 * The policy's choice may hold only leases and unfinished values, which cannot be evicted. So a
 * long search takes the oldest segment, or a random one if the last survivors found no space.
 */
static struct candidate choose_victim(struct arena *arena, const struct policy *policy,
                                      const struct survey *survey, const struct effort *effort)
{
    if (effort->evictions < EVICTIONS_BEFORE_FORCE || policy->scope == SCOPE_NONE)
        return policy_victim(arena, policy, survey);
    return effort->starved ? survey->random : survey_oldest(survey);
}

/*
 * Should eviction come before cleaning a segment that is rich in dead bytes? That segment is no
 * help while its survivors have nowhere to go, or if it was sealed only because it has the last
 * items that may be evicted.
 */
static bool evicts_first(const struct policy *policy, const struct effort *effort)
{
    if (effort->starved && effort->evictions >= EVICTIONS_BEFORE_FORCE)
        return effort->rounds % 2;
    return effort->gathered && policy->scope == SCOPE_TIMED;
}

static enum larder_status clean(struct write *write, const struct candidate *victim,
                                const struct verdict *verdict, struct effort *effort)
{
    if (!segment_take(write->arena, write->lane, victim->segment, victim->state))
        return LARDER_OK;
    effort->starved = !clean_segment(write, victim->segment, verdict);
    if (!effort->starved)
        return LARDER_OK;
    if (effort->gentle)
        return LARDER_FULL;
    /* Other cleaners have the whole reserve. They will soon be done, unless they are stopped. */
    effort->evictions += EVICTIONS_BEFORE_FORCE / 8;
    return stall(write, effort);
}

/* No sealed segment has anything to give. */
static enum larder_status last_resort(struct write *write, const struct policy *policy,
                                      const struct survey *survey, struct effort *effort)
{
    if (effort->gentle)
        return LARDER_FULL;
    if (!effort->gathered) {
        effort->gathered = true;
        seal_idle_segments(write, policy, effort->size);
        return LARDER_OK;
    }
    if (sweep_step(write, true))
        return LARDER_OK;
    if (policy->scope == SCOPE_ALL) {
        effort->gathered = false;
        return stall(write, effort);
    }

    /* These policies would not otherwise clean dead holders' leases before their deadlines. */
    struct candidate leases = find_dead_leases(write->arena);
    if (leases.segment != NO_SEGMENT && !past_round_limit(write->arena, effort))
        return clean(write, &leases, &(struct verdict){.policy = policy}, effort);

    /* Another writer may have freed a segment between our search for one and the survey. */
    bool freed = survey->free > space_reserve(write->arena, policy, log_segments(write->arena));
    if (!(survey->obstructed || (freed && effort->size)) || effort->retries == RETRIES_BEFORE_FULL)
        return refuse(policy);
    clock_back_off(effort->retries++);
    return LARDER_OK;
}

enum larder_status space_reclaim(struct write *write, struct effort *effort)
{
    struct arena *arena = write->arena;
    const struct policy *policy = policy_of(arena);
    struct verdict verdict = {.policy = policy, .severity = EVICT_NONE};
    struct survey survey;

    if (arena_retired(arena))
        return fail_removed();
    if (arena_truncated(arena))
        return arena_refuse_truncated(arena);
    /* The value was within log_value_max() when its write began. */
    if (write->lane->declared > layout_bytes(&arena->layout, log_segments(arena)) / 8 * 7)
        return fail(LARDER_TOO_BIG,
                    "the cache has shrunk during the write, and the value no longer "
                    "fits; split it, or raise the size");
    effort->rounds++;
    if (past_round_limit(arena, effort) && stall(write, effort) != LARDER_OK)
        return LARDER_BUSY;
    lane_unpin(write->lane, PIN_OTHER);

    bool skips = skips_untimed(arena, policy, effort);
    log_survey(arena, skips || policy->scope == SCOPE_TIMED, &survey);

    struct candidate victim = choose_victim(arena, policy, &survey, effort);
    if (survey.rich && !(victim.segment != NO_SEGMENT && evicts_first(policy, effort)))
        return clean(write, &survey.richest, &verdict, effort);
    if (sweep_step(write, false))
        return LARDER_OK;
    if (victim.segment != NO_SEGMENT) {
        verdict = judge(arena, policy, &victim, effort);
        return clean(write, &victim, &verdict, effort);
    }
    if (skips) {
        /* No segment has a deadline, but those on probation hold only copies. */
        log_survey(arena, false, &survey);
        victim = survey.oldest[QUEUE_PROBATION];
        if (victim.segment != NO_SEGMENT) {
            verdict = judge(arena, policy, &victim, effort);
            return clean(write, &victim, &verdict, effort);
        }
        effort->evictions = EVICTIONS_BEFORE_UNTIMED;
        return LARDER_OK;
    }
    if (survey.richest.segment != NO_SEGMENT && !effort->gentle)
        return clean(write, &survey.richest, &verdict, effort);
    return last_resort(write, policy, &survey, effort);
}
