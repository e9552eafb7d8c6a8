#include "reclaim/upkeep.h"

#include "reclaim/claims.h"
#include "reclaim/sizing.h"
#include "reclaim/space.h"
#include "reclaim/stubs.h"
#include "reclaim/sweep.h"
#include "reclaim/victim.h"

#define SLICE 32          /* The least units of cleaning in a turn, which amortise its start. */
#define IDLE_UNITS 32     /* Written between turns that have nothing to do. */
#define OVERSHOOT_MAX 512 /* No record has more units. */
#define MIGRATING_UNITS 2
#define BUCKETS_PER_UNIT 3 /* Drained. A table's load then rises by 5% during its migration. */
#define SURVEY_GROUPS 8
#define GAIN_MIN 64 /* Compacting for less than this fraction of a segment can wait. */

/* How many spare segments are left, in sixths of those wanted. */
enum level { LEVEL_NONE, LEVEL_LAST, LEVEL_LOW, LEVEL_FULL = 6 };

/* Units of cleaning for each unit written. */
static const int64_t pace_at[LEVEL_FULL + 1] = {512, 128, 32, 16, 4, 4, 4};

struct turn {
    struct write *write;
    int64_t own;      /* The units of the record that has made the turn due. */
    int64_t interval; /* The units until the next turn. */
    unsigned reserve;
    unsigned wanted; /* Spare segments. */
    enum level level;
    bool gaining; /* Space is on its way from the sweep or the index. */
    bool worked;
};

/* Gives the budget for a job at this pace, and has the next turn come when that is used up. */
static int64_t budget_at(struct turn *turn, int64_t pace)
{
    turn->interval = MIN(turn->interval, MAX(SLICE / pace, 1));
    return MAX(SLICE, pace * turn->own);
}

static void migrate(struct turn *turn, int64_t written)
{
    struct migration now = migration_read(turn->write->arena);

    if (caa_likely(!now.new_pages))
        return;

    uint64_t buckets =
        (uint64_t)written * BUCKETS_PER_UNIT * MIN(MAX(now.pages / now.new_pages, 1), 16);
    if (store_migrate(turn->write, buckets, turn->reserve) == MIGRATED_SOME) {
        turn->interval = MIGRATING_UNITS;
        turn->gaining = now.new_pages < now.pages;
        turn->worked = true;
    }
}

/* A pass may have the whole log to read, so it starts long before the space is needed. */
static void sweep(struct turn *turn)
{
    int64_t pace = MIN(MAX(4 * pace_at[turn->level], SLICE), pace_at[LEVEL_NONE]);

    if (pool_free(turn->write->arena) > log_segments(turn->write->arena) / 8 + turn->reserve)
        pace = pace_at[LEVEL_FULL];
    if (sweep_slice(turn->write, budget_at(turn, pace), false))
        turn->gaining = turn->worked = true;
}

static enum pick compact(struct write *write, const struct survey *survey)
{
    struct verdict verdict = verdict_to_compact(write->arena);

    return clean_begin(write, survey->best[RANK_RICHEST], &verdict) ? PICK_TAKEN : PICK_AGAIN;
}

/* A spilled segment that is poor would wait for as long as later ones are rich. */
static bool is_passed_over(const struct arena *arena, const struct survey *survey)
{
    struct candidate oldest = survey->best[RANK_SPILLED], richest = survey->best[RANK_RICHEST];

    return richest.state & STATE_SPILLED && oldest.segment != NO_SEGMENT &&
           state_sequence(oldest.state) + log_segments(arena) / 8 < state_sequence(richest.state);
}

static enum pick pick_victim(struct turn *turn)
{
    struct write *write = turn->write;
    struct survey survey;

    if (!log_survey(write->arena, write->lane, SURVEY_GROUPS, &survey))
        return PICK_AGAIN;

