/* Going through a victim's records in batches, so that their cache misses overlap. */
#include "events/ring.h"
#include "reclaim/cleaning.h"
#include "reclaim/stubs.h"
#include "store/plain.h"
#include "store/reader_pins.h"

#define GAP_MIN 256 /* Less than this fraction of a segment is not worth filling. */

/* The bytes that are left in the survivors' open segment. */
static uint64_t space_left(const struct cleaning *job)
{
    struct tail tail;

    return log_tail(job->arena, job->write->lane, job->tail, (uint32_t)job->version, 0, &tail)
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
            clean_record(job, walk.location,
                         arena_hash(arena, walk.record.key, walk.record.key_len));
            gap = MIN(gap, space_left(job));
        }
    }
}

/* Records whose buckets have been prefetched together. The masks have a bit for each. */
struct batch {
    unsigned count;
    uint32_t routed;  /* Its place is its home bucket, under `shape`. */
    uint32_t chunks;  /* It is a chunk. After triage(), one that is marked dead and can go. */
    uint32_t pending; /* It still needs clean_record(). */
    uint64_t shape;
    struct eviction entry[BATCH]; /* Until triage(), the word is only a location. */
};

/*
 * Hashes the next records, as many as the budget should cover: a chunk is most often dead. It also
 * prefetches the records of the next batch, where they will be if they are of the same size.
 */
static FAST_PATH void fill_batch(const struct cleaning *job, struct walk *walk, struct batch *batch)
{
    const struct record *record = &walk->record;
    struct arena *arena = job->arena;

    batch->count = batch->routed = batch->chunks = 0;
    batch->shape = index_shape(arena);
    for (int64_t budget = job->budget; batch->count < BATCH && budget > 0 && walk_next(walk, arena);
         budget -= record_is_chunk(record) ? 1 : work_of(record->size), batch->count++) {
        struct eviction *entry = &batch->entry[batch->count];
        struct place *place = &entry->place;
        const unsigned char *ahead = record->key + BATCH * MIN((size_t)record->size, 1024);

        /* Tree nodes are too long and uneven for the hardware prefetcher to follow. */
        if (record_is_chunk(record) && record->size <= 20 * CACHE_LINE) {
#pragma GCC unroll 4
            for (size_t line = 0; line < record->size; line += CACHE_LINE)
                __builtin_prefetch(record->key + 48 * CACHE_LINE + line);
        } else {
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + CACHE_LINE);
        }
        batch->chunks |= (uint32_t)record_is_chunk(record) << batch->count;
        entry->word = slot_make(0, walk->location, 0);
        place->hash = record->key_len == 8 ? arena_hash(arena, record->key, 8)
                                           : arena_hash(arena, record->key, record->key_len);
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
    uint32_t dead = batch->routed & ~found, marked = 0;

    for (; found; found &= found - 1) {
        struct eviction *entry = &batch->entry[__builtin_ctz(found)];
        uint64_t word = shared_acquire(entry->place.slot);

        /* Otherwise the slot has changed, or is that of a record 16 GiB away. */
        if (slot_location(word) == slot_location(entry->word)) {
            entry->word = word;
            cold |= (uint32_t)(evicts && plainly_loses(job, entry)) << __builtin_ctz(found);
            marked |= (uint32_t)((word & (SLOT_DEAD | SLOT_TENTATIVE)) == SLOT_DEAD)
                      << __builtin_ctz(found);
        }
    }
    /* While this cleaner was stopped, the policy may have become one that keeps these items. */
    if (!shape_holds(job->arena, batch->shape) ||
        policy_of(job->arena) != &policies[job->verdict.policy])
        dead = cold = marked = 0;
    batch->chunks &= marked;
    if (batch->chunks && reader_pins_exist(job->arena))
        batch->chunks = 0;
    batch->pending = UINT32_MAX >> (32 - batch->count) & ~dead;
    return cold;
}

static void charge_stubs(const struct arena *arena, const struct batch *batch, uint32_t evicted)
{
    uint64_t read = 0;

    for (; evicted; evicted &= evicted - 1)
        read += (slot_warmth(batch->entry[__builtin_ctz(evicted)].word) & WARMTH_READ) != 0;
    if (read)
        stubs_cede(arena, read * STUBS_STEP);
}

enum cleaned clean_records(struct cleaning *job, struct walk *walk)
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
        if (caa_unlikely(tier_size(job->arena)))
            charge_stubs(job->arena, &batch, evicted);
        if (batch.chunks)
            evicted |= store_drop_dead_chunks(write, batch.shape, batch.entry, batch.chunks);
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
