#include "disk/load.h"

#include "base/cancel.h"
#include "disk/ring.h"
#include "disk/spill.h"
#include "reclaim/claims.h"
#include "reclaim/stubs.h"
#include "types/string.h"

/* One reading of a key's value from the disk. */
struct loading {
    struct arena *arena;
    const struct key *key;
    bool looks;
    struct stub stub;
    struct larder_item item;
    struct scratch scratch;
    const unsigned char *value;
    enum reading reading;
};

/* Finds the key's stub, and describes its item. Returns false if the key is anything else. */
static bool find_stub(struct loading *job, struct snapshot *found, struct stub *stub)
{
    while (store_read(job->arena, job->key, job->looks, found) && record_is_stub(&found->record)) {
        *stub = record_stub(&found->record);
        item_describe(&found->record, &job->item);
        if (snapshot_intact(job->arena, found))
            return true;
    }
    return false;
}

static void count_reading(const struct loading *job, uint64_t took)
{
    const struct arena *arena = job->arena;

    if (took > MILLISECOND)
        count_shared(arena, LARDER_STAT_disk_over_1ms, 1);
    if (took > 10 * MILLISECOND)
        count_shared(arena, LARDER_STAT_disk_over_10ms, 1);
    if (job->reading == READING_SOUND) {
        count_shared(arena, LARDER_STAT_disk_hits, 1);
        count_shared(arena, LARDER_STAT_disk_read_bytes, job->stub.length);
        count_shared(arena, LARDER_STAT_disk_read_us, took);
    } else if (!tier_lost(arena, job->stub.position, job->stub.length)) {
        count_shared(arena, LARDER_STAT_disk_errors, 1);
        count_shared(arena, LARDER_STAT_disk_damaged, job->reading == READING_DAMAGED);
    }
}

/*
 * Reads the value, if it has at most `most` bytes. Returns false unless the key has the same stub
 * afterwards, so that however slow the disk is, nothing is served that has gone meanwhile.
 */
static bool read_value(struct loading *job, uint64_t most)
{
    DEFER_CANCELLATION();
    struct snapshot found;
    struct stub before, now;

    if (!find_stub(job, &found, &before) || before.length > most)
        return false;
    job->stub = before;

    uint64_t began = clock_now();
    job->reading = disk_read(job->arena, &before, &job->scratch, &job->value);
    if (!job->looks)
        count_reading(job, clock_now() - began);
    if (!find_stub(job, &found, &now) || memcmp(&now, &job->stub, sizeof now) != 0)
        return false;
    if (!job->looks && job->reading == READING_SOUND) {
        store_warm(job->arena, &found);
        stubs_regain(job->arena, STUBS_STEP);
    }
    return true;
}

/* Equal stubs stand for equal values, so the key may have been touched or moved meanwhile. */
static bool look_for_stub(struct write *write, const struct loading *job)
{
    return store_look(write) && record_is_stub(&write->found.record) &&
           shared_equal(write->found.record.body, &job->stub, sizeof job->stub);
}

static enum larder_status evict(struct write *write, const struct loading *job)
{
    return !look_for_stub(write, job) || store_drop(write, &write->found, CAUSE_LOST) ? LARDER_OK
                                                                                      : AGAIN;
}

/* Such a stub is as good as a ghost: with a little more memory, its value would have stayed. */
static bool left_within_a_lap(const struct arena *arena, const struct snapshot *stub)
{
    uint64_t state = segment_state(arena, snapshot_segment(arena, stub));

    return log_sequence(arena) - state_sequence(state) <= log_segments(arena);
}

/*
 * The value joins probation, unless it left only lately, or a write is about to use it. Its record
 * notes where the disk has it, which may save writing it again.
 */
static enum larder_status bring_back(struct write *write, const struct loading *job)
{
    if (!look_for_stub(write, job))
        return LARDER_OK;

