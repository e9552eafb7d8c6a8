/*
 * The lane owns the victim, so its records cannot be overwritten, and no location in it can recur.
 *
 * Crash: a victim that is half emptied. Each record's step is one compare-and-swap, so whoever
 * recovers the lane just starts again.
 */
#include "reclaim/clean.h"

#include "policy/ghosts.h"
#include "store/chunks.h"
#include "store/reader_pins.h"

#define LOOKAHEAD 16 /* How many records ahead their buckets are prefetched. */
#define SMALL_SEGMENTS 16
#define HOLDERS 32 /* Processes whose liveness one cleaning remembers. */

struct holder {
    uint64_t token;
    bool alive;
};

struct cleaning {
    struct write *write;
    struct arena *arena;
    struct verdict verdict;
    uint64_t state, version, now, moved;
    unsigned tick, queue;
    bool cleared, leaves_ghosts;
    struct holder holders[HOLDERS]; /* Indexed by process id, which seldom collides. */
};

/* A step gives LARDER_OK, AGAIN if the slot changed under it, or LARDER_FULL. */
static enum larder_status step(bool done)
{
    return done ? LARDER_OK : AGAIN;
}

static ALWAYS_INLINE bool space_for(const struct cleaning *job, struct record *survivor,
                                    struct tail *tail)
{
    struct lane *lane = job->write->lane;
    uint32_t epoch = (uint32_t)job->version;

    while (!log_tail(job->arena, lane, job->queue, epoch, record_measure(survivor), tail))
        if (!log_open(job->arena, lane, job->queue, epoch, 0))
            return false;
    return true;
}

static enum larder_status move(struct cleaning *job, struct snapshot *old, unsigned warmth)
{
    struct arena *arena = job->arena;
    struct record copy = old->record;
    struct tail tail;

    if (!space_for(job, &copy, &tail))
        return LARDER_FULL;

    uint64_t location = log_append(arena, &tail, &copy);
    bool counted_dead = record_is_chunk(&copy) && old->word & SLOT_DEAD;
    if (!index_change(old->place.slot, &old->word, slot_make(old->word, location, warmth))) {
        log_credit(arena, location, &copy);
        return AGAIN;
    }
    if (!counted_dead)
        log_credit(arena, slot_location(old->word), &old->record);
    job->moved += copy.size;
    return LARDER_OK;
}

/* Checking liveness takes system calls, so it is done once per holder, not once per lease. */
static bool holder_alive(struct cleaning *job, const struct snapshot *lease)
{
    uint64_t token = lease->record.field[FIELD_HOLDER];
    struct holder *holder = &job->holders[(uint32_t)liveness_pid(token) % HOLDERS];

    if (holder->token != token)
        *holder = (struct holder){token, liveness_alive(&job->arena->liveness, token)};
    return holder->alive;
}

/* A lease is never evicted, but the stale values that leases carry could fill the log. */
static bool must_shed(const struct cleaning *job, const struct snapshot *lease)
{
    return job->verdict.severity >= EVICT_SMALL && record_has_stale_value(&lease->record);
}

/* Replaces a lease with a copy that has no stale value. */
static enum larder_status shed(struct cleaning *job, struct snapshot *lease, uint64_t hash)
{
    struct record bare = lease->record;
    struct tail tail;

    bare.field[FIELD_STALE_SINCE] = bare.body_len = bare.options = 0;
    if (!space_for(job, &bare, &tail))
        return LARDER_FULL;

    uint64_t location = log_append(job->arena, &tail, &bare);
    if (store_supersede(job->write, lease, hash, slot_make(hash, location, 0), 0, CAUSE_NONE))
        return LARDER_OK;
    log_credit(job->arena, location, &bare);
    return AGAIN;
}

/* A dead holder's stale value stays for the next holder's waiters, until the space is needed. */
static enum larder_status clean_lease(struct cleaning *job, struct snapshot *lease, uint64_t hash)
{
    bool sheds = must_shed(job, lease);

    if ((sheds || !record_has_stale_value(&lease->record)) && !holder_alive(job, lease))
        return step(store_drop(job->write, lease, hash, CAUSE_NONE));
    return sheds ? shed(job, lease, hash) : move(job, lease, slot_warmth(lease->word));
}

/*
 * A write does not evict its own key while there is any other way. The policy is read again,
 * because it may have changed, while this cleaner was stopped, to one that keeps this item.
 */
