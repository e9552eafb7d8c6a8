#include "log/survey.h"

#include "base/random.h"
#include "log/expiry_histogram.h"

/* A district's summary is two cache lines, so each of its groups needs two bytes. */
const struct region_spec districts_region = {2, PLACE_FIXED, .fixed = sizeof(struct summary),
                                             .per_group = sizeof(struct summary) / DISTRICT_GROUPS};

/*
 * An entry of `best`, of which the least wins:     | score: 42 | segment: 22 |
 * And `counts`, which add up:     | epoch: 19 | obstructed: 1 | sealed, by queue: 22 each |
 */
#define SEGMENT_BITS 22
#define SEGMENT_MASK ((UINT64_C(1) << SEGMENT_BITS) - 1)
#define NONE UINT64_MAX
#define OBSTRUCTED (UINT64_C(1) << 2 * SEGMENT_BITS)
#define EPOCH_SHIFT (2 * SEGMENT_BITS + 1)

/* The score by gain. Any rich segment beats any other. */
#define POOR (UINT64_C(1) << 32)

/*
 * Values of `fresh_until` that are in the past. Unpinning tells no one, so a summary that left out
 * a pinned segment is never fresh. One that a lane is working out has that lane's mark.
 */
#define HAS_PINNED 1
#define WORKED_ON_BY(lane) (2 + (lane))

#define RANDOM_TRIES 64

struct surveyor {
    struct arena *arena;
    uint64_t now, mark;
    uint32_t epoch, end;
    unsigned groups; /* How many more it may summarise. */
    bool complete, has_pins;
    struct pins pins;
};

_Static_assert(sizeof(struct summary) % DISTRICT_GROUPS == 0, "the groups share it evenly");

static const struct summary empty = {NONE, .best = {[0 ... RANKS - 1] = NONE}};

static bool pinned(struct surveyor *by, uint32_t segment)
{
    if (!by->has_pins)
        pins_gather(by->arena, &by->pins);
    by->has_pins = true;
    return pins_have(&by->pins, segment);
}

static void offer(struct summary *sum, enum rank rank, uint32_t segment, uint64_t score)
{
    sum->best[rank] = MIN(sum->best[rank], score << SEGMENT_BITS | segment);
}

static void add_tiered(struct summary *sum, uint32_t segment, uint64_t state, bool rich,
                       bool is_pinned)
{
    enum rank rank = state & STATE_STUBS     ? RANK_STUBS
                     : state & STATE_SPILLED ? RANK_SPILLED
                                             : RANK_SPILLING;

    sum->backlog.stubs += rank == RANK_STUBS;
    sum->backlog.spilling += rank == RANK_SPILLING;
    sum->backlog.poor += rank == RANK_SPILLED && !rich;
    if (!is_pinned)
        offer(sum, rank, segment, state_sequence(state));
}

static ALWAYS_INLINE void add_sealed(struct surveyor *by, struct summary *sum, uint32_t segment,
                                     uint64_t state, bool is_pinned)
{
    const struct segment *entry = segment_at(by->arena, segment);
    uint64_t bytes = volume_bytes(shared_load(&entry->written));
    uint64_t gain = volume_bytes(shared_load(&entry->dead));
    uint64_t deadline = shared_load(&entry->expired_by[0]);

    if (due(deadline, by->now))
        gain += expiry_histogram_bytes(entry, bytes, by->now, &sum->fresh_until);
    else if (deadline)
        sum->fresh_until = MIN(sum->fresh_until, deadline);
    if (segment_epoch(by->arena, segment) != by->epoch || gain >= bytes)
        gain = segment_bytes(by->arena);
    sum->live += segment_bytes(by->arena) - MIN(gain, segment_bytes(by->arena));
    if (state & STATE_LOOSE)
        gain = MAX(gain, rich_from(bytes)) + less(segment_bytes(by->arena), bytes);
    if (gain && !is_pinned) {
        bool rich = gain >= rich_from(bytes);

        sum->backlog.rich += rich ? gain : 0;
        offer(sum, RANK_RICHEST, segment, (rich ? POOR : 2 * POOR) - gain);
    }
    if (is_pinned) {
        sum->fresh_until = HAS_PINNED;
        sum->counts |= gain ? OBSTRUCTED : 0;
    }
    if (caa_unlikely(state & STATE_TIERED)) {
        add_tiered(sum, segment, state, gain >= rich_from(bytes), is_pinned);
        return;
    }
    sum->counts += UINT64_C(1) << state_queue(state) * SEGMENT_BITS;
    if (is_pinned)
        return;
    offer(sum, RANK_OLDEST + state_queue(state), segment, state_sequence(state));
    if (state & STATE_TIMED) {
        offer(sum, RANK_OLDEST_TIMED, segment, state_sequence(state));
        offer(sum, RANK_SOONEST, segment, MIN(deadline / 1024, (NONE >> SEGMENT_BITS) - 1));
    }
}

