/*
 * The lane owns the victim, so its records cannot be overwritten, and no location in it can recur.
 *
 * It is cleaned in slices. Between them, the lane keeps only a cursor and the verdict, so whoever
 * holds the lane next goes on.
 *
 * Crash: a victim that is half emptied. Each record's step is one compare-and-swap, so whoever
 * recovers the lane just starts again.
 */
#include "reclaim/clean.h"

#include "events/ring.h"
#include "policy/ghosts.h"
#include "store/chunks.h"
#include "store/plain.h"
#include "store/reader_pins.h"

#define BATCH 32 /* Records whose buckets are prefetched together. */
#define GAP_MIN 256 /* Less than this fraction of a segment is not worth filling. */
#define SMALL_SEGMENTS 16
#define HOLDERS 8 /* Processes whose liveness one slice remembers. */

struct holder {
    uint64_t token;
    bool alive;
};

struct cleaning {
    struct write *write;
    struct arena *arena;
    struct verdict verdict;
    const struct meter *meter;
    uint64_t state, version, now, moved, ghosts;
    int64_t budget;
    unsigned tick, queue, keep;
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
        if (!log_open(job->arena, lane, job->queue, epoch, job->keep))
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

static bool evict(struct cleaning *job, struct snapshot *item)
{
    if (!store_drop(job->write, item, CAUSE_EVICTED))
        return false;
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
    return job->meter->spared(heat, on_probation) + (job->leaves_ghosts ? warm_idle(item, heat) : 0);
}

static enum larder_status clean_item(struct cleaning *job, struct snapshot *item)
{
    unsigned warmth = slot_warmth(item->word);

    if (due(item->record.field[FIELD_DEADLINE], job->now))
        return step(store_drop(job->write, item, CAUSE_EXPIRED));
    if (record_is_lease(&item->record))
        return clean_lease(job, item);
    if (!evictable(job, item))
        return move(job, item, warmth);
    if (loses(job, item, merit(job, item, false)))
        return step(evict(job, item));
    return move(job, item, (warmth & WARMTH_READ) | aged(job, &item->record, warmth & WARMTH_HEAT));
}

/* The cause for removing a chunk's head now, and the chunk with it, or CAUSE_NONE to keep both. */
static enum cause judge_head(const struct cleaning *job, const struct snapshot *head)
{
    if (due(head->record.field[FIELD_DEADLINE], job->now))
        return CAUSE_EXPIRED;
    if (must_shed(job, head) ||
        (evictable(job, head) &&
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

            status = step(store_supersede(job->write, &snapshot, 0, id, CAUSE_NONE));
        } else if (record_is_chunk(&snapshot.record)) {
            status = clean_chunk(job, &snapshot);
        } else if (job->cleared) {
            status = step(store_drop(job->write, &snapshot, CAUSE_NONE));
        } else {
            status = clean_item(job, &snapshot);
        }
    }
    return status != LARDER_FULL;
}

/* The bytes that are left in the survivors' open segment. */
static uint64_t space_left(const struct cleaning *job)
{
    struct tail tail;

    return log_tail(job->arena, job->write->lane, job->queue, (uint32_t)job->version, 0, &tail)
               ? segment_bytes(job->arena) - volume_bytes(tail.written)
               : 0;
}

/*
 * If the record at a location may be too long for the survivors' segment, first cleans later ones
 * that fit. Long records would otherwise leave a few percent of each segment unused.
 */
static void fill_gap(struct cleaning *job, uint64_t location, uint64_t end)
{
    struct arena *arena = job->arena;
    struct walk walk = {.next = location, .end = end};
    uint64_t least = segment_bytes(arena) / GAP_MIN, gap = space_left(job);

    if (gap < least || !walk_next(&walk, arena) || walk.record.size <= gap)
        return;
    for (unsigned tried = 0; tried < BATCH && gap >= least && walk_next(&walk, arena); tried++) {
        if (walk.record.size <= gap) {
            job->budget--;
            clean_record(job, walk.location, arena_hash(arena, walk.record.key, walk.record.key_len));
            gap = MIN(gap, space_left(job));
        }
    }
}

/* Records whose buckets have been prefetched together. The masks have a bit for each. */
struct batch {
    unsigned count;
    uint32_t routed;  /* Its place is its home bucket, under `shape`. */
    uint32_t pending; /* It still needs clean_record(). */
    uint64_t shape;
    struct eviction entry[BATCH]; /* Until triage(), the word is only a location. */
};

/*
 * Hashes the next records, as many as the budget is sure to cover. It also prefetches the records
 * of the next batch, where they will be if they are of the same size.
 */
static FAST_PATH void fill_batch(const struct cleaning *job, struct walk *walk, struct batch *batch)
{
    const struct record *record = &walk->record;
    struct arena *arena = job->arena;

    batch->count = batch->routed = 0;
    batch->shape = index_shape(arena);
    for (int64_t budget = job->budget; batch->count < BATCH && budget > 0 && walk_next(walk, arena);
         budget -= work_of(record->size), batch->count++) {
        struct eviction *entry = &batch->entry[batch->count];
        struct place *place = &entry->place;
        const unsigned char *ahead = record->key + BATCH * MIN((size_t)record->size, 1024);

        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE);
        /* Tree nodes are too long and uneven for the hardware prefetcher to follow. */
        if (record_is_chunk(record) && record->size <= 20 * CACHE_LINE)
            for (size_t line = 0; line < record->size; line += CACHE_LINE)
                __builtin_prefetch(record->key + 48 * CACHE_LINE + line);
        entry->word = slot_make(0, walk->location, 0);
        place->hash = arena_hash(arena, record->key, record->key_len);
        if (plain_home(arena, batch->shape, place->hash, &place->spot)) {
            prefetch_to_write(&place->spot.page[place->spot.at]);
            batch->routed |= UINT32_C(1) << batch->count;
        }
    }
}

