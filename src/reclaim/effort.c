#include "reclaim/effort.h"

#include "reclaim/estimates.h"
#include "reclaim/recover.h"
#include "reclaim/sizing.h"
#include "reclaim/space.h"
#include "reclaim/stubs.h"
#include "reclaim/sweep.h"
#include "reclaim/victim.h"

/* A write that has cleaned this many segments without getting space stops sparing warm items. */
#define EVICTIONS_BEFORE_FORCE 96

/* After this many, it stops sparing originals with no TTL too. */
#define EVICTIONS_BEFORE_UNTIMED (EVICTIONS_BEFORE_FORCE + 32)

/* A write that may be left undone gives up after this many. */
#define OPTIONAL_ROUNDS_MAX 32

/* How many times to wait for another writer's cleaning or pin before answering LARDER_FULL. */
#define RETRIES_BEFORE_FULL 6

/* Slices of sweeping or migrating that come before any eviction, and the work in one. */
#define CHORES_BEFORE_EVICTING 8
#define SWEEP_WORK 1024

#define SURVEY_GROUPS 64

/* The most pages that a shrinking index needs before it gives the first one back, plus one. */
#define PAGES_BORROWED 3

static enum larder_status refuse(const struct write *write, const struct policy *policy)
{
    if (!write_may_evict(write))
        return fail(LARDER_FULL,
                    "the cache is full, and this write may evict nothing; delete keys, "
                    "or raise the size with `larder config NAME maxmemory SIZE`");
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