/* A bit for each pinned segment of the group that starts at `first`. */
static uint64_t pinned_in(struct surveyor *by, uint32_t first)
{
    uint64_t bits = 0;

    pinned(by, NO_SEGMENT);
    for (unsigned i = 0; i < by->pins.count; i++)
        if (by->pins.segment[i] - first < GROUP_BLOCKS)
            bits |= UINT64_C(1) << by->pins.segment[i] % GROUP_BLOCKS;
    return bits;
}

/* Reads a group's entries, and corrects its hints of free segments on the way. */
static void read_group(struct surveyor *by, uint32_t first, struct summary *sum)
{
    struct arena *arena = by->arena;
    uint64_t *hints = pool_hints(arena, first), hinted = shared_acquire(hints);
    uint64_t free = 0, pins = pinned_in(by, first);
    uint32_t end = MIN(first + GROUP_BLOCKS, by->end);

    for (uint32_t segment = MAX(first, arena->layout.first_segment); segment < end; segment++) {
        uint64_t state = segment_state(arena, segment), bit = UINT64_C(1) << segment % GROUP_BLOCKS;

        if (state_phase(state) == PHASE_SEALED)
            add_sealed(by, sum, segment, state, pins & bit);
        else if (state_phase(state) == PHASE_FREE)
            free |= bit;
        else if (state_phase(state) == PHASE_CLEANING)
            sum->counts |= OBSTRUCTED;
    }
    if (free != hinted && shared_cas(survey_hints, hints, hinted, free))
        pool_recount_free(arena);
}

static void merge(struct summary *sum, const struct summary *part)
{
    uint64_t counts = shared_load(&part->counts);

    sum->fresh_until = MIN(sum->fresh_until, shared_load(&part->fresh_until));
#pragma GCC unroll 8
    for (enum rank rank = 0; rank < RANKS; rank++)
        sum->best[rank] = MIN(sum->best[rank], shared_load(&part->best[rank]));
    sum->counts = (sum->counts + (counts & (OBSTRUCTED - 1))) | (counts & OBSTRUCTED);
    sum->live += shared_load(&part->live);
    sum->backlog.rich += shared_load(&part->backlog.rich);
    sum->backlog.stubs += shared_load(&part->backlog.stubs);
    sum->backlog.spilling += shared_load(&part->backlog.spilling);
    sum->backlog.poor += shared_load(&part->backlog.poor);
}

static bool fresh(const struct surveyor *by, const struct summary *kept)
{
    return shared_acquire(&kept->fresh_until) > MAX(by->now, WORKED_ON_BY(LANES_MAX)) &&
           !((shared_load(&kept->counts) ^ (uint64_t)by->epoch << EPOCH_SHIFT) >> EPOCH_SHIFT);
}

/* Order: a full barrier, so a change that the summary misses overwrites the mark afterwards. */
static void begin_summary(const struct surveyor *by, struct summary *kept)
{
    shared_swap(summary_begin, &kept->fresh_until, by->mark);
}

/* Crash: the summary may be out of date, yet count as fresh, until its turn comes round. */
static void keep_summary(const struct surveyor *by, struct summary *kept, struct summary sum)
{
    const size_t start = offsetof(struct summary, best);

    sum.counts = (sum.counts & (2 * OBSTRUCTED - 1)) | (uint64_t)by->epoch << EPOCH_SHIFT;
    shared_write(summary_keep, (char *)kept + start, (char *)&sum + start, sizeof sum - start);
    if (!shared_cas(summary_end, &kept->fresh_until, by->mark, sum.fresh_until))
        shared_store(summary_spoil, &kept->fresh_until, 0);
}

static void add_group(struct surveyor *by, uint32_t first, struct summary *district)
{
    struct summary *kept = &group_of(by->arena, first)->summary, sum = empty;

    if (fresh(by, kept)) {
        merge(district, kept);
        return;
    }
    if (shared_load(&kept->fresh_until) != HAS_PINNED) {
        if (by->groups == 0) {
            by->complete = false;
            district->fresh_until = 0;
            return;
        }
        by->groups--;
    }
    begin_summary(by, kept);
    read_group(by, first, &sum);
    keep_summary(by, kept, sum);
    merge(district, &sum);
}