/* Is this a short string that the verdict evicts, and whose eviction needs no event? */
static ALWAYS_INLINE bool plainly_loses(const struct cleaning *job, struct eviction *entry)
{
    const unsigned char *start = arena_at(job->arena, slot_location(entry->word));
    uint64_t header = record_load(start);
    struct record item;

    if (HEADER_FORM(header) > FORM_TIMED || entry->word & SLOT_TENTATIVE)
        return false;
    decode_short(start, header, &item);
    entry->volume = volume_of(item.size, 1, item.key_len + item.body_len);
    return !due(item.field[FIELD_DEADLINE], job->now) &&
           entry->place.hash != job->write->key.hash &&
           policy_may_evict(&policies[job->verdict.policy], item.field[FIELD_DEADLINE]) &&
           merit_of(&job->verdict, job->tick, &item, slot_warmth(entry->word), false) <=
               job->verdict.bar;
}

/*
 * Returns a mask of the routed records that seem to have a slot, and sets their places. It takes
 * one probe step for all of them at a time, so that no branch or cache miss waits for another.
 */
static ALWAYS_INLINE uint32_t locate_all(const struct arena *arena, struct batch *batch)
{
    uint32_t found = 0, searching = batch->routed;

    for (unsigned step = 0; searching && step < PROBE_MAX; step++) {
        uint32_t further = 0;

        for (; searching; searching &= searching - 1) {
            unsigned number = (unsigned)__builtin_ctz(searching);
            struct place *place = &batch->entry[number].place;
            struct bucket *bucket = &place->spot.page[place->spot.at];
            unsigned matches = bucket_match_location(bucket, batch->entry[number].word);
            bool overflows = bucket_overflow(bucket, tag_class(hash_tag(place->hash)));

            place->slot = &bucket->slot[0] + __builtin_ctz(matches | 1U << (BUCKET_SLOTS - 1));
            place->step = step;
            found |= (uint32_t)(matches != 0) << number;
            further |= (uint32_t)(!matches & overflows) << number;
        }
        for (searching = further; further; further &= further - 1) {
            struct place *place = &batch->entry[__builtin_ctz(further)].place;

            spot_step(arena, &place->spot, probe_stride(tag_class(hash_tag(place->hash))));
            prefetch_to_write(&place->spot.page[place->spot.at]);
        }
    }
    return found;
}

