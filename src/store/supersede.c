/* Removing or replacing an item. Every item leaves the index through this file. */
#include "events/ring.h"
#include "policy/ghosts.h"
#include "store/chunks.h"
#include "waits/waits.h"

static void count_loss(const struct write *write, uint64_t word, enum cause cause)
{
    static const enum larder_stat counters[] = {
        [CAUSE_DELETED] = LARDER_STAT_deletes,
        [CAUSE_EXPIRED] = LARDER_STAT_expirations,
        [CAUSE_EVICTED] = LARDER_STAT_evictions,
        [CAUSE_LOST] = LARDER_STAT_evictions,
    };

    store_count(write, counters[cause], 1);
    if (cause < CAUSE_EVICTED)
        return;
    if (!(slot_warmth(word) & WARMTH_READ))
        store_count(write, LARDER_STAT_evicted_unread, 1);
    if (write->eviction && cause == CAUSE_EVICTED)
        write->eviction->count++;
}

/* store_change() for an expiry or an eviction, in a cache that records them. */
static bool change_with_event(struct write *write, struct snapshot *old, uint64_t word,
                              enum cause cause)
{
    struct arena *arena = write->arena;
    const struct record *record = &old->record;
    struct event event = {
        .kind = cause == CAUSE_EXPIRED ? LARDER_EVENT_EXPIRED : LARDER_EVENT_EVICTED,
        .type = record->kind,
        .time = cause == CAUSE_EXPIRED ? record->field[FIELD_DEADLINE] : clock_now(),
        .key = record->key,
        .key_len = record->key_len,
        .hash = old->place.hash,
    };
    uint64_t number = ring_reserve(arena);
    bool won = store_change(write, old, word);

    if (!won)
        event.kind = EVENT_VOID;
    ring_write(arena, number, &event);
    cmm_smp_mb();
    wake(arena, HASH_OF_EVENTS);
    return won;
}

/* The head is removed before its chunks, so a reader that misses a chunk finds the head changed. */
bool store_supersede(struct write *write, struct snapshot *old, uint64_t word, uint64_t kept,
                     enum cause cause)
{
    struct arena *arena = write->arena;
    struct descriptor descriptor;
    bool marks_dead = false, is_stub = record_is_stub(&old->record);

    if (is_stub && cause == CAUSE_EXPIRED && !due(old->record.field[FIELD_DEADLINE], clock_now()))
        cause = CAUSE_LOST;
    if (record_is_head(&old->record) && !snapshot_cleared(arena, old)) {
        descriptor = record_descriptor(&old->record);
        marks_dead = descriptor.id != kept;
    }
    if (marks_dead)
        chunks_note_orphan_bytes(write, descriptor.bytes);

    bool won = cause >= CAUSE_EXPIRED && ring_exists(arena) && record_is_item(&old->record)
                   ? change_with_event(write, old, word, cause)
                   : store_change(write, old, word);
    if (won) {
        log_credit(arena, slot_location(old->word), &old->record);
        if (cause != CAUSE_NONE && record_is_item(&old->record))
            count_loss(write, old->word, cause);
        if (is_stub && cause >= CAUSE_EVICTED)
            store_count(write, LARDER_STAT_disk_evictions, 1);
        if (record_is_lease(&old->record))
            wake(arena, old->place.hash);
    }
    if (marks_dead) {
        if (won)
            chunks_mark_value_dead(write, old->record.kind, &descriptor);
        chunks_note_orphan_bytes(write, -descriptor.bytes);
    }
    return won;
}

/*
 * Order: each swap is the barrier for the next entry's pin, which saves one for each eviction. The
 * two pins take turns.
 *
 * Crash: evicted records that are not counted as dead, in the lane's victim.
 */
static ALWAYS_INLINE uint32_t empty_slots(struct write *write, uint64_t shape,
                                          const struct eviction *entries, uint32_t mask, bool items,
                                          unsigned queue)
{
    struct arena *arena = write->arena;
    struct lane *lane = write->lane;
    enum pin spare = PIN_OLD_PAGE;
    uint64_t volume = 0;
    uint32_t evicted = 0;

    if (!mask)
        return 0;
    lane_pin(lane, PIN_PAGE, entries[__builtin_ctz(mask)].place.spot.segment);
    for (; mask && index_shape(arena) == shape;
         spare = spare == PIN_PAGE ? PIN_OLD_PAGE : PIN_PAGE) {
        const struct eviction *entry = &entries[__builtin_ctz(mask)];
        uint32_t bit = mask & -mask;

        if ((mask ^= bit))
            shared_release(evict_pin_next, &lane->pin[spare],
                           entries[__builtin_ctz(mask)].place.spot.segment);
        if (!shared_cas(evict_plain, entry->place.slot, entry->word, 0))
            break;
        if (entry->place.step)
            index_count_overflow(arena, &entry->place, -1);
        if (queue < QUEUES)
            ghost_leave(arena, &entry->place, queue);
        index_count(arena, lane, -1);
        if (items) {
            count_loss(write, entry->word, CAUSE_EVICTED);
            volume += entry->volume;
        }
        evicted |= bit;
    }
    if (volume)
        segment_credit(arena, (uint32_t)lane->victim, volume);
    lane_unpin(lane, PIN_OLD_PAGE);
    lane_unpin(lane, PIN_PAGE);
    return evicted;
}

FAST_PATH uint32_t store_evict_plain(struct write *write, uint64_t shape,
                                     const struct eviction *entries, uint32_t mask, unsigned queue)
{
    return empty_slots(write, shape, entries, mask, true, queue);
}

FAST_PATH uint32_t store_drop_dead_chunks(struct write *write, uint64_t shape,
                                          const struct eviction *entries, uint32_t mask)
{
    return empty_slots(write, shape, entries, mask, false, QUEUES);
}