static void add_district(struct surveyor *by, uint32_t first, struct summary *all)
{
    struct summary *kept = district_of(by->arena, first), sum = empty;
    uint32_t end = MIN(first + GROUP_BLOCKS * DISTRICT_GROUPS, by->end);

    if (fresh(by, kept)) {
        merge(all, kept);
        return;
    }
    begin_summary(by, kept);
    for (uint32_t block = first; block < end; block += GROUP_BLOCKS)
        __builtin_prefetch(&group_of(by->arena, block)->summary);
    for (uint32_t block = first; block < end && by->complete; block += GROUP_BLOCKS)
        add_group(by, block, &sum);
    keep_summary(by, kept, sum);
    merge(all, &sum);
}

/* If the summaries named a segment that is no longer a candidate, the survey is incomplete. */
static struct candidate confirm(struct surveyor *by, uint64_t best)
{
    uint32_t segment = best & SEGMENT_MASK;

    if (best == NONE || segment < by->arena->layout.first_segment || segment >= by->end)
        return (struct candidate){NO_SEGMENT, 0};

    uint64_t state = segment_state(by->arena, segment);
    if (state_phase(state) == PHASE_SEALED && !pinned(by, segment))
        return (struct candidate){segment, state};
    segment_changed(by->arena, segment);
    by->complete = false;
    return (struct candidate){NO_SEGMENT, 0};
}

/*
 * Dead bytes are reported only now and then, and a death may lose a report. So each survey has one
 * more group summarised for the next, in turn.
 */
static void expire_next_group(struct arena *arena, uint32_t end)
{
    uint64_t turn = shared_add(survey_turn, &log_control(arena)->surveys, 1);
    uint32_t group = (uint32_t)(turn % MAX(layout_groups(end), 1));

    segment_changed(arena, group * GROUP_BLOCKS);
    if (group == 0)
        pool_recount_free(arena);
}

bool log_survey(struct arena *arena, const struct lane *lane, unsigned groups,
                struct survey *survey)
{
    struct summary all = empty;
    struct surveyor by;

    by.arena = arena;
    by.now = clock_now();
    by.mark = WORKED_ON_BY(lane_number(arena, lane));
    by.epoch = arena_epoch(arena);
    by.end = log_end(arena);
    by.groups = groups;
    by.complete = true;
    by.has_pins = false;
    for (uint32_t block = 0; block < by.end && by.complete; block += GROUP_BLOCKS * DISTRICT_GROUPS)
        add_district(&by, block, &all);

    uint64_t score = all.best[RANK_RICHEST] >> SEGMENT_BITS;
    for (enum rank rank = 0; rank < RANKS; rank++)
        survey->best[rank] = confirm(&by, all.best[rank]);
    for (unsigned queue = 0; queue < QUEUES; queue++)
        survey->sealed[queue] = all.counts >> queue * SEGMENT_BITS & SEGMENT_MASK;
    survey->backlog = all.backlog;
    survey->live = all.live;
    survey->gain = survey->best[RANK_RICHEST].segment ? POOR - score % POOR : 0;
    survey->rich = survey->gain && score < POOR;
    survey->obstructed = all.counts & OBSTRUCTED;
    survey->complete = by.complete;
    if (by.complete)
        expire_next_group(arena, by.end);
    return by.complete || survey->rich;
}

void survey_distrust(struct arena *arena)
{
    for (uint32_t block = 0, end = log_end(arena); block < end; block += GROUP_BLOCKS)
        segment_changed(arena, block);
}

struct candidate survey_oldest(const struct survey *survey, bool timed_only)
{
    const struct candidate *oldest = &survey->best[RANK_OLDEST];

    if (timed_only)
        return survey->best[RANK_OLDEST_TIMED];
    return oldest[oldest[0].segment == NO_SEGMENT ||
                  (oldest[1].segment != NO_SEGMENT &&
                   state_sequence(oldest[1].state) < state_sequence(oldest[0].state))];
}

struct candidate survey_evictable(const struct survey *survey, bool timed_only)
{
    struct candidate oldest = survey_oldest(survey, timed_only);

    for (enum rank rank = RANK_SPILLED; oldest.segment == NO_SEGMENT && rank >= RANK_STUBS; rank--)
        oldest = survey->best[rank];
    return oldest;
}

struct candidate survey_random(struct arena *arena, const struct survey *survey, bool timed_only)
{
    uint32_t first = arena->layout.first_segment, span = (uint32_t)less(log_end(arena), first);
    struct pins pins;

    pins_gather(arena, &pins);
    for (unsigned tried = 0; span && tried < RANDOM_TRIES; tried++) {
        uint32_t segment = first + random_below(span);
        uint64_t state = segment_state(arena, segment);

        if (state_phase(state) == PHASE_SEALED && !(state & STATE_TIERED) &&
            (!timed_only || state & STATE_TIMED) && !pins_have(&pins, segment))
            return (struct candidate){segment, state};
    }
    return survey_oldest(survey, timed_only);
}
