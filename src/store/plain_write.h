/*
 * The fast paths of a set and of an increment, as straight-line code. They take the steps of
 * write.c and insert.c in a lane that the caller holds, whose pins may be left from its last
 * holder. For anything unusual, a race included, they leave the key as it was and return false.
 */
#ifndef STORE_PLAIN_WRITE_H
#define STORE_PLAIN_WRITE_H

#include "policy/ghosts.h"
#include "policy/misses.h"
#include "policy/state.h"
#include "store/plain.h"
#include "store/write.h"
#include "waits/waits.h"

/* A string for a record of a short form. */
struct plain_value {
    const void *bytes;
    size_t length;
    unsigned flags;
    uint64_t deadline;
    bool only_if_absent;
    struct larder_eviction *eviction; /* May be NULL. */
};

/*
 * Pins the record in a slot that was loaded in this lane. Returns false if the slot or the shape
 * has changed. A pin that is left from the lane's last holder has been in force all along.
 */
static ALWAYS_INLINE bool plain_pin(const struct arena *arena, struct lane *lane,
                                    const struct snapshot *found)
{
    if (lane->pin[PIN_KEY] != snapshot_segment(arena, found)) {
        lane_pin(lane, PIN_KEY, snapshot_segment(arena, found));
        if (shared_acquire(found->place.slot) != found->word)
            return false;
    }
    return index_shape(arena) == found->place.shape;
}

/* Pins a slot's record, if that is this key's live, plain string, and of this epoch. */
static ALWAYS_INLINE bool plain_look(struct arena *arena, struct lane *lane, const struct key *key,
                                     uint32_t epoch, struct snapshot *found)
{
    uint64_t location = slot_location(found->word), readable = plain_readable(arena, location);
    const unsigned char *start = arena_at(arena, location);
    struct record *record = &found->record;

    __builtin_prefetch(start);
    prefetch_to_write(segment_at(arena, segment_of(arena, location)));
    if (caa_unlikely(!plain_pin(arena, lane, found)))
        return false;

    size_t key_offset = plain_decode(start, readable, key->length, record);
    if (caa_unlikely(!key_offset))
        return false;

    size_t size = key_offset + key->length + record->body_len;
    record->size = MAX(record_padded(size), RECORD_MIN);
    return size <= readable && shared_equal(start + key_offset, key->bytes, key->length) &&
           segment_epoch(arena, segment_of(arena, location)) == epoch &&
           plain_live(arena, epoch, record->field[FIELD_DEADLINE]);
}

/* Writing an item again is a use of it. */
static ALWAYS_INLINE unsigned plain_warmth(const struct arena *arena, uint64_t word)
{
    unsigned warmth = slot_warmth(word);

    return policy_settled(arena, warmth | WARMTH_READ) ? warmth : store_rewarm(arena, word);
}

static ALWAYS_INLINE bool plain_replace(struct arena *arena, const struct key *key,
                                        struct snapshot *old, uint64_t location)
{
    uint64_t word = slot_make(key->hash, location, plain_warmth(arena, old->word));

    if (!shared_cas(index_change, old->place.slot, old->word, word))
        return false;
    segment_credit(arena, snapshot_segment(arena, old),
                   volume_of(old->record.size, 1, key->length + old->record.body_len));
    return true;
}

/* Does no other slot of the probe sequence have the claim's tag? */
static ALWAYS_INLINE bool plain_alone(const struct arena *arena, struct spot spot,
                                      const struct place *own)
{
    unsigned tag = hash_tag(own->hash);

    for (unsigned step = 0; step < PROBE_MAX; step++) {
        const struct bucket *bucket = &spot.page[spot.at];
        unsigned ours = step == own->step ? 1U << (uintptr_t)own->slot / 8 % 8 : 0;

        if (bucket_match(bucket, tag) & ~ours)
            return false;
        if (!bucket_overflow(bucket, tag_class(tag)))
            break;
        spot_step(arena, &spot, probe_stride(tag_class(tag)));
    }
    return true;
}

static ALWAYS_INLINE bool plain_insert(struct arena *arena, struct lane *lane, struct spot home,
                                       struct place *place, uint64_t location, uint64_t gate)
{
    uint64_t word =
        slot_make(place->hash, location, policy_of(arena)->meter->fresh(policy_tick(arena)));
    uint64_t claim = slot_at_stage(word, STAGE_CLAIM, 0);

    place->spot = home;
    if (!spot_vacancy(arena, CROWDED_STEPS, place) || !place_claim(arena, place, claim))
        return false;
    if (!plain_alone(arena, home, place) || !shape_holds(arena, place->shape) ||
        arena_gate(arena) != gate || !shared_cas(insert_commit, place->slot, claim, word)) {
        index_withdraw(arena, place, claim);
        return false;
    }
    index_count(arena, lane, 1);
    return true;
}

/*
 * Sets a key whose home bucket is being prefetched. Taking the pin and copying the value need not
 * wait for that. The record counts only once the tail has advanced over it.
 */