static bool evictable(const struct cleaning *job, const struct snapshot *item, uint64_t hash)
{
    const struct write *write = job->write;

    return job->verdict.severity != EVICT_NONE && record_is_item(&item->record) &&
           policy_may_evict(policy_of(job->arena), item->record.field[FIELD_DEADLINE]) &&
           (job->verdict.severity == EVICT_ALL || !write->occupied || write->key.hash != hash);
}

static unsigned heat_of(const struct snapshot *item)
{
    return slot_warmth(item->word) & WARMTH_HEAT;
}

static bool exempt(const struct cleaning *job, const struct snapshot *item)
{
    return spares_untimed(job->verdict.spares, &item->record, heat_of(item));
}

static bool gets_extra_lap(const struct cleaning *job, const struct snapshot *item)
{
    return spares_cold(job->verdict.spares, &item->record, heat_of(item));
}

static bool cold(const struct cleaning *job, const struct snapshot *item)
{
    return job->verdict.policy->meter->worth(
               heat_of(item), job->tick, item->record.field[FIELD_DEADLINE]) <= job->verdict.cut;
}

static bool forced(const struct cleaning *job, uint64_t chunk_bytes)
{
    return job->verdict.severity == EVICT_ALL ||
           (job->verdict.severity == EVICT_SMALL &&
            chunk_bytes < SMALL_SEGMENTS * segment_bytes(job->arena));
}

static bool evict(struct cleaning *job, struct snapshot *item, uint64_t hash)
{
    if (!store_drop(job->write, item, hash, CAUSE_EVICTED))
        return false;
    if (job->leaves_ghosts)
        ghost_leave(job->arena, hash, state_queue(job->state));
    return true;
}

static enum larder_status clean_item(struct cleaning *job, struct snapshot *item, uint64_t hash)
{
    unsigned warmth = slot_warmth(item->word);

    if (due(item->record.field[FIELD_DEADLINE], job->now))
        return step(store_drop(job->write, item, hash, CAUSE_EXPIRED));
    if (record_is_lease(&item->record))
        return clean_lease(job, item, hash);
    if (!evictable(job, item, hash))
        return move(job, item, warmth);

    bool is_cold = cold(job, item);
    if (!exempt(job, item) &&
        ((is_cold && !gets_extra_lap(job, item)) ||
         forced(job, record_is_head(&item->record) ? record_descriptor(&item->record).bytes : 0)))
        return step(evict(job, item, hash));
    if (is_cold)
        return move(job, item,
                    (warmth & WARMTH_READ) |
                        spared_idle(job->verdict.spares, &item->record, heat_of(item)));

    bool on_probation = job->leaves_ghosts && state_queue(job->state) == QUEUE_PROBATION;
    if (!on_probation && job->verdict.spares & SPARE_HEAT)
        return move(job, item, warmth);
    return move(job, item,
                (warmth & WARMTH_READ) |
                    job->verdict.policy->meter->spared(warmth & WARMTH_HEAT, on_probation));
}

/* A head that was just moved or rewritten looks cold, so do not evict it yet for an old chunk. */
static bool much_newer(const struct cleaning *job, const struct snapshot *head)
{
    uint64_t head_sequence =
        state_sequence(segment_state(job->arena, snapshot_segment(job->arena, head)));

    return 2 * head_sequence > state_sequence(job->state) + log_sequence(job->arena) + 1;
}

/* The cause for removing a chunk's head now, and the chunk with it, or CAUSE_NONE to keep both. */
static enum cause judge_head(const struct cleaning *job, const struct snapshot *head, uint64_t hash,
                             const struct descriptor *descriptor)
{
    if (due(head->record.field[FIELD_DEADLINE], job->now))
        return CAUSE_EXPIRED;
    if (must_shed(job, head))
        return CAUSE_EVICTED;
    if (evictable(job, head, hash) && !exempt(job, head) &&
        (forced(job, descriptor->bytes) ||
         (cold(job, head) && !gets_extra_lap(job, head) && !much_newer(job, head))))
        return CAUSE_EVICTED;
    return CAUSE_NONE;
}

static enum larder_status clean_chunk(struct cleaning *job, struct snapshot *chunk, uint64_t hash)
{
    struct write *write = job->write;
    struct snapshot head;
    struct descriptor descriptor;
    enum need need = job->cleared || chunk->word & SLOT_DEAD
                         ? NEED_NONE
                         : chunk_need(job->arena, &chunk->record, &head, &descriptor);

