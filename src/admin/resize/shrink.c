#include "admin/resize/shrink.h"

#include <sys/param.h>

#include "admin/resize/budget.h"
#include "arena/memory.h"
#include "reclaim/recover.h"
#include "reclaim/space.h"
#include "store/chunks.h"
#include "store/read.h"

static bool must_stay(struct arena *arena, const struct policy *policy,
                      const struct snapshot *snapshot)
{
    enum standing standing = snapshot_standing(arena, snapshot);

    return (standing == STANDING_LEASED && !clock_passed(snapshot->record.field[FIELD_DEADLINE])) ||
           (standing == STANDING_LIVE &&
            !policy_may_evict(policy, snapshot->record.field[FIELD_DEADLINE]));
}

/* Sums the bytes of the items that may not be evicted, from a position in the index onward. */
static uint64_t bytes_staying(struct arena *arena, const struct policy *policy, uint64_t position)
{
    unsigned char key[LARDER_KEY_MAX];
    struct snapshot item;
    uint64_t bytes = 0;

    while (policy->scope != SCOPE_ALL && store_scan(arena, &position, true, key, &item)) {
        uint64_t chunks = record_is_head(&item.record) ? record_descriptor(&item.record).bytes : 0;

        if (must_stay(arena, policy, &item))
            bytes += item.record.size + (snapshot_intact(arena, &item) ? chunks : 0);
    }
    return bytes;
}

/* Waits until every write that is under way has ended, by holding each lane for a moment. */
static enum larder_status outwait_writers(struct arena *arena)
{
    for (unsigned number = 0; number < arena->layout.lanes; number++) {
        struct lane *lane = lane_at(arena, number);
        struct patience patience = {0};

        while (!lane_take(arena, lane, 0)) {
            if (patience.stalled)
                recover_all(arena);
            if (!patience_wait(&patience, shared_load(&lane->beat)))
                return fail(
                    LARDER_BUSY,
                    "a stopped writer may be using an index table that the shrink must drop; "
                    "resume or kill it, and try again");
        }
        lane_release(lane);
    }
    return LARDER_OK;
}

/* Removes an item, or the head of a chunk and then the chunk. Returns false if it must stay. */
static bool empty_slot(struct write *write, const struct policy *policy, uint64_t *slot)
{
    struct arena *arena = write->arena;
    struct snapshot snapshot = {.place.slot = slot}, head;
    struct descriptor descriptor;

    while (snapshot_take(arena, &snapshot)) {
        const struct record *record = &snapshot.record;

        if (!snapshot_pin(arena, write->lane, PIN_KEY, &snapshot))
            continue;

        uint64_t hash = arena_hash(arena, record->key, record->key_len);
        if (!snapshot_locate(arena, hash, slot_location(snapshot.word), &snapshot)) {
            if (snapshot_unchanged(arena, &snapshot))
                return false;
            continue;
        }

        struct snapshot *item = &snapshot;
        if (record_is_chunk(record) && !(snapshot.word & SLOT_DEAD) &&
            chunk_need(arena, record, &head, &descriptor) == NEED_HEAD) {
            hash = record->field[FIELD_OWNER_HASH];
            item = &head;
            if (!snapshot_pin(arena, write->lane, PIN_OTHER, item))
                continue;
        } else if (record_is_chunk(record)) {
            chunk_drop(write, &snapshot, hash);
            continue;
        }

        enum standing standing =
            item->word & SLOT_TENTATIVE ? STANDING_CLEARED : snapshot_standing(arena, item);
        if (standing == STANDING_LIVE && must_stay(arena, policy, item))
            return false;
        store_drop(write, item, hash,
                   standing == STANDING_CLEARED   ? CAUSE_NONE
                   : standing == STANDING_EXPIRED ? CAUSE_EXPIRED
                                                  : CAUSE_EVICTED);
    }
    return true;
}

/*
 * Keys cannot move between tables, so those in a table that is dropped are evicted, warm or cold.
 */
static enum larder_status drop_tables(struct arena *arena, unsigned keep)
{
    uint64_t position = POSITION_TABLE(keep), *slot;
    struct write write;

