#include "disk/spill.h"

#include "base/cancel.h"
#include "disk/batch.h"
#include "disk/file.h"
#include "disk/keeper.h"
#include "disk/maintain.h"
#include "reclaim/claims.h"
#include "store/chunks.h"

#define EMPTY_BATCHES_MAX 8 /* Those that have nothing to spill cost no I/O. */

/* Finds the item that a record holds, or is a chunk of, if that could be spilled. */
static bool find_item(struct arena *arena, const struct walk *walk, struct snapshot *item)
{
    const struct record *record = &walk->record;
    struct descriptor descriptor;

    if (record_is_chunk(record))
        return chunk_head(arena, record, item, &descriptor) &&
               record_is_spillable(arena, &item->record);
    return record_is_spillable(arena, record) &&
           snapshot_locate(arena, arena_hash(arena, record->key, record->key_len), walk->location,
                           item) &&
           snapshot_take(arena, item) && !(item->word & SLOT_TENTATIVE) &&
           slot_location(item->word) == walk->location && record_is_spillable(arena, &item->record);
}

static bool is_cold(const struct arena *arena, const struct verdict *verdict,
                    const struct snapshot *item, uint64_t state)
{
    return snapshot_standing(arena, item) == STANDING_LIVE &&
           policy_may_evict(&policies[verdict->policy], item->record.field[FIELD_DEADLINE]) &&
           merit_of(verdict, policy_tick(arena), &item->record, slot_warmth(item->word),
                    much_newer(arena, item, state)) <= verdict->bar;
}

/* The segment may be reused meanwhile. That ends the walk, and each item is validated itself. */
static bool gather(struct batch *batch, const struct claim *claim, const struct verdict *verdict)
{
    struct arena *arena = batch->arena;
    uint64_t state = segment_state(arena, claim->segment), owner = 0;
    struct snapshot item;
    struct walk walk;

    for (walk_start(&walk, arena, claim->segment); walk_next(&walk, arena);) {
        const struct record *record = &walk.record;
        uint64_t previous = owner;

        if (record_is_plain(record) && record->body_len < SPILL_MIN && !record_is_chunk(record))
            continue;
        if (shared_load(segment_version(arena, claim->segment)) != claim->version)
            break;
        /* A value's chunks and its head mostly follow one another. */
        owner = record_is_chunk(record)  ? record->field[FIELD_OWNER_ID]
                : record_is_head(record) ? record_descriptor(record).id
                                         : 0;
        if ((!owner || owner != previous) && find_item(arena, &walk, &item) &&
            is_cold(arena, verdict, &item, state) && !batch_add(batch, &item))
            return false;
    }
    return true;
}

/*
 * After a failure the claims stay, so that the cleaner evicts from those segments first. They also
 * stay while another spiller has one of the values, which would only be copied on meanwhile.
 */
static bool spill_claims(struct arena *arena, const struct claims *claims, uint64_t *spilled)
{
    struct batch batch;
    bool done = batch_start(&batch, arena);

    for (unsigned i = 0; done && i < claims->count; i++)
        done = gather(&batch, &claims->at[i], &claims->verdict);
    done = done && batch_flush(&batch);
    batch_end(&batch);
    if (done && !batch.deferred)
        claims_settle(arena, claims);
    *spilled = batch.spilled;
    return done;
}

static bool may_be_due(const struct arena *arena, uint64_t more)
{
    return tier_takes_writes(arena) && !claims_needless(arena, more) && !arena->read_only &&
           !arena_retired(arena) && !arena_truncated(arena);
}

/* A process that cannot open the file claims nothing, and so leaves the work to others. */
static bool spill_once(struct arena *arena, struct demand demand, uint64_t *spilled)
{
    DEFER_CANCELLATION();
    struct claims claims;
    struct write write;

    if (!may_be_due(arena, demand.bytes) || keeper_is_at_work(arena))
        return false;
    if (!disk_file_prepare(arena)) {
        count_shared(arena, LARDER_STAT_disk_errors, 1);
        return false;
    }
    if (!store_try_begin(&write, arena, NULL))
        return false;

    bool claimed = claims_take(&write, demand, &claims);
    store_end(&write);
    return claimed && spill_claims(arena, &claims, spilled);
}

bool spill_batch(struct arena *arena, uint64_t more)
{
    return spill_once(arena, (struct demand){more, false}, &(uint64_t){0});
}

/* A writer goes through up to twice as many segments as it fills, so that it can catch up. */
void spill_share(struct arena *arena, uint32_t filled, uint64_t more)
{
    if (arena->never_spills || !may_be_due(arena, more))
        return;
    if (maintainer_runs(arena)) {
        maintainer_await(arena, more);
        return;
    }

    uint64_t batches = 1 + 2 * (filled + (more >> arena->layout.shift)) / claims_batch(arena);
    uint64_t spilled, empty = 0;
    while (batches > 0 && spill_once(arena, (struct demand){more, more > 0}, &spilled))
        batches -= spilled || ++empty > EMPTY_BATCHES_MAX;
}