    if (need == NEED_NONE && (job->cleared || job->verdict.severity == EVICT_ALL ||
                              !reader_pins_keep(job->arena, &chunk->record)))
        return step(chunk_drop(write, chunk, hash));

    uint64_t head_hash = chunk->record.field[FIELD_OWNER_HASH];
    enum cause cause =
        need == NEED_HEAD ? judge_head(job, &head, head_hash, &descriptor) : CAUSE_NONE;
    if (cause == CAUSE_NONE)
        return move(job, chunk, 0);

    enum larder_status status = AGAIN;
    if (snapshot_pin(job->arena, write->lane, PIN_OTHER, &head)) {
        if (cause == CAUSE_EXPIRED)
            store_drop(write, &head, head_hash, cause);
        else if (record_is_lease(&head.record))
            status = shed(job, &head, head_hash);
        else
            evict(job, &head, head_hash);
    }
    lane_unpin(write->lane, PIN_OTHER);
    return status == LARDER_FULL ? status : AGAIN;
}

/* Returns false if the record has to stay for lack of space. */
static bool clean_record(struct cleaning *job, uint64_t location, uint64_t hash)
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

            status = step(store_supersede(job->write, &snapshot, hash, 0, id, CAUSE_NONE));
        } else if (record_is_chunk(&snapshot.record)) {
            status = clean_chunk(job, &snapshot, hash);
        } else if (job->cleared) {
            status = step(store_drop(job->write, &snapshot, hash, CAUSE_NONE));
        } else {
            status = clean_item(job, &snapshot, hash);
        }
    }
    return status != LARDER_FULL;
}

/* A record whose bucket has been prefetched. Its location is 0 past the segment's end. */
struct prefetch_entry {
    uint64_t location, hash;
};

static ALWAYS_INLINE struct prefetch_entry prefetch_next(const struct cleaning *job,
                                                         struct walk *walk)
{
    if (!walk_next(walk, job->arena))
        return (struct prefetch_entry){0};

    uint64_t hash = arena_hash(job->arena, walk->record.key, walk->record.key_len);
    const unsigned char *ahead = arena_at(job->arena, walk->next + 16 * CACHE_LINE);
    __builtin_prefetch(ahead);
    /* Tree nodes are too long and uneven for the hardware prefetcher to follow. */
    if (record_is_chunk(&walk->record) && walk->record.size <= 20 * CACHE_LINE)
        for (size_t line = 0; line < walk->record.size; line += CACHE_LINE)
            __builtin_prefetch(ahead + 32 * CACHE_LINE - line);
    __builtin_prefetch(index_home(job->arena, hash), 1);
    if (job->leaves_ghosts)
        __builtin_prefetch(ghost_entry(job->arena, hash), 1);
    return (struct prefetch_entry){walk->location, hash};
}

static bool clean_records(struct cleaning *job, uint32_t victim)
{
    struct prefetch_entry entries[LOOKAHEAD];
    struct walk walk;

    walk_start(&walk, job->arena, victim);
    for (unsigned i = 0; i < LOOKAHEAD; i++)
        entries[i] = prefetch_next(job, &walk);
    for (unsigned i = 0; entries[i].location; i = (i + 1) % LOOKAHEAD) {
        if (!clean_record(job, entries[i].location, entries[i].hash))
            return false;
        entries[i] = prefetch_next(job, &walk);
    }
    return true;
}

bool clean_segment(struct write *write, uint32_t victim, const struct verdict *verdict)
{
    struct arena *arena = write->arena;
    struct cleaning job = {
        .write = write,
        .arena = arena,
        .verdict = *verdict,
        .state = segment_state(arena, victim),
        .version = shared_acquire(segment_version(arena, victim)),
        .now = clock_now(),
        .tick = policy_tick(arena),
        .leaves_ghosts =
            verdict->severity != EVICT_NONE && verdict->policy->order == ORDER_TWO_QUEUES,
    };
    unsigned from = state_queue(job.state);

    job.cleared = (uint32_t)job.version != arena_epoch(arena);
    job.queue =
        job.leaves_ghosts ? QUEUE_MAIN : policy_requeue(verdict->policy, from, from == QUEUE_TIMED);
    lane_beat(write->lane);

    bool emptied = clean_records(&job, victim);
    store_count(write, LARDER_STAT_moved_bytes, job.moved);
    lane_unpin(write->lane, PIN_OTHER);
    if (!emptied)
        segment_put_back(arena, victim);
    else if (segment_free(arena, victim))
        store_count(write, LARDER_STAT_cleanings, 1);
    return emptied;
}