    struct record draft = write->found.record;
    write->uncounted = write->queued = true;
    write->queue = write->promotes && !left_within_a_lap(write->arena, &write->found)
                       ? QUEUE_PROBATION
                       : QUEUE_MAIN;
    write->copy = record_is_copy(&draft);
    draft.options = 0;
    draft.body = job->value;
    draft.body_len = job->stub.length;
    draft.field[FIELD_ON_DISK] = job->stub.position | ON_DISK_MARK;
    return string_write(write, &draft);
}

/* The cache may have shrunk since the value was spilled. */
static bool fits_memory(const struct loading *job)
{
    return job->stub.length <= log_value_max(job->arena);
}

/* A reader does these only if a lane is free. */
static void tidy_up(const struct loading *job)
{
    struct arena *arena = job->arena;
    bool sound = job->reading == READING_SOUND;
    struct write write;

    if (sound ? !fits_memory(job) || !tier_takes_writes(arena) : job->reading != READING_DAMAGED)
        return;
    if (sound)
        spill_before(arena, job->stub.length);
    if (!store_try_begin(&write, arena, job->key))
        return;
    write.optional = write.promotes = true;
    if (!sound) {
        evict(&write, job);
    } else if (claims_cover(&write, job->stub.length) &&
               write_try_declare(&write, job->stub.length)) {
        bring_back(&write, job);
    } else {
        /* If there are no writers, nothing else would make space for the next one. */
        claims_remind(&write, 0);
        store_charge(write.lane, MIN(job->stub.length, segment_bytes(arena)));
        if (upkeep_due(write.lane))
            upkeep_turn(&write);
    }
    write_end(&write);
    spill_if_due(arena);
}

static enum larder_status evict_surely(const struct loading *job)
{
    struct write write;
    enum larder_status status = RUN_WRITE(&write, job->arena, job->key, evict(&write, job));

    return status == LARDER_OK ? AGAIN : status;
}

/* With no `copied`, the buffer must hold all of the value. */
static enum larder_status load(struct arena *arena, const struct key *key, enum load how,
                               int64_t offset, const struct buffer *buffer, size_t *copied)
{
    struct loading job = {arena, key, .looks = how == LOAD_LOOK || arena->read_only};
    enum larder_status status = LARDER_OK;

    if (!read_value(&job, copied ? UINT64_MAX : buffer->size)) {
        status = AGAIN;
    } else if (job.reading != READING_SOUND) {
        status = how == LOAD_FETCH ? evict_surely(&job) : LARDER_MISS;
    } else {
        uint64_t start = string_range_start(offset, job.stub.length);
        size_t length = MIN(buffer->size, job.stub.length - start);

        copy_part(buffer->bytes, job.value + start, 0, length);
        *buffer->item = job.item;
        if (copied)
            *copied = length;
    }
    if (!job.looks && (status == LARDER_OK || status == LARDER_MISS))
        tidy_up(&job);
    scratch_give(&job.scratch);
    return status;
}

enum larder_status load_value(struct arena *arena, const struct key *key, enum load how,
                              const struct buffer *buffer)
{
    return load(arena, key, how, 0, buffer, NULL);
}

enum larder_status load_range(struct arena *arena, const struct key *key, int64_t offset,
                              const struct buffer *buffer, size_t *copied)
{
    return load(arena, key, LOAD_READ, offset, buffer, copied);
}

enum larder_status load_for_write(struct arena *arena, const struct key *key)
{
    struct loading job = {arena, key, .looks = false};
    enum larder_status status = arena_writable(arena);
    struct write write;

    if (status == LARDER_OK && read_value(&job, UINT64_MAX)) {
        bool returns = job.reading == READING_SOUND && fits_memory(&job);

        if (returns) {
            spill_before(arena, job.stub.length);
            status = RUN_BIG_WRITE(&write, arena, key, job.stub.length, bring_back(&write, &job));
        }
        /* Protected keys have taken its space, so with no tier it would have been evicted. */
        if (!returns || status == LARDER_FULL)
            status = evict_surely(&job);
    }
    scratch_give(&job.scratch);
    return status == LARDER_OK ? AGAIN : status;
}
