/* Removing or replacing an item. Every item leaves the index through store_supersede(). */
#include "events/ring.h"
#include "store/chunks.h"

static void count_loss(const struct write *write, const struct snapshot *old, enum cause cause)
{
    static const enum larder_stat counters[] = {
        [CAUSE_DELETED] = LARDER_STAT_deletes,
        [CAUSE_EXPIRED] = LARDER_STAT_expirations,
        [CAUSE_EVICTED] = LARDER_STAT_evictions,
    };

    store_count(write, counters[cause], 1);
    if (cause == CAUSE_EVICTED && !(slot_warmth(old->word) & WARMTH_READ))
        store_count(write, LARDER_STAT_evicted_unread, 1);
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
    return won;
}

/* The head is removed before its chunks, so a reader that misses a chunk finds the head changed. */
bool store_supersede(struct write *write, struct snapshot *old, uint64_t word, uint64_t kept,
                     enum cause cause)
{
    struct arena *arena = write->arena;
    struct descriptor descriptor;
    bool marks_dead = false;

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
            count_loss(write, old, cause);
    }
    if (marks_dead) {
        if (won)
            chunks_mark_value_dead(write, old->record.kind, &descriptor);
        chunks_note_orphan_bytes(write, -descriptor.bytes);
    }
    return won;
}
