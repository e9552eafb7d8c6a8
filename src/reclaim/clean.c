/*
 * The lane owns the victim, so its records cannot be overwritten, and no location in it can recur.
 *
 * It is cleaned in slices. Between them, the lane keeps only a cursor and the verdict, so whoever
 * holds the lane next goes on.
 *
 * Crash: a victim that is half emptied. Each record's step is one compare-and-swap, so whoever
 * recovers the lane just starts again.
 */
#include "reclaim/cleaning.h"

bool clean_begin(struct write *write, struct candidate victim, const struct verdict *verdict)
{
    struct upkeep *upkeep = &write->lane->upkeep;

    shared_store(clean_rewind, &upkeep->cursor, 0);
    shared_store(clean_date, &upkeep->taken_at, log_sequence(write->arena));
    shared_write(clean_verdict, &upkeep->verdict, verdict, sizeof *verdict);
    if (!segment_take(write->arena, write->lane, victim.segment, victim.state))
        return false;

    /* No batch has prefetched the first. */
    const unsigned char *start =
        arena_at(write->arena, layout_bytes(&write->arena->layout, victim.segment));
    for (unsigned line = 0; line < BATCH; line++)
        __builtin_prefetch(start + line * CACHE_LINE);
    return true;
}

/*
 * A verdict's figures mean nothing to another policy, so after a switch nothing more is evicted.
 * Nor is anything by a write that may not evict, and has found the victim in its lane.
 */
static void resume(struct cleaning *job, uint32_t victim)
{
    struct arena *arena = job->arena;
    const struct policy *policy = policy_of(arena);

    shared_read(&job->verdict, &job->write->lane->upkeep.verdict, sizeof job->verdict);

    bool aside = job->verdict.aside;
    if (job->verdict.policy != policy - policies || !write_may_evict(job->write))
        job->verdict = verdict_to_compact(arena);
    job->meter = policy->meter;
    job->state = segment_state(arena, victim);
    job->version = shared_acquire(segment_version(arena, victim));
    job->now = shared_load(&segment_at(arena, victim)->expired_by[0]) || job->state & STATE_CHUNKS
                   ? clock_now()
                   : 0;
    job->tick = policy_tick(arena);
    job->cleared = (uint32_t)job->version != arena_epoch(arena);
    job->leaves_ghosts = job->verdict.severity != EVICT_NONE && policy->order == ORDER_TWO_QUEUES;

    unsigned from = state_queue(job->state);
    job->tail = job->leaves_ghosts ? QUEUE_MAIN : policy_requeue(policy, from, from == QUEUE_TIMED);
    job->tail += aside ? QUEUES : 0;
    if (caa_unlikely(job->state & STATE_STUBS)) {
        job->leaves_ghosts = false;
        job->tail = TAIL_STUBS;
    }
}

/* A run of victims ends once it has gained a whole segment. */
static void count_gain(const struct cleaning *job, bool freed)
{
    struct upkeep *upkeep = &job->write->lane->upkeep;
    int64_t segment = (int64_t)segment_bytes(job->arena);
    int64_t gained = MAX(upkeep->gained - (int64_t)job->moved, -segment) + (freed ? segment : 0);

    if (gained >= segment) {
        gained = 0;
        shared_store(clean_end_run, &upkeep->evictions, 0);
    }
    shared_store(clean_gain, &upkeep->gained, (int32_t)gained);
}

enum cleaned clean_slice(struct write *write, int64_t *budget, unsigned keep)
{
    struct arena *arena = write->arena;
    struct lane *lane = write->lane;
    struct cleaning job = {.write = write, .arena = arena, .budget = *budget, .keep = keep};
    uint32_t victim = (uint32_t)lane->victim;
    struct walk walk;

    if (!segment_owned(arena, lane, lane->victim, PHASE_CLEANING)) {
        segment_put_back(arena, lane);
        return CLEANED_ALL;
    }
    resume(&job, victim);
    lane_beat(lane);
    walk_start(&walk, arena, victim);

    uint64_t start = walk.next;
    walk.next += lane->upkeep.cursor & (2 * segment_bytes(arena) - RECORD_ALIGN);
    write->cleaning = true;

    enum cleaned cleaned = clean_records(&job, &walk);
    write->cleaning = false;
    *budget = job.budget;
    lane_unpin(lane, PIN_OTHER);
    if (job.moved)
        store_count(write, LARDER_STAT_moved_bytes, job.moved);
    if (job.ghosts)
        policy_count_ghosts(arena, state_queue(job.state), job.ghosts);

    /* A process that has not mapped the whole index may have missed live records. */
    if (!arena_truncated(arena))
        shared_store(clean_cursor, &lane->upkeep.cursor, walk.next - start);

    bool freed = cleaned == CLEANED_ALL && segment_free(arena, lane);
    if (freed)
        store_count(write, LARDER_STAT_cleanings, 1);
    count_gain(&job, freed);
    return cleaned;
}

void clean_aside(struct write *write)
{
    if (segment_state_if_any(write->arena, write->lane->victim) & STATE_CHUNKS)
        shared_store(clean_aside, &write->lane->upkeep.verdict.aside, true);
}

bool clean_finish(struct write *write)
{
    if (clean_slice(write, &(int64_t){INT64_MAX}, 0) == CLEANED_ALL)
        return true;
    segment_put_back(write->arena, write->lane);
    return false;
}
