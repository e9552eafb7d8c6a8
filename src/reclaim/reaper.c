#include "reclaim/reaper.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/array.h"
#include "reclaim/recover.h"
#include "store/write.h"
#include "waits/waits.h"

#define NEVER UINT64_MAX
#define SURVEY_EVERY (5 * MILLISECOND) /* Or 1 us for every two segments, if longer. */
#define IDLE_PER_SEGMENT 100
#define DUE_MAX 65536 /* A survey stops once it has found this many due. */

/* A watch keeps one deadline per this many bytes. Once all pass, it reads its segment again. */
#define BYTES_PER_EXPIRY 2048

struct expiry {
    uint64_t deadline, location, version;
};

/*
 * What the reaper remembers of one segment. Each record before `read` has been found due, is in
 * `soon`, or is not due before `beyond`.
 */
struct watch {
    uint64_t version;
    uint64_t read; /* The location read up to, or 0 if the segment has not been read. */
    uint64_t beyond;
    struct expiries soon; /* The earliest is last. */
};

static bool expiries_add(struct expiries *expiries, const struct expiry *expiry)
{
    struct expiry *at =
        array_reserve(expiries->at, &expiries->capacity, expiries->count + 1, sizeof *at);

    if (!at)
        return false;
    expiries->at = at;
    expiries->at[expiries->count++] = *expiry;
    return true;
}

static int later_first(const void *one, const void *other)
{
    const struct expiry *a = one, *b = other;

    if (a->deadline != b->deadline)
        return a->deadline < b->deadline ? 1 : -1;
    return (a->location < b->location) - (a->location > b->location);
}

static void expiries_sort(struct expiries *expiries)
{
    if (expiries->count > 1)
        qsort(expiries->at, expiries->count, sizeof *expiries->at, later_first);
}

/* Merges `found` into the watch's own expiries, and keeps only the `most` soonest. */
static bool keep_soonest(struct watch *watch, struct expiries *found, size_t most)
{
    for (; watch->soon.count > 0; watch->soon.count--)
        if (!expiries_add(found, &watch->soon.at[watch->soon.count - 1]))
            return false;
    expiries_sort(found);

    size_t dropped = found->count - MIN(found->count, most);
    if (dropped)
        watch->beyond = found->at[dropped - 1].deadline;
    for (size_t i = dropped; i < found->count; i++)
        if (!expiries_add(&watch->soon, &found->at[i]))
            return false;
    return true;
}

static void expect(struct reaper *reaper, uint64_t deadline)
{
    if (deadline)
        reaper->soonest = MIN(reaper->soonest, deadline);
}

/*
 * Goes on reading a segment from watch->read, skipping deadlines before `from`. The segment may be
 * reused meanwhile: then the expiries are garbage, and reap() rejects them by their version.
 *
 * The last record of an open segment may have no slot yet, so it is read again every time. So is a
 * segment that is being cleaned, which gets its next version while it still has its old records.
 */
static bool read_on(struct reaper *reaper, struct arena *arena, uint32_t segment, uint64_t from,
                    uint64_t now)
{
    struct watch *watch = &reaper->watches[segment];
    enum phase phase = state_phase(segment_state(arena, segment));
    struct expiries *found = &reaper->scratch;
    struct walk walk;

    found->count = 0;
    walk_start(&walk, arena, segment);
    for (walk.next = watch->read; walk_next(&walk, arena);) {
        struct expiry expiry = {walk.record.field[FIELD_DEADLINE], walk.location, watch->version};
        bool wanted = expiry.deadline >= from && record_is_item(&walk.record);

        if (wanted && expiry.deadline <= now && !expiries_add(&reaper->due, &expiry))
            return false;
        if (wanted && expiry.deadline > now)
            expect(reaper, expiry.deadline);
        if (phase == PHASE_CLEANING || (phase == PHASE_OPEN && walk.next == walk.end))
            continue;
        if (wanted && expiry.deadline > now && expiry.deadline < watch->beyond &&
            !expiries_add(found, &expiry))
            return false;
        watch->read = walk.next;
    }
    return !found->count || keep_soonest(watch, found, segment_bytes(arena) / BYTES_PER_EXPIRY);
}

static void rewind_watch(struct watch *watch, const struct arena *arena, uint32_t segment)
{
    watch->read = layout_bytes(&arena->layout, segment);
    watch->beyond = NEVER;
    watch->soon.count = 0;
}

