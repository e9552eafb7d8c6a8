#include "admin/copy/copy.h"

#include <stdlib.h>

#include "admin/copy/cull.h"
#include "admin/copy/export.h"
#include "admin/copy/import.h"
#include "events/ring.h"
#include "policy/state.h"
#include "types/shapes.h"

/* Too big for the stack. */
struct copier {
    struct visitor visitor;
    struct arena *to;
    const struct layout1 *from_layout1; /* One of these two is NULL. */
    struct arena *from_arena;
    unsigned tick; /* The source's. */
    uint64_t now;
    bool may_evict;

    struct lane *lane; /* One for the whole copy, which keeps the items in order. */
    struct filling filling;
    struct pace pace;
    struct transit item;
    struct cull cull;
    struct importer importer;
};

static struct copier *copier_of(struct visitor *visitor)
{
    return caa_container_of(visitor, struct copier, visitor);
}

/* ---- Storing ---- */

static enum larder_status segment_filled(void *pace, size_t bytes)
{
    return pace_step(pace, bytes);
}

static enum larder_status store_once(struct copier *job, const struct key *key)
{
    const struct transit *item = &job->item;
    struct write *write = &job->importer.write;
    struct record draft = {
        .kind = (uint8_t)item->type,
        .flags = item->flags,
        .field = {[FIELD_DEADLINE] = item->deadline,
                  [FIELD_TOKEN] = item->token,
                  [FIELD_NOTE] = item->note},
    };

    store_enter(write, job->to, job->lane, key);
    write->filling = &job->filling;
    write->uncounted = write->queued = true;
    write->queue = item->queue;
    write->copy = item->copy;
    /* A source that is being written to may offer a key twice. */
    if (store_look(write))
        return LARDER_EXISTS;

    enum larder_status status = item->type == LARDER_STRING
                                    ? import_string(&job->importer, &draft)
                                    : import_collection(&job->importer, &draft);
    chunks_abandon(write);
    return status;
}

static bool evictable(const struct copier *job)
{
    return job->may_evict && policy_may_evict(policy_of(job->to), job->item.deadline);
}

/* Counts and reports an item that is not copied, as the cleaner would. */
static void drop(struct copier *job, enum larder_event_kind why)
{
    const struct transit *item = &job->item;
    struct arena *to = job->to;
    unsigned lane = lane_number(to, job->lane);
    bool expired = why == LARDER_EVENT_EXPIRED;

    count_in_lane(to, lane, expired ? LARDER_STAT_expirations : LARDER_STAT_evictions, 1);
    count_in_lane(to, lane, LARDER_STAT_evicted_unread, !expired && !item->read);
    count_in_lane(to, lane, LARDER_STAT_disk_evictions, !expired && item->spilled);
    if (ring_exists(to))
        ring_write(to, ring_reserve(to),
                   &(struct event){.kind = why,
                                   .type = item->type,
                                   .time = expired ? item->deadline : job->now,
                                   .key = item->key,
                                   .key_len = item->key_len,
                                   .hash = arena_hash(to, item->key, item->key_len)});
}

static enum larder_status store(struct visitor *visitor)
{
    struct copier *job = copier_of(visitor);
    const struct transit *item = &job->item;
    struct key key = key_make(job->to, item->key, item->key_len);
    enum larder_status status;
    struct snapshot stored;

    /* In smaller chunks, a string may not compress at all. */
    if (item->compressed && evictable(job) && cull_too_big(&job->cull, item->length)) {
        drop(job, LARDER_EVENT_EVICTED);
        return LARDER_OK;
    }
    do {
        status = store_once(job, &key);
        /* The cull could only estimate the free space, so the cleaner evicts the difference. */
        if (status == LARDER_FULL && evictable(job) && !job->filling.evicts) {
            policy_set_tick(job->to, job->tick);
            job->filling.evicts = true;
            status = AGAIN;
        }
    } while (status == AGAIN);
    if (status == LARDER_OK && snapshot_find(job->to, &key, SPACE_KEYS, &stored))
        index_warm(job->to, job->lane, &stored.place, stored.word,
                   item->heat | (item->read ? WARMTH_READ : 0));
    upkeep_if_due(&job->importer.write);
    return status == LARDER_EXISTS || status == LARDER_CORRUPT ? LARDER_OK : status;
}

/* ---- The walks. Protected items are copied first, and the rest share the space left. ---- */

static bool gone(const struct copier *job)
{
    return due(job->item.deadline, job->now) || job->item.lost;
}

static bool must_stay(struct visitor *visitor)
{
    struct copier *job = copier_of(visitor);

    if (gone(job))
        drop(job, due(job->item.deadline, job->now) ? LARDER_EVENT_EXPIRED : LARDER_EVENT_EVICTED);
    return !gone(job) && !evictable(job);
}

static bool only_count(struct visitor *visitor)
{
    struct copier *job = copier_of(visitor);

    if (!gone(job) && evictable(job))
        cull_count(&job->cull, &job->item);
    return false;
}

static bool survives_cull(struct visitor *visitor)
{
    struct copier *job = copier_of(visitor);

    if (gone(job) || !evictable(job))
        return false;
    if (!cull_evicts(&job->cull, &job->item))
        return true;
    drop(job, LARDER_EVENT_EVICTED);
    return false;
}

static enum larder_status walk(struct copier *job, bool (*wants)(struct visitor *visitor))
{
    job->visitor = (struct visitor){&job->item, &job->pace, wants, store};
    return job->from_layout1 ? layout1_walk(job->from_layout1, &job->visitor)
                             : export_walk(job->from_arena, &job->visitor);
}

static enum larder_status copy_items(struct copier *job)
{
    enum larder_status status = walk(job, must_stay);

    if (status != LARDER_OK || !job->may_evict || policy_of(job->to)->scope == SCOPE_NONE)
        return status;
    cull_start(&job->cull, job->to, job->tick);
    status = walk(job, only_count);
    cull_fit(&job->cull);
    return status == LARDER_OK ? walk(job, survives_cull) : status;
}

static enum larder_status copy_from(const struct layout1 *old, struct arena *arena, unsigned tick,
                                    const struct copy *copy)
{
    struct copier *job = calloc(1, sizeof *job);

    if (!job)
        return fail_copy_heap();
    job->to = copy->to;
    job->from_layout1 = old;
    job->from_arena = arena;
    job->tick = tick;
    job->now = clock_now();
    job->may_evict = copy->may_evict;
    job->pace = (struct pace){.progress = copy->progress, .arg = copy->arg};
    job->filling = (struct filling){.step = segment_filled, .arg = &job->pace};
    job->importer.item = &job->item;
    job->importer.pace = &job->pace;
    job->to->shapes = shapes;

    enum larder_status status = write_begin(&job->importer.write, job->to, NULL);
    job->lane = job->importer.write.lane;
    if (status == LARDER_OK)
        status = copy_items(job);
    store_end(&job->importer.write);
    if (!job->filling.evicts)
        policy_set_tick(job->to, tick);
    free(job->importer.ranked);
    free(job->item.contents);
    free(job);
    return status;
}

enum larder_status copy_from_layout1(struct layout1 *from, const struct copy *copy)
{
    return copy_from(from, NULL, layout1_tick(from), copy);
}

enum larder_status copy_from_arena(struct arena *from, const struct copy *copy)
{
    return copy_from(NULL, from, policy_tick(from), copy);
}