    enum pick pick = stubs_take_victim(write, &survey);
    if (pick != PICK_NONE)
        return pick;
    if (survey.rich && turn->level > LEVEL_LAST && write_may_evict(write) &&
        is_passed_over(write->arena, &survey))
        return victim_take(write, &survey, false);
    if (survey.rich)
        return victim_take_rich(write, &survey);
    if ((turn->gaining && turn->level > LEVEL_LAST) || (write->filling && !write->filling->evicts))
        return PICK_NONE;
    sizing_shrink(write, true);

    bool spills = tier_takes_writes(write->arena) && !write->filling &&
                  policy_of(write->arena)->scope != SCOPE_NONE;
    if (spills) {
        claims_remind(write, 0);
        if (survey.best[RANK_SPILLED].segment == NO_SEGMENT && turn->level > LEVEL_NONE)
            return PICK_NONE;
    }
    pick = victim_take(write, &survey, turn->level <= (spills ? LEVEL_LAST : LEVEL_LOW));
    if (pick == PICK_NONE && survey.gain >= segment_bytes(write->arena) / GAIN_MIN)
        return compact(write, &survey);
    return pick;
}

/*
 * A slice never takes a segment of the reserve, as its lane may stay idle afterwards. If survivors
 * need one, the victim is finished now, and gives it back.
 */
static void clean(struct turn *turn)
{
    struct write *write = turn->write;
    int64_t interval = turn->interval, budget = budget_at(turn, pace_at[turn->level]);

    /* It would only copy what another write has chosen to evict, so leave that to the next. */
    if (!write_may_evict(write) && write->lane->victim &&
        write->lane->upkeep.verdict.severity != EVICT_NONE)
        return;
    while (budget > 0) {
        if (!write->lane->victim) {
            enum pick pick = pick_victim(turn);

            if (pick == PICK_NONE) {
                turn->interval = interval;
                return;
            }
            if (pick == PICK_TAKEN)
                clean_aside(write);
            budget -= SLICE;
            continue;
        }
        turn->worked = true;
        if (clean_slice(write, &budget, turn->reserve) == CLEANED_NO_SPACE) {
            clean_finish(write);
            return;
        }
        if (pool_free(write->arena) >= turn->reserve + turn->wanted && !write->lane->victim)
            return;
    }
}

static bool take_turn(struct write *write, int64_t own, unsigned more)
{
    struct arena *arena = write->arena;
    struct upkeep *upkeep = &write->lane->upkeep;
    struct turn turn = {write, own, IDLE_UNITS, space_reserve(arena), .level = LEVEL_FULL};

    if (!arena_retired(arena) && !arena_truncated(arena)) {
        unsigned wanted = upkeep_spares(log_segments(arena));
        uint64_t spares = MIN(less(pool_free(arena), turn.reserve), wanted);

        turn.level = (enum level)(spares * LEVEL_FULL / wanted);
        turn.wanted = wanted + more;
        /* Tiny items can fill the greatest index before the log. Evicting frees slots too. */
        if (!sizing_grow(write) || (more && pool_free(arena) < turn.reserve + turn.wanted))
            turn.level = MIN(turn.level, LEVEL_FULL - 1);
        sizing_shrink(write, false);
        migrate(&turn, turn.own - 1 + (int64_t)MAX(MIN(upkeep->interval, MIGRATING_UNITS), 1));
        if (sweep_wanted(arena))
            sweep(&turn);
        if (turn.level < LEVEL_FULL || write->lane->victim)
            clean(&turn);
    }
    shared_store(upkeep_interval, &upkeep->interval, (uint32_t)turn.interval);
    shared_store(upkeep_schedule, &upkeep->ahead, turn.interval);
    return turn.worked;
}

void upkeep_turn(struct write *write)
{
    take_turn(write, 1 - MAX(MIN(write->lane->upkeep.ahead, 0), -OVERSHOOT_MAX), 0);
}

bool upkeep_ahead(struct write *write, unsigned more, int64_t units)
{
    return take_turn(write, MAX(units / pace_at[LEVEL_FULL], 1), more);
}

void upkeep_turn_in(struct arena *arena, struct lane *lane, struct larder_eviction *eviction)
{
    struct write write;

    store_enter(&write, arena, lane, NULL);
    write.eviction = eviction;
    upkeep_turn(&write);
}