/*
 * Most records are dead, or small and cold. This passes over the first kind, and returns a mask of
 * the second, which can be evicted together. The rest are left pending.
 */
static FAST_PATH uint32_t triage(const struct cleaning *job, struct batch *batch)
{
    bool evicts = job->verdict.severity != EVICT_NONE && !job->cleared && !ring_exists(job->arena);
    uint32_t found = locate_all(job->arena, batch), cold = 0;
    uint32_t dead = batch->routed & ~found;

    for (; found; found &= found - 1) {
        struct eviction *entry = &batch->entry[__builtin_ctz(found)];
        uint64_t word = shared_acquire(entry->place.slot);

        /* Otherwise the slot has changed, or is that of a record 16 GiB away. */
        if (evicts && slot_location(word) == slot_location(entry->word)) {
            entry->word = word;
            cold |= (uint32_t)plainly_loses(job, entry) << __builtin_ctz(found);
        }
    }
    /* The policy may have changed, while this cleaner was stopped, to one that keeps these items.
     */
    if (!shape_holds(job->arena, batch->shape) ||
        policy_of(job->arena) != &policies[job->verdict.policy])
        dead = cold = 0;
    batch->pending = UINT32_MAX >> (32 - batch->count) & ~dead;
    return cold;
}

/* Leaves walk->next at the first record that is still to be cleaned. */
static enum cleaned clean_records(struct cleaning *job, struct walk *walk)
{
    struct write *write = job->write;
    struct batch batch;

    while (job->budget > 0) {
        fill_batch(job, walk, &batch);
        if (batch.count == 0)
            return CLEANED_ALL;

        uint32_t evicted = store_evict_plain(write, batch.shape, batch.entry, triage(job, &batch),
                                             job->leaves_ghosts ? state_queue(job->state) : QUEUES);
        job->ghosts += job->leaves_ghosts ? (unsigned)__builtin_popcount(evicted) : 0;
        for (uint32_t bits = batch.pending & ~evicted; bits; bits &= bits - 1) {
            const struct eviction *entry = &batch.entry[__builtin_ctz(bits)];

            write->marked = 0;
            if (job->state & STATE_CHUNKS && job->budget > 0)
                fill_gap(job, slot_location(entry->word), walk->end);
            if (job->budget <= 0 ||
                !clean_record(job, slot_location(entry->word), entry->place.hash)) {
                walk->next = slot_location(entry->word);
                return job->budget <= 0 ? CLEANED_SOME : CLEANED_NO_SPACE;
            }
            job->budget -= 2 * (int64_t)write->marked;
        }
        job->budget -= batch.count;
    }
    return walk->next < walk->end ? CLEANED_SOME : CLEANED_ALL;
}

bool clean_begin(struct write *write, struct candidate victim, const struct verdict *verdict)
{
    struct upkeep *upkeep = &write->lane->upkeep;

    shared_store(clean_rewind, &upkeep->cursor, 0);
    shared_store(clean_date, &upkeep->taken_at, log_sequence(write->arena));
    shared_write(clean_verdict, &upkeep->verdict, verdict, sizeof *verdict);
    return segment_take(write->arena, write->lane, victim.segment, victim.state);
}

/* A verdict's figures mean nothing to another policy, so after a switch nothing more is evicted. */
static void resume(struct cleaning *job, uint32_t victim)
{
    struct arena *arena = job->arena;
    const struct policy *policy = policy_of(arena);

    shared_read(&job->verdict, &job->write->lane->upkeep.verdict, sizeof job->verdict);
    if (job->verdict.policy != policy - policies)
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
    job->queue =
        job->leaves_ghosts ? QUEUE_MAIN : policy_requeue(policy, from, from == QUEUE_TIMED);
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

bool clean_finish(struct write *write)
{
    if (clean_slice(write, &(int64_t){INT64_MAX}, 0) == CLEANED_ALL)
        return true;
    segment_put_back(write->arena, write->lane);
    return false;
}
