/* What becomes of one record of a victim. Each outcome is one compare-and-swap of its slot. */
#include "policy/ghosts.h"
#include "reclaim/cleaning.h"
#include "reclaim/stubs.h"
#include "store/chunks.h"
#include "store/reader_pins.h"
#include "waits/waits.h"

#define SMALL_SEGMENTS 16

/* A step gives LARDER_OK, AGAIN if the slot changed under it, or LARDER_FULL. */
static enum larder_status step(bool done)
{
    return done ? LARDER_OK : AGAIN;
}

static ALWAYS_INLINE bool space_for(const struct cleaning *job, struct record *survivor,
                                    struct tail *tail)
{
    struct lane *lane = job->write->lane;
    /* Only locks survive a clear. */
    uint32_t epoch = job->cleared ? arena_epoch(job->arena) : (uint32_t)job->version;

    while (!log_tail(job->arena, lane, job->tail, epoch, record_measure(survivor), tail)) {
        if (!log_open(job->arena, lane, job->tail, epoch, job->keep))
            return false;
        policy_discount_segment(job->arena);
    }
    return true;
}

static enum larder_status move(struct cleaning *job, struct snapshot *old, unsigned warmth)
{
    struct arena *arena = job->arena;
    struct record copy = old->record;
    struct tail tail;

    if (!space_for(job, &copy, &tail))
        return LARDER_FULL;
    if (record_is_cell(&copy))
        copy.number = cell_freeze(cell_in(copy.body));

    uint64_t location = log_append(arena, &tail, &copy);
    bool counted_dead = record_is_chunk(&copy) && old->word & SLOT_DEAD;
    job->budget -= work_of(copy.size) - 1;
    if (!store_change(job->write, old, slot_make(old->place.hash, location, warmth))) {
        log_credit(arena, location, &copy);
        return AGAIN;
    }
    if (!counted_dead)
        log_credit(arena, slot_location(old->word), &old->record);
    /* A subscriber's survey may have passed the new segment, and not yet reached the old. */
    if (record_is_item(&copy))
        wake_by(arena, copy.field[FIELD_DEADLINE]);
    job->moved += copy.size;
    return LARDER_OK;
}

/* Checking liveness takes system calls, so it is done once per holder, not once per lease. */
static bool holder_alive(struct cleaning *job, const struct snapshot *lease)
{
    uint64_t token = lease->record.field[FIELD_HOLDER];
    struct holder *holder = &job->holders[(uint32_t)liveness_pid(token) % HOLDERS];

    if (holder->token != token) {
        *holder = (struct holder){token, liveness_alive(&job->arena->liveness, token)};
        job->budget -= CHECK_WORK;
    }
    return holder->alive;
}

/* A lease is never evicted, but the stale values that leases carry could fill the log. */
static bool must_shed(const struct cleaning *job, const struct snapshot *lease)
{
    return job->verdict.severity >= EVICT_SMALL && record_has_stale_value(&lease->record);
}

/* Replaces a lease with a copy that has no stale value. */
static enum larder_status shed(struct cleaning *job, struct snapshot *lease)
{
    struct record bare = lease->record;
    struct tail tail;

    bare.field[FIELD_STALE_SINCE] = bare.body_len = bare.options = 0;
    if (!space_for(job, &bare, &tail))
        return LARDER_FULL;

    uint64_t location = log_append(job->arena, &tail, &bare);
    if (store_supersede(job->write, lease, slot_make(lease->place.hash, location, 0), 0,
                        CAUSE_NONE))
        return LARDER_OK;
    log_credit(job->arena, location, &bare);
    return AGAIN;
}

/* A dead holder's stale value stays for the next holder's waiters, until the space is needed. */
static enum larder_status clean_lease(struct cleaning *job, struct snapshot *lease)
{
    bool sheds = must_shed(job, lease);

    if ((sheds || !record_has_stale_value(&lease->record)) && !holder_alive(job, lease))
        return step(store_drop(job->write, lease, CAUSE_NONE));
    return sheds ? shed(job, lease) : move(job, lease, slot_warmth(lease->word));
}

/*
 * A write does not evict its own key while there is any other way. The policy is read again,
 * because it may have changed, while this cleaner was stopped, to one that keeps this item.
 */
static bool evictable(const struct cleaning *job, const struct snapshot *item)
{
    const struct write *write = job->write;

    return job->verdict.severity != EVICT_NONE && record_is_item(&item->record) &&
           policy_may_evict(policy_of(job->arena), item->record.field[FIELD_DEADLINE]) &&
           (job->verdict.severity == EVICT_ALL || !write->occupied ||
            write->key.hash != item->place.hash);
}

static uint64_t merit(const struct cleaning *job, const struct snapshot *item, bool recent)
{
    return merit_of(&job->verdict, job->tick, &item->record, slot_warmth(item->word), recent);
}

/* Is an evictable item of this merit evicted? */
static bool loses(const struct cleaning *job, const struct snapshot *item, uint64_t its_merit)
{
    const struct record *record = &item->record;

    if (its_merit == MERIT_EXEMPT)
        return false;
    if (its_merit <= job->verdict.bar || job->verdict.severity == EVICT_ALL)
        return true;
    return job->verdict.severity == EVICT_SMALL &&
           (!record_is_head(record) ||
            record_descriptor(record).bytes < SMALL_SEGMENTS * segment_bytes(job->arena));
}

static bool awaits_spill(const struct cleaning *job, const struct snapshot *item)
{
    return job->verdict.keeps_spillable && record_is_spillable(job->arena, &item->record);
}

