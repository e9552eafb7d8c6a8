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

/* A string for a record of a short form. */
struct plain_value {
    const void *bytes;
    size_t length;
    unsigned flags;
    uint64_t deadline;
    bool only_if_absent;
};

/* Pins the record in a slot that plain_load() has loaded, if it is this key's, and is live. */
static ALWAYS_INLINE bool plain_look(struct arena *arena, struct lane *lane, const struct key *key,
                                     enum form long_form, struct snapshot *found)
{
    uint64_t location = slot_location(found->word), readable = plain_readable(arena, location);
    const unsigned char *start = arena_at(arena, location);
    struct record *record = &found->record;
    if (long_form == FORM_CELL) {
        prefetch_to_write(start);
    } else {
        __builtin_prefetch(start);
        prefetch_to_write(segment_at(arena, segment_of(arena, location)));
    }
    lane_pin(lane, PIN_KEY, segment_of(arena, location));
    if (caa_unlikely(shared_acquire(found->place.slot) != found->word ||
                     index_shape(arena) != found->place.shape))
        return false;

    size_t key_offset = plain_decode(start, readable, key->length, long_form, record);
    if (caa_unlikely(!key_offset))
        return false;

    size_t size = key_offset + key->length + record->body_len;
    record->body = start + key_offset + key->length;
    record->size = MAX(record_padded(size), RECORD_MIN);
    found->version = shared_acquire(segment_version(arena, segment_of(arena, location)));
    return size <= readable && shared_equal(start + key_offset, key->bytes, key->length) &&
           plain_live(arena, found->version, record->field[FIELD_DEADLINE]);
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
         !plain_look(arena, lane, key, FORM_LONG, &found) ||
         (uint32_t)found.version != (uint32_t)gate))
        return false;

    tail_advance(arena, &tail, volume, value->deadline, value->deadline);
    store_charge(lane, size);
    if (caa_unlikely(status == LARDER_MISS
                         ? !plain_insert(arena, lane, home, &found.place, location, gate)
                         : !plain_replace(arena, key, &found, location))) {
        segment_credit(arena, tail.segment, volume);
        return false;
    }
    if (missed)
        miss_take(key->hash);
    if (copy && queue == QUEUE_MAIN && policy->order == ORDER_TWO_QUEUES)
        policy_admit(arena, key->hash, size);
    count_in_lane(arena, lane_number(arena, lane), LARDER_STAT_writes, 1);
    return true;
}

/* Adds to the cell in a slot that plain_load() has loaded, if it has any flags or an integer's. */
static ALWAYS_INLINE bool store_add_plain(struct arena *arena, struct lane *lane,
                                          const struct key *key, struct snapshot *found,
                                          bool any_flags, int64_t delta, int64_t *sum)
{
    if (caa_unlikely(!plain_look(arena, lane, key, FORM_CELL, found) ||
                     found->record.body_len != CELL_BYTES ||
                     !(any_flags || found->record.flags == LARDER_FLAGS_INTEGER) ||
                     !cell_add(cell_in(found->record.body), delta, sum)))
        return false;

    unsigned warmth = plain_warmth(arena, found->word);
    if (caa_unlikely(warmth != slot_warmth(found->word)))
        index_warm(arena, lane, &found->place, found->word, warmth);
    count_in_lane(arena, lane_number(arena, lane), LARDER_STAT_writes, 1);
    return true;
}

#endif