static ALWAYS_INLINE bool store_put_plain(struct arena *arena, struct lane *lane,
                                          const struct key *key, const struct plain_value *value,
                                          uint64_t shape, struct spot home)
{
    const struct policy *policy = policy_of(arena);
    enum form form = value->deadline ? FORM_TIMED : FORM_SHORT;
    size_t size = short_size(form, key->length, value->length);
    uint64_t gate = arena_gate(arena);
    bool missed = miss_noted(key->hash), copy = missed && !value->only_if_absent;
    unsigned queue = policy_requeue(policy, QUEUE_MAIN, value->deadline), ghost;
    struct snapshot found;
    struct tail tail;

    lane_pin(lane, PIN_PAGE, home.segment);
    if (caa_unlikely(index_shape(arena) != shape || gate > UINT32_MAX ||
                     shared_load(&log_control(arena)->overdrawn)))
        return false;
    if (copy && policy->order == ORDER_TWO_QUEUES &&
        !ghost_find(&home.page[home.at], key->hash, &ghost))
        queue = QUEUE_PROBATION;
    if (caa_unlikely(!log_tail(arena, lane, queue, (uint32_t)gate, size, &tail)))
        return false;

    uint64_t location = tail_location(arena, &tail);
    uint64_t volume = volume_of(size, 1, key->length + value->length);
    unsigned char *start = arena_at(arena, location), *key_at = start + short_key_offset(form);
    tail_prefetch(start + size);
    record_store(start,
                 short_header(key->length, value->length, value->flags, copy, value->deadline));
    shared_write(record_key, key_at, key->bytes, key->length);
    shared_write(record_body, key_at + key->length, value->bytes, value->length);

    found.place = (struct place){.hash = key->hash, .shape = shape, .spot = home};
    enum larder_status status = plain_search(arena, &found.place);
    if (status != LARDER_MISS &&
        (status != LARDER_OK || missed || value->only_if_absent || !plain_load(arena, &found) ||
         !plain_look(arena, lane, key, (uint32_t)gate, &found)))
        return false;

    tail_advance(arena, &tail, volume, value->deadline, value->deadline);
    store_charge(lane, size);
    if (caa_unlikely(status == LARDER_MISS
                         ? !plain_insert(arena, lane, home, &found.place, location, gate)
                         : !plain_replace(arena, key, &found, location))) {
        segment_credit(arena, tail.segment, volume);
        return false;
    }
    wake_by(arena, value->deadline);
    if (missed)
        miss_take(key->hash);
    if (copy && queue == QUEUE_MAIN && policy->order == ORDER_TWO_QUEUES)
        policy_admit(arena, key->hash, size);
    count_in_lane(arena, lane_number(arena, lane), LARDER_STAT_writes, 1);
    return true;
}

/*
 * Loads the slot of a counter. A busy counter tends to be counted again, so the lane remembers
 * where the last one was.
 */
static ALWAYS_INLINE bool plain_find_counter(struct arena *arena, struct lane *lane, uint64_t hash,
                                             struct snapshot *found)
{
    uint64_t offset = shared_load(&lane->counter_slot) & -sizeof(uint64_t);

    found->place.shape = shared_load(&lane->counter_shape);
    if (offset < arena_limit(arena) && found->place.shape == index_shape(arena)) {
        found->place.slot = (uint64_t *)arena_at(arena, offset);
        found->place.spot.segment = segment_of(arena, offset);
        if (plain_load(arena, found) && slot_tag(found->word) == hash_tag(hash))
            return true;
    }
    if (plain_probe(arena, hash, &found->place) != LARDER_OK)
        return false;
    shared_store(counter_note, &lane->counter_shape, 0);
    shared_release(counter_note, &lane->counter_slot,
                   layout_bytes(&arena->layout, found->place.spot.segment) +
                       (uint64_t)((char *)found->place.slot - (char *)found->place.spot.page));
    shared_release(counter_note, &lane->counter_shape, found->place.shape);
    return plain_load(arena, found);
}

/* Gives the cell of a pinned record, if it is this key's, is live, and has suitable flags. */
static ALWAYS_INLINE uint64_t *plain_cell(const struct arena *arena, const struct key *key,
                                          uint64_t location, bool any_flags)
{
    const uint64_t fields = (uint64_t)(1U << FIELD_DEADLINE | 1U << FIELD_NOTE) << 40;
    const unsigned char *start = arena_at(arena, location);
    uint64_t header = record_load(start), deadline = 0;
    uint64_t expected = FORM_CELL | key->length << 2 | CELL_BYTES << 16;
    size_t key_offset = 8;

    if (caa_unlikely((header & ~fields) << 16 != expected << 16 ||
                     !(any_flags || LONG_FLAGS(header) == LARDER_FLAGS_INTEGER)))
        return NULL;
    if (header & fields)
        key_offset = long_key_offset(LONG_OPTIONS(header));
    if (caa_unlikely(!within_segment(arena, location, key_offset + key->length + CELL_BYTES)))
        return NULL;
    if (LONG_OPTIONS(header) & 1U << FIELD_DEADLINE)
        deadline = record_load(start + 8);

    const unsigned char *key_at = start + key_offset;
    return shared_equal(key_at, key->bytes, key->length) &&
                   plain_live(arena, segment_epoch(arena, segment_of(arena, location)), deadline)
               ? cell_in(key_at + key->length)
               : NULL;
}

/* Adds to a key's cell, if it has one and, unless `any_flags`, is marked as an integer. */
static ALWAYS_INLINE bool store_add_plain(struct arena *arena, struct lane *lane,
                                          const struct key *key, bool any_flags, int64_t delta,
                                          int64_t *sum)
{
    struct snapshot found;

    if (caa_unlikely(!plain_find_counter(arena, lane, key->hash, &found)))
        return false;
    prefetch_to_write(arena_at(arena, slot_location(found.word)));

    uint64_t *cell = plain_pin(arena, lane, &found)
                         ? plain_cell(arena, key, slot_location(found.word), any_flags)
                         : NULL;
    if (caa_unlikely(!cell || !cell_add(cell, delta, sum)))
        return false;

    unsigned warmth = plain_warmth(arena, found.word);
    if (caa_unlikely(warmth != slot_warmth(found.word)))
        index_warm(arena, lane, &found.place, found.word, warmth);
    count_in_lane(arena, lane_number(arena, lane), LARDER_STAT_writes, 1);
    return true;
}

#endif