    tables_close(arena, keep);
    if (tables_count(arena).searched <= keep)
        return LARDER_OK;

    enum larder_status status = outwait_writers(arena);
    while (status == LARDER_OK && (slot = index_walk(arena, &position))) {
        const struct policy *policy = policy_of(arena);

        status = write_begin(&write, arena, NULL);
        if (status == LARDER_OK && !empty_slot(&write, policy, slot))
            status = fail(
                LARDER_FULL,
                "the policy %s may not evict an item that was stored during the shrink; try again",
                policy->name);
        store_end(&write);
    }
    if (status == LARDER_OK)
        status = outwait_writers(arena);
    if (status == LARDER_OK)
        tables_forget(arena);
    return status;
}

/* A table in use stays, unless it is empty or the index would take over half of the size. */
static unsigned tables_to_keep(struct arena *arena, uint64_t size)
{
    unsigned wanted = budget_tables(arena, size), keep = tables_count(arena).searched;

    for (; keep > wanted; keep--) {
        uint64_t position = POSITION_TABLE(keep - 1);

        if (index_walk(arena, &position) && budget_overhead(arena, keep) <= size / 2)
            break;
    }
    return MAX(keep, wanted);
}

bool shrink_drops_keys(struct arena *arena, uint64_t size)
{
    uint64_t position = POSITION_TABLE(tables_to_keep(arena, size));

    return index_walk(arena, &position);
}

enum larder_status shrink_log(struct arena *arena, uint32_t segments, bool release)
{
    enum larder_status status = LARDER_OK;
    struct write write;

    while (status == LARDER_OK && log_segments(arena) > segments) {
        struct effort effort = {.size = 1};
        uint32_t segment = NO_SEGMENT;

        status = write_begin(&write, arena, NULL);
        while (status == LARDER_OK &&
               (segment = log_withdraw(arena, space_reserve(arena, policy_of(arena), segments))) ==
                   NO_SEGMENT)
            status = space_reclaim(&write, &effort);
        store_end(&write);
        policy_advance(arena);
        if (release && segment != NO_SEGMENT)
            memory_release(liveness_fd(&arena->liveness, NULL),
                           layout_bytes(&arena->layout, segment), segment_bytes(arena));
    }
    return status;
}

/* The bytes of items that this many segments hold. A sixteenth allows for their unused ends. */
static uint64_t capacity_of(const struct arena *arena, uint32_t segments)
{
    uint32_t spare = space_reserve(arena, policy_of(arena), segments) + QUEUES;

    return layout_bytes(&arena->layout, segments - MIN(spare, segments)) / 16 * 15;
}

bool shrink_may_fit(struct arena *arena, uint64_t size, unsigned tables)
{
    struct usage usage;

    if (policy_of(arena)->scope != SCOPE_NONE)
        return true;
    log_usage(arena, &usage);
    return usage.live <= capacity_of(arena, budget_for(arena, size, tables).segments);
}

enum larder_status shrink(struct arena *arena, uint64_t size)
{
    const struct policy *policy = policy_of(arena);
    unsigned tables = tables_to_keep(arena, size);
    uint32_t segments = budget_for(arena, size, tables).segments;

    /* Refuse before anything is evicted. */
    uint64_t staying = bytes_staying(arena, policy, 0);
    if (staying > capacity_of(arena, segments))
        return fail(LARDER_FULL,
                    "the policy %s may not evict %s of items, which do not fit in %s; delete keys, "
                    "choose a greater size, or choose a policy that evicts any key",
                    policy->name, SIZE_TEXT(staying), SIZE_TEXT(size));
    staying = bytes_staying(arena, policy, POSITION_TABLE(tables));
    if (staying)
        return fail(LARDER_FULL,
                    "the policy %s may not evict %s of items that were stored since the cache "
                    "grew, whose part of the index does not fit in %s; choose a greater size, or "
                    "`larder dump`, `larder create --replace` and `larder restore`",
                    policy->name, SIZE_TEXT(staying), SIZE_TEXT(size));

    log_recount(arena);
    enum larder_status status = drop_tables(arena, tables);
    return status == LARDER_OK ? shrink_log(arena, segments, false) : status;
}