    if (write->optional)
        return LARDER_BUSY;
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

/*
 * The coldest items may be in no sealed segment, or survivors may find no space. So a long search
 * takes the oldest segment, or in the second case a random one, and spares less and less.
 */
static enum pick pick_victim(struct write *write, const struct policy *policy,
                             const struct survey *survey, struct effort *effort)
{
    struct arena *arena = write->arena;
    bool timed_only = policy->scope == SCOPE_TIMED;
    unsigned round = effort->evictions;

    if (round < EVICTIONS_BEFORE_FORCE && !effort->gathered)
        return victim_take(write, survey, !effort->patient);

    struct candidate victim = effort->starved ? survey_random(arena, survey, timed_only)
                                              : survey_oldest(survey, timed_only);
    return victim_force(
        write, victim.segment == NO_SEGMENT ? survey_evictable(survey, timed_only) : victim,
        round >= EVICTIONS_BEFORE_FORCE + log_segments(arena) ? EVICT_ALL : EVICT_SMALL,
        round < (effort->starved ? EVICTIONS_BEFORE_FORCE : EVICTIONS_BEFORE_UNTIMED));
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

static enum larder_status finish(struct write *write, struct effort *effort)
{
    effort->starved = !clean_finish(write);
    if (!effort->starved)
        return LARDER_OK;
    /* Other cleaners have the whole reserve. They will soon be done, unless they are stopped. */
    effort->evictions += EVICTIONS_BEFORE_FORCE / 8;
    return stall(write, effort);
}

static enum larder_status compact(struct write *write, struct candidate victim,
                                  struct effort *effort)
{
    struct verdict verdict = verdict_to_compact(write->arena);

    return clean_begin(write, victim, &verdict) ? finish(write, effort) : LARDER_OK;
}

/* Sweeping and migrating end by themselves, so their slices do not count toward the round limit. */
static bool do_chore(struct write *write, struct effort *effort, bool urgent)
{
    unsigned keep = space_reserve(write->arena);

    sizing_shrink(write, true);
    if (!sizing_release(write, urgent ? (unsigned)less(keep, PAGES_BORROWED) : keep) &&
        !sweep_slice(write, SWEEP_WORK, urgent))
        return false;
    effort->rounds -= ++effort->chores % 1024 != 0;
    return true;
}

/* No sealed segment has anything to give. */
static enum larder_status last_resort(struct write *write, const struct policy *policy,
                                      const struct survey *survey, struct effort *effort)
{
    struct arena *arena = write->arena;

    if (!effort->gathered) {
        effort->gathered = true;
        seal_idle_segments(write, policy, effort->size);
        survey_distrust(arena);
        return LARDER_OK;
    }
    if (do_chore(write, effort, true))
        return LARDER_OK;
    if (policy->scope == SCOPE_ALL) {
        effort->gathered = false;
        return stall(write, effort);
    }

    /* These policies would not otherwise clean dead holders' leases before their deadlines. */
    struct candidate leases = find_dead_leases(arena);
    if (leases.segment != NO_SEGMENT && !past_round_limit(arena, effort))
        return compact(write, leases, effort);

    /* Another writer may have freed a segment since we looked for one. */
    bool freed = effort->size && pool_find(arena, space_reserve(arena)) != NO_SEGMENT;
    if (!(survey->obstructed || freed) || effort->retries == RETRIES_BEFORE_FULL || write->optional)
        return refuse(write, policy);
    clock_back_off(effort->retries++);
    effort->gathered = false;
    return LARDER_OK;
}

static enum larder_status check_worthwhile(struct write *write, struct effort *effort)
{
    struct arena *arena = write->arena;

    if (arena_retired(arena))
        return fail_removed();
    if (arena_truncated(arena))
        return arena_refuse_truncated(arena);
    /* The value was within log_value_max() when its write began. */
    if (write->lane->declared > layout_bytes(&arena->layout, log_segments(arena)) / 8 * 7)
        return fail(LARDER_TOO_BIG,
                    "the cache has shrunk during the write, and the value no longer "
                    "fits; split it, or raise the size");
    if (++effort->rounds > OPTIONAL_ROUNDS_MAX && write->optional)
        return LARDER_BUSY;
    return past_round_limit(arena, effort) ? stall(write, effort) : LARDER_OK;
}

enum larder_status space_reclaim(struct write *write, struct effort *effort)
{
    const struct policy *policy =
        write_may_evict(write) ? policy_of(write->arena) : &policies[POLICY_NOEVICTION];
    enum larder_status status = check_worthwhile(write, effort);
    struct survey survey;

    if (status != LARDER_OK)
        return status;
    lane_unpin(write->lane, PIN_OTHER);
    lane_unpin(write->lane, PIN_OLD_PAGE);
    lane_unpin(write->lane, PIN_PAGE);
    if (write->lane->victim)
        return finish(write, effort);
    if (!log_survey(write->arena, write->lane, SURVEY_GROUPS, &survey))
        return LARDER_OK;

    bool may_evict = policy->scope != SCOPE_NONE &&
                     survey_evictable(&survey, policy->scope == SCOPE_TIMED).segment != NO_SEGMENT;
    if (!effort->starved && stubs_take_victim(write, &survey) == PICK_TAKEN)
        return finish(write, effort);
    if (survey.rich && survey.best[RANK_RICHEST].state & STATE_SPILLED && !effort->starved)
        return victim_take_rich(write, &survey) == PICK_TAKEN ? finish(write, effort) : LARDER_OK;
    if (survey.rich && !(may_evict && evicts_first(policy, effort)))
        return compact(write, survey.best[RANK_RICHEST], effort);
    if ((!may_evict || effort->patient || effort->chores < CHORES_BEFORE_EVICTING) &&
        do_chore(write, effort, false))
        return LARDER_OK;

    enum pick pick = pick_victim(write, policy, &survey, effort);
    if (pick == PICK_TAKEN) {
        effort->evictions++;
        return finish(write, effort);
    }
    if (pick == PICK_AGAIN) {
        effort->rounds -= write->lane->upkeep.sampled != 0;
        return LARDER_OK;
    }
    if (survey.gain)
        return compact(write, survey.best[RANK_RICHEST], effort);
    return last_resort(write, policy, &survey, effort);
}