static void note_eviction_beside_tier(const struct cleaning *job, const struct snapshot *item)
{
    if (record_is_spillable(job->arena, &item->record))
        store_count(job->write, LARDER_STAT_disk_overruns, 1);
    else if (slot_warmth(item->word) & WARMTH_READ && !record_is_stub(&item->record))
        stubs_cede(job->arena, STUBS_STEP);
}

static bool evict(struct cleaning *job, struct snapshot *item)
{
    if (!store_drop(job->write, item, CAUSE_EVICTED))
        return false;
    if (caa_unlikely(tier_size(job->arena)))
        note_eviction_beside_tier(job, item);
    /* Marking a value's chunks dead has moved the pin to other pages. */
    if (job->leaves_ghosts && place_pin(job->arena, job->write->lane, &item->place)) {
        ghost_leave(job->arena, &item->place, state_queue(job->state));
        job->ghosts++;
    }
    return true;
}

/* The heat of an item that has been spared for one more lap. */
static unsigned aged(const struct cleaning *job, const struct record *item, unsigned heat)
{
    bool on_probation = job->leaves_ghosts && state_queue(job->state) == QUEUE_PROBATION;

    if (job->verdict.severity == EVICT_COLDEST)
        return heat;
    if (job->meter->worth(heat, job->tick, item->field[FIELD_DEADLINE]) <= job->verdict.cut)
        return spared_idle(job->verdict.spares, item, heat);
    if (!on_probation && job->verdict.spares & SPARE_HEAT)
        return heat;
    return job->meter->spared(heat, on_probation) +
           (job->leaves_ghosts ? warm_idle(item, heat) : 0);
}

static enum larder_status clean_item(struct cleaning *job, struct snapshot *item)
{
    unsigned warmth = slot_warmth(item->word);

    if (due(item->record.field[FIELD_DEADLINE], job->now))
        return step(store_drop(job->write, item, CAUSE_EXPIRED));
    if (record_is_lost(job->arena, &item->record))
        return step(store_drop(job->write, item, CAUSE_LOST));
    if (record_is_lease(&item->record))
        return clean_lease(job, item);
    if (!evictable(job, item))
        return move(job, item, warmth);
    if (loses(job, item, merit(job, item, false)))
        return awaits_spill(job, item) ? move(job, item, warmth) : step(evict(job, item));
    return move(job, item, (warmth & WARMTH_READ) | aged(job, &item->record, warmth & WARMTH_HEAT));
}

/* The cause for removing a chunk's head now, and the chunk with it, or CAUSE_NONE to keep both. */
static enum cause judge_head(const struct cleaning *job, const struct snapshot *head)
{
    if (due(head->record.field[FIELD_DEADLINE], job->now))
        return CAUSE_EXPIRED;
    if (must_shed(job, head) ||
        (evictable(job, head) && !awaits_spill(job, head) &&
         loses(job, head, merit(job, head, much_newer(job->arena, head, job->state)))))
        return CAUSE_EVICTED;
    return CAUSE_NONE;
}

static enum larder_status clean_chunk(struct cleaning *job, struct snapshot *chunk)
{
    struct write *write = job->write;
    struct snapshot head;
    struct descriptor descriptor;
    enum need need = NEED_NONE;

    if (!job->cleared && !(chunk->word & SLOT_DEAD)) {
        need = chunk_need(job->arena, &chunk->record, &head, &descriptor);
        job->budget -= CHECK_WORK;
    }
    if (need == NEED_NONE && (job->cleared || job->verdict.severity == EVICT_ALL ||
                              !reader_pins_keep(job->arena, &chunk->record)))
        return step(chunk_drop(write, chunk));

    enum cause cause = need == NEED_HEAD ? judge_head(job, &head) : CAUSE_NONE;
    if (cause == CAUSE_NONE)
        return move(job, chunk, 0);

    enum larder_status status = AGAIN;
    if (snapshot_pin(job->arena, write->lane, PIN_OTHER, &head)) {
        if (cause == CAUSE_EXPIRED)
            store_drop(write, &head, cause);
        else if (record_is_lease(&head.record))
            status = shed(job, &head);
        else
            evict(job, &head);
    }
    lane_unpin(write->lane, PIN_OTHER);
    return status == LARDER_FULL ? status : AGAIN;
}

bool clean_record(struct cleaning *job, uint64_t location, uint64_t hash)
{
    enum larder_status status = AGAIN;
    struct snapshot snapshot;

    while (status == AGAIN && snapshot_locate(job->arena, hash, location, &snapshot) &&
           record_decode(job->arena, location, &snapshot.record)) {
        snapshot.version = job->version;
        /* Its writer is dead: a live writer's tentative slot points into an open segment. */
        if (snapshot.word & SLOT_TENTATIVE) {
            uint64_t id =
                record_is_head(&snapshot.record) ? record_descriptor(&snapshot.record).id : 0;

            status = step(store_supersede(job->write, &snapshot, 0, id, CAUSE_NONE));
        } else if (record_is_chunk(&snapshot.record)) {
            status = clean_chunk(job, &snapshot);
        } else if (record_is_locks(&snapshot.record)) {
            status = move(job, &snapshot, 0);
        } else if (job->cleared) {
            status = step(store_drop(job->write, &snapshot, CAUSE_NONE));
        } else {
            status = clean_item(job, &snapshot);
        }
    }
    return status != LARDER_FULL;
}
