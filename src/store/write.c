#include "store/write.h"

#include "log/usage.h"
#include "policy/misses.h"
#include "policy/state.h"
#include "store/chunks.h"
#include "store/orphans.h"
#include "store/overlay.h"
#include "waits/waits.h"

/* The key always counts as occupied, so that a delete is noted, and cancels any lease. */
static bool look_privately(struct write *write)
{
    write->occupied = true;
    write->standing = STANDING_LIVE;
    return overlay_read(write->arena, write->key.overlay, &write->found);
}

/*
 * An item that is expired or cleared is removed here, because a write, like a read, must change the
 * slot before it reports a miss.
 *
 * The epoch is read after the lookup. If a clear comes later still, the record goes to a segment of
 * the old epoch and counts as absent: the write took effect just before the clear.
 */
bool store_look(struct write *write)
{
    struct arena *arena = write->arena;
    struct snapshot *found = &write->found;

    if (caa_unlikely(write->key.overlay))
        return look_privately(write);
    for (;;) {
        write->occupied = snapshot_find(arena, &write->key, write->space, found);
        if (write->occupied && !snapshot_pin(arena, write->lane, PIN_KEY, found))
            continue;
        if (write->occupied)
            write->standing = snapshot_standing(arena, found);

        shared_read_fence();
        uint32_t epoch = arena_epoch(arena);
        if (caa_unlikely(epoch != write->epoch)) {
            chunks_abandon(write);
            write->epoch = epoch;
        } else if (!write->occupied) {
            lane_unpin(write->lane, PIN_KEY);
            return false;
        } else if (write->standing == STANDING_CLEARED) {
            store_drop(write, found, CAUSE_NONE);
        } else if (write->standing == STANDING_EXPIRED && !write->keeps_expired) {
            store_drop(write, found, CAUSE_EXPIRED);
        } else {
            return write->standing == STANDING_LIVE;
        }
    }
}

static uint64_t found_state(const struct write *write)
{
    return segment_state(write->arena, snapshot_segment(write->arena, &write->found));
}

/*
 * Is this write a copy? Any write that creates the key consumes the thread's recent miss, so that
 * the miss does not apply to later writes. So does a write that finds a copy there: another thread
 * missed the key too, and was quicker.
 */
static bool writes_copy(const struct write *write)
{
    bool live = write->occupied && write->standing == STANDING_LIVE;
    bool over_copy = live && record_is_copy(&write->found.record);

    if (write->uncounted)
        return over_copy;

    bool missed = (!live || over_copy) && miss_take(write->key.hash);
    return write->origin == ORIGIN_COPY || (write->origin == ORIGIN_SET && missed);
}

/* A copy takes over the queue of the lease or the value that it replaces. */
static unsigned first_queue(const struct write *write, const struct policy *policy, uint64_t bytes)
{
    if (policy->order != ORDER_TWO_QUEUES || !(write->uncounted || write->copy))
        return QUEUE_MAIN;
    return write->occupied ? state_queue(found_state(write))
                           : policy_admit(write->arena, write->key.hash, bytes);
}

void store_choose_queue(struct write *write, bool timed, uint64_t bytes)
{
    const struct policy *policy = policy_of(write->arena);

    if (!write->queued) {
        write->copy = writes_copy(write);
        write->queue = first_queue(write, policy, bytes);
        write->queued = true;
    }
    write->queue = policy_requeue(policy, write->queue, timed);
}

unsigned store_rewarm(const struct arena *arena, uint64_t word)
{
    uint64_t state = segment_state(arena, segment_of(arena, slot_location(word)));

    return (slot_warmth(word) & WARMTH_READ) |
           policy_use(arena, slot_warmth(word) & WARMTH_HEAT, state);
}

/* Writing an item again is a use of it. One that was on the disk starts afresh. */
static unsigned next_warmth(const struct write *write)
{
    const struct arena *arena = write->arena;

    if (!write->occupied)
        return policy_of(arena)->meter->fresh(policy_tick(arena));

    unsigned warmth = slot_warmth(write->found.word);
    if (caa_unlikely(record_is_stub(&write->found.record)))
        return (warmth & WARMTH_READ) | policy_of(arena)->meter->fresh(policy_tick(arena));
    if (write->standing != STANDING_LIVE || policy_settled(arena, warmth | WARMTH_READ))
        return warmth;
    return store_rewarm(arena, write->found.word);
}

bool store_add(struct write *write, int64_t delta, int64_t *sum)
{
    struct snapshot *found = &write->found;

    if (!cell_add(cell_in(found->record.body), delta, sum))
        return false;

    unsigned warmth = next_warmth(write);
    if (warmth != slot_warmth(found->word))
        index_warm(write->arena, write->lane, &found->place, found->word, warmth);
    store_count(write, LARDER_STAT_writes, 1);
    return true;
}

static bool change_slot(struct write *write, const struct record *draft, uint64_t location,
                        struct place *vacancy)
{
    uint64_t word = slot_make(write->key.hash, location, next_warmth(write));

    if (!write->occupied)
        return store_insert(write, word, vacancy);
    return store_supersede(write, &write->found, word,
                           record_is_head(draft) ? record_descriptor(draft).id : 0,
                           write->standing == STANDING_EXPIRED ? CAUSE_EXPIRED : CAUSE_NONE);
}

/* A blocking pop waits only for an absent key, which may have had another type since. */
static void wake_for_item(const struct write *write, const struct record *item)
{
    if ((item->kind == LARDER_LIST || item->kind == LARDER_ZSET) &&
        !(write->occupied && write->standing == STANDING_LIVE &&
          write->found.record.kind == item->kind))
        wake(write->arena, write->key.hash);
    wake_by(write->arena, item->field[FIELD_DEADLINE]);
}

/*
 * Crash: before the slot changes, no slot points to the new record; after, none points to the old
 * one. Neither is counted as dead, so recovery cleans the lane's open and pinned segments.
 */
enum larder_status store_publish(struct write *write, const struct record *draft,
                                 const struct tail *tail, struct place *vacancy)
{
    uint64_t location = log_append(write->arena, tail, draft);

    store_charge(write->lane, draft->size);
    write->appended = true;
    if (!change_slot(write, draft, location, vacancy)) {
        log_credit(write->arena, location, draft);
        return arena_truncated(write->arena) ? arena_refuse_truncated(write->arena) : AGAIN;
    }
    if (record_is_head(draft))
        chunks_published(write);
    if (record_is_item(draft) && !write->uncounted) {
        store_count(write, LARDER_STAT_writes, 1);
        wake_for_item(write, draft);
    }
    return LARDER_OK;
}

enum larder_status store_remove(struct write *write)
{
    enum cause cause = write->standing == STANDING_EXPIRED ? CAUSE_EXPIRED : CAUSE_DELETED;

    if (caa_unlikely(write->key.overlay)) {
        overlay_remove(write->key.overlay);
        return LARDER_OK;
    }
    return store_drop(write, &write->found, cause) ? LARDER_OK : AGAIN;
}

/* Segments of the old epoch are dead, and the cleaner takes them first. */
void store_clear_lifting(struct arena *arena, uint64_t flags)
{
    uint64_t *gate = &arena_header(arena)->gate, seen, kept = ~(flags | UINT32_MAX);
    struct usage usage;

    do {
        seen = shared_load(gate);
        log_usage(arena, &usage);
    } while (!shared_cas(store_clear, gate, seen, (seen & kept) | (uint32_t)(seen + 1)));
    count_shared(arena, LARDER_STAT_cleared, usage.items);
    orphans_forget(arena);
    wake_all(arena);
}