/* Adds a segment's due records to reaper->due. Returns false if the heap is exhausted. */
static bool survey_segment(struct reaper *reaper, struct arena *arena, uint32_t segment,
                           uint64_t now)
{
    struct watch *watch = &reaper->watches[segment];
    struct expiries *soon = &watch->soon;
    uint64_t first = shared_load(&segment_at(arena, segment)->expired_by[0]);

    if (!due(first, now)) {
        expect(reaper, first);
        return true;
    }

    uint64_t version = shared_acquire(segment_version(arena, segment));
    if ((uint32_t)version != arena_epoch(arena))
        return true;
    if (!watch->read || watch->version != version) {
        watch->version = version;
        rewind_watch(watch, arena, segment);
    }
    if (!read_on(reaper, arena, segment, 1, now))
        return false;
    for (; soon->count > 0 && soon->at[soon->count - 1].deadline <= now; soon->count--)
        if (!expiries_add(&reaper->due, &soon->at[soon->count - 1]))
            return false;

    uint64_t beyond = watch->beyond;
    if (beyond > now) {
        expect(reaper, soon->count ? soon->at[soon->count - 1].deadline : beyond);
        return true;
    }
    rewind_watch(watch, arena, segment);
    return read_on(reaper, arena, segment, beyond, now);
}

static bool watch_all(struct reaper *reaper, uint32_t segments)
{
    if (segments <= reaper->segments)
        return true;

    struct watch *watches = reallocarray(reaper->watches, segments, sizeof *watches);
    if (!watches)
        return false;
    memset(watches + reaper->segments, 0, (segments - reaper->segments) * sizeof *watches);
    reaper->watches = watches;
    reaper->segments = segments;
    return true;
}

static bool survey(struct reaper *reaper, struct arena *arena, uint64_t now)
{
    uint32_t first = arena->layout.first_segment, end = MAX(log_end(arena), first);
    uint32_t left = end - first;

    if (!watch_all(reaper, end))
        return false;
    /* In a large cache, surveys of an idle log are rarer, so that they stay cheap. */
    reaper->soonest = now + MAX(SLEEP_MAX, (uint64_t)end * IDLE_PER_SEGMENT);
    horizon_set(arena, reaper->soonest);
    for (; left > 0 && reaper->due.count < DUE_MAX; left--, reaper->next_segment++) {
        if (reaper->next_segment < first || reaper->next_segment >= end)
            reaper->next_segment = first;
        if (!survey_segment(reaper, arena, reaper->next_segment, now))
            return false;
    }
    expiries_sort(&reaper->due);
    reaper->next_survey = left ? now : now + MAX(SURVEY_EVERY, end / 2);
    expect(reaper, left ? now : 0);
    /* Setting the horizon may have hidden a writer's deadline from the other subscribers. */
    horizon_lower(arena, reaper->soonest);
    return true;
}

enum outcome { REAP_REMOVED, REAP_GONE, REAP_NO_LANE };

/* Removes the record's key, but only if what the key holds by now has expired. */
static enum outcome reap(struct arena *arena, const struct expiry *expiry)
{
    unsigned char bytes[LARDER_KEY_MAX];
    struct record record;
    struct snapshot snapshot;
    struct write write;

    if (!record_decode(arena, expiry->location, &record))
        return REAP_GONE;
    shared_read(bytes, record.key, record.key_len);
    shared_read_fence();
    if (shared_load(segment_version(arena, segment_of(arena, expiry->location))) != expiry->version)
        return REAP_GONE;

    struct key key = key_make(arena, bytes, record.key_len);
    if (!snapshot_find(arena, &key, SPACE_KEYS, &snapshot) ||
        snapshot_standing(arena, &snapshot) != STANDING_EXPIRED)
        return REAP_GONE;
    if (!store_try_begin(&write, arena, &key))
        return REAP_NO_LANE;
    store_look(&write);
    store_end(&write);
    return REAP_REMOVED;
}

uint64_t reaper_next(const struct reaper *reaper, const struct arena *arena)
{
    if (reaper->due.count)
        return clock_now() + SURVEY_EVERY;
    return MAX(MIN(reaper->soonest, horizon_of(arena)), reaper->next_survey);
}

enum larder_status reaper_step(struct reaper *reaper, struct arena *arena)
{
    uint64_t id = arena_header(arena)->identity.id, now = clock_now();

    if (reaper->arena_id != id) {
        reaper_end(reaper);
        reaper->arena_id = id;
    }
    if (!reaper->due.count && now >= reaper_next(reaper, arena) && !survey(reaper, arena, now)) {
        reaper_end(reaper);
        return fail(LARDER_NO_MEMORY, "cannot keep track of deadlines: the heap is exhausted");
    }
    while (reaper->due.count > 0) {
        enum outcome outcome = reap(arena, &reaper->due.at[reaper->due.count - 1]);

        if (outcome == REAP_NO_LANE) {
            recover_all(arena);
            break;
        }
        reaper->due.count--;
        if (outcome == REAP_REMOVED)
            return LARDER_OK;
    }
    return LARDER_MISS;
}

void reaper_end(struct reaper *reaper)
{
    for (uint32_t segment = 0; segment < reaper->segments; segment++)
        free(reaper->watches[segment].soon.at);
    free(reaper->watches);
    free(reaper->due.at);
    free(reaper->scratch.at);
    *reaper = (struct reaper){0};
}
