#include "reclaim/reaper.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/array.h"
#include "reclaim/recover.h"
#include "store/write.h"

#define NEVER UINT64_MAX
#define SURVEY_EVERY (5 * MILLISECOND) /* Or a microsecond for every two segments. */
#define DUE_MAX 65536                  /* A survey that has found so many leaves the rest. */

/* A watch keeps a deadline for so many bytes of its segment, which is read again after the last. */
#define BYTES_PER_TERM 2048

struct term {
    uint64_t deadline, location, version;
};

/* Each record before `read` has been found due, is in `soon`, or is not due before `beyond`. */
struct watch {
    uint64_t version;
    uint64_t read; /* A location, or 0 if the segment has not been looked into. */
    uint64_t beyond;
    struct terms soon; /* The earliest is last. */
};

static bool terms_add(struct terms *terms, const struct term *term)
{
    struct term *at = array_reserve(terms->at, &terms->capacity, terms->count + 1, sizeof *at);

    if (!at)
        return false;
    terms->at = at;
    terms->at[terms->count++] = *term;
    return true;
}

static int later_first(const void *one, const void *other)
{
    const struct term *a = one, *b = other;

    if (a->deadline != b->deadline)
        return a->deadline < b->deadline ? 1 : -1;
    return (a->location < b->location) - (a->location > b->location);
}

static void terms_sort(struct terms *terms)
{
    if (terms->count > 1)
        qsort(terms->at, terms->count, sizeof *terms->at, later_first);
}

/* Leaves the watch with the soonest of its own terms and those found. */
static bool keep_soonest(struct watch *watch, struct terms *found, size_t most)
{
    for (; watch->soon.count > 0; watch->soon.count--)
        if (!terms_add(found, &watch->soon.at[watch->soon.count - 1]))
            return false;
    terms_sort(found);

    size_t dropped = found->count - MIN(found->count, most);
    if (dropped)
        watch->beyond = found->at[dropped - 1].deadline;
    for (size_t i = dropped; i < found->count; i++)
        if (!terms_add(&watch->soon, &found->at[i]))
            return false;
    return true;
}

/*
 * Reads on in a segment, passing over deadlines before `from`. The segment may be reused meanwhile:
 * then the terms are nonsense, and their version says so.
 *
 * The last record of an open segment may have no slot yet, so it is read again every time. A victim
 * gets its next version while it still has its old records, so what is read there is not kept
 * either.
 */
static bool read_on(struct reaper *reaper, struct arena *arena, uint32_t segment, uint64_t from,
                    uint64_t now)
{
    struct watch *watch = &reaper->watches[segment];
    enum phase phase = state_phase(segment_state(arena, segment));
    struct terms *found = &reaper->scratch;
    struct walk walk;

    found->count = 0;
    walk_start(&walk, arena, segment);
    for (walk.next = watch->read; walk_next(&walk, arena);) {
        struct term term = {walk.record.field[FIELD_DEADLINE], walk.location, watch->version};
        bool wanted = term.deadline >= from && record_is_item(&walk.record);

        if (wanted && term.deadline <= now && !terms_add(&reaper->due, &term))
            return false;
        if (phase == PHASE_CLEANING || (phase == PHASE_OPEN && walk.next == walk.end))
            continue;
        if (wanted && term.deadline > now && term.deadline < watch->beyond &&
            !terms_add(found, &term))
            return false;
        watch->read = walk.next;
    }
    return !found->count || keep_soonest(watch, found, segment_bytes(arena) / BYTES_PER_TERM);
}

static void rewind_watch(struct watch *watch, const struct arena *arena, uint32_t segment)
{
    watch->read = layout_bytes(&arena->layout, segment);
    watch->beyond = NEVER;
    watch->soon.count = 0;
}

/* Adds a segment's due records to the reaper's. Returns false if the heap is exhausted. */
static bool survey_segment(struct reaper *reaper, struct arena *arena, uint32_t segment,
                           uint64_t now)
{
    struct watch *watch = &reaper->watches[segment];
    struct terms *soon = &watch->soon;

    if (!due(shared_load(&segment_at(arena, segment)->expired_by[0]), now))
        return true;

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
        if (!terms_add(&reaper->due, &soon->at[soon->count - 1]))
            return false;

    uint64_t beyond = watch->beyond;
    if (beyond > now)
        return true;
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
    uint32_t first = arena->layout.first_segment, end = MAX(arena_blocks(arena), first);
    uint32_t left = end - first;

    if (!watch_all(reaper, end))
        return false;
    for (; left > 0 && reaper->due.count < DUE_MAX; left--, reaper->turn++) {
        if (reaper->turn < first || reaper->turn >= end)
            reaper->turn = first;
        if (!survey_segment(reaper, arena, reaper->turn, now))
            return false;
    }
    terms_sort(&reaper->due);
    reaper->next_survey = left ? now : now + MAX(SURVEY_EVERY, end / 2);
    return true;
}

enum harvest { HARVEST_REMOVED, HARVEST_GONE, HARVEST_NO_LANE };

/* Whatever the key holds by now is removed only if it has expired. */
static enum harvest reap(struct arena *arena, const struct term *term)
{
    unsigned char bytes[LARDER_KEY_MAX];
    struct record record;
    struct snapshot snapshot;
    struct write write;

    if (!record_decode(arena, term->location, &record))
        return HARVEST_GONE;
    shared_read(bytes, record.key, record.key_len);
    shared_read_fence();
    if (shared_load(segment_version(arena, segment_of(arena, term->location))) != term->version)
        return HARVEST_GONE;

    struct key key = key_make(arena, bytes, record.key_len);
    if (!snapshot_find(arena, &key, false, &snapshot) ||
        snapshot_standing(arena, &snapshot) != STANDING_EXPIRED)
        return HARVEST_GONE;
    if (!store_try_begin(&write, arena, &key))
        return HARVEST_NO_LANE;
    store_look(&write);
    store_end(&write);
    return HARVEST_REMOVED;
}

enum larder_status reaper_step(struct reaper *reaper, struct arena *arena)
{
    uint64_t id = arena_header(arena)->identity.id, now = clock_now();

    if (reaper->arena_id != id) {
        reaper_end(reaper);
        reaper->arena_id = id;
    }
    if (!reaper->due.count && now >= reaper->next_survey && !survey(reaper, arena, now)) {
        reaper_end(reaper);
        return fail(LARDER_NO_MEMORY, "cannot keep track of deadlines: the heap is exhausted");
    }
    while (reaper->due.count > 0) {
        enum harvest harvest = reap(arena, &reaper->due.at[reaper->due.count - 1]);

        if (harvest == HARVEST_NO_LANE) {
            recover_all(arena);
            break;
        }
        reaper->due.count--;
        if (harvest == HARVEST_REMOVED)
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
