#include "disk/batch.h"

#include "disk/keeper.h"
#include "disk/ring.h"
#include "reclaim/claims.h"
#include "reclaim/stubs.h"
#include "types/string.h"

#define ENTRIES_MAX (BATCH_BYTES / SPILL_MIN)
#define LANE_TRIES 8

struct departure {
    uint64_t location, version; /* The record that was copied. */
    struct key key;
    struct stub stub;
    bool unwritten; /* The stub's position is as yet an offset in the batch. */
};

struct notes {
    struct departure entries[ENTRIES_MAX];
    unsigned char keys[16 * LARDER_KEY_MAX];
};

_Static_assert(sizeof(struct notes) <= SCRATCH_KEPT && BATCH_BYTES <= SCRATCH_KEPT,
               "a batch maps no memory of its own");

static struct notes *notes_of(const struct batch *batch)
{
    return (struct notes *)batch->notes.bytes;
}

bool batch_start(struct batch *batch, struct arena *arena)
{
    *batch = (struct batch){.arena = arena};
    return scratch_take(&batch->data, BATCH_BYTES) &&
           scratch_take(&batch->notes, sizeof(struct notes));
}

/* In this order each buffer keeps its use, so that of the notes stays mostly untouched. */
void batch_end(const struct batch *batch)
{
    scratch_give(&batch->data);
    scratch_give(&batch->notes);
}

/* ---- Swapping ---- */

/*
 * A location and its segment's version never recur, so the key has had this record since it was
 * copied.
 *
 * Crash: as any write.
 */
static enum larder_status swap_in_stub(struct write *write, const struct departure *entry)
{
    const struct snapshot *found = &write->found;

    if (!store_look(write) || slot_location(found->word) != entry->location ||
        found->version != entry->version ||
        !policy_may_evict(policy_of(write->arena), found->record.field[FIELD_DEADLINE]) ||
        tier_lost(write->arena, entry->stub.position, entry->stub.length))
        return LARDER_CHANGED;

    struct record draft = found->record;
    draft.options = OPTION_STUB;
    draft.body = (const unsigned char *)&entry->stub;
    draft.body_len = sizeof entry->stub;
    draft.field[FIELD_ON_DISK] = 0;
    write->uncounted = write->optional = true;
    return write_put(write, &draft);
}

static bool swap_in_lane(struct batch *batch, struct write *write)
{
    const struct departure *entries = notes_of(batch)->entries;
    enum larder_status status = LARDER_OK;
    uint64_t before = batch->spilled;

    for (unsigned i = 0; i < batch->count && (status == LARDER_OK || status == LARDER_CHANGED);
         i++) {
        if (i + 1 < batch->count)
            store_prefetch_for_write(batch->arena, entries[i + 1].key.hash);
        store_enter(write, batch->arena, write->lane, &entries[i].key);
        do
            status = swap_in_stub(write, &entries[i]);
        while (status == AGAIN);
        batch->spilled += status == LARDER_OK;
    }
    store_count(write, LARDER_STAT_disk_spills, batch->spilled - before);
    stubs_regain(batch->arena, (batch->spilled - before) * STUBS_STEP_OF_SPILL);
    return status == LARDER_OK || status == LARDER_CHANGED;
}

/* The spiller may be a reader, so it does not wait for stopped writers. */
static bool swap_all(struct batch *batch)
{
    struct write write;

    for (unsigned tried = 0; !store_try_begin(&write, batch->arena, NULL); tried++) {
        if (tried == LANE_TRIES)
            return false;
        clock_back_off(tried);
    }

    bool swapped = keeper_admit(batch->arena, write.lane) && swap_in_lane(batch, &write);
    keeper_leave(batch->arena, write.lane);
    store_end(&write);
    return swapped;
}

/* ---- Writing ---- */

/* The buffer may hold another cache's bytes, which must not reach this one's file. */
static void pad_to(struct batch *batch, size_t offset)
{
    memset(batch->data.bytes + batch->filled, 0, offset - batch->filled);
    batch->filled = offset;
}

static bool write_all(struct batch *batch)
{
    struct departure *entries = notes_of(batch)->entries;
    uint64_t position;

    pad_to(batch, roundup(batch->filled, DISK_BLOCK));
    if (!disk_write(batch->arena, batch->data.bytes, batch->filled, &position))
        return false;
    for (unsigned i = 0; i < batch->count; i++)
        entries[i].stub.position += entries[i].unwritten ? position : 0;
    return true;
}

bool batch_flush(struct batch *batch)
{
    bool done = !batch->count || ((!batch->filled || write_all(batch)) && swap_all(batch));

    batch->filled = batch->key_bytes = batch->count = 0;
    return done;
}

/* ---- Copying ---- */

static bool has(const struct batch *batch, uint64_t location)
{
    for (unsigned i = batch->count; i-- > 0;)
        if (notes_of(batch)->entries[i].location == location)
            return true;
    return false;
}

/* A value starts at the next block if that saves reading one, and wastes little. */
static size_t offset_for(const struct batch *batch, size_t length)
{
    size_t lead = batch->filled % DISK_BLOCK;
    bool saves = howmany(lead + length, DISK_BLOCK) > howmany(length, DISK_BLOCK);

    return batch->filled + (saves && DISK_BLOCK - lead <= length / 8 ? DISK_BLOCK - lead : 0);
}

static void copy_in(struct batch *batch, const struct snapshot *item, size_t length)
{
    struct arena *arena = batch->arena;
    const struct record *record = &item->record;
    unsigned char *key = notes_of(batch)->keys + batch->key_bytes;
    size_t offset = offset_for(batch, length);
    struct larder_item copied;
    const struct buffer buffer = {batch->data.bytes + offset, length, &copied};

    shared_read(key, record->key, record->key_len);
    if (string_copy(arena, item, &(struct reader){0}, &buffer) != LARDER_OK ||
        copied.length != length)
        return;

    uint64_t on_disk = record->field[FIELD_ON_DISK] ^ ON_DISK_MARK;
    bool unwritten = on_disk & ON_DISK_MARK || !disk_is_recent(arena, on_disk, length);
    notes_of(batch)->entries[batch->count++] = (struct departure){
        .location = slot_location(item->word),
        .version = item->version,
        .key = key_make(arena, key, record->key_len),
        .stub = {unwritten ? offset : on_disk, disk_checksum(arena, buffer.bytes, length),
                 (uint32_t)length},
        .unwritten = unwritten,
    };
    batch->key_bytes += record->key_len;
    if (unwritten) {
        pad_to(batch, offset);
        batch->filled += length;
    }
}

/*
 * A long value lies in several spillers' claims, and only the first should write it. So each notes
 * the record, and the second in which it began. Advisory: at worst the value is written twice.
 */
static bool is_underway(struct arena *arena, const struct snapshot *item)
{
    const uint64_t record[] = {slot_location(item->word), item->version};
    uint64_t hash = arena_hash(arena, record, sizeof record), second = clock_now() / SECOND;
    uint64_t *note = &tier_of(arena)->underway[hash % UNDERWAY_MAX];

    if (second - (shared_load(note) ^ hash) < CLAIM_SECONDS)
        return true;
    shared_store(batch_announce, note, hash ^ second);
    return false;
}

/* A value that is longer than a batch goes by itself, in a buffer of its own. */
static bool spill_alone(struct batch *batch, const struct snapshot *item, size_t length)
{
    struct scratch usual = batch->data;
    bool done = scratch_take(&batch->data, roundup(length, DISK_BLOCK));

    if (done) {
        copy_in(batch, item, length);
        done = batch_flush(batch);
    }
    scratch_give(&batch->data);
    batch->data = usual;
    return done;
}

bool batch_add(struct batch *batch, const struct snapshot *item)
{
    struct larder_item described;

    item_describe(&item->record, &described);

    size_t length = described.length;
    if (has(batch, slot_location(item->word)) || length > tier_value_max(batch->arena))
        return true;
    if (length > segment_bytes(batch->arena) && is_underway(batch->arena, item)) {
        batch->deferred = true;
        return true;
    }
    if ((batch->count == ENTRIES_MAX || offset_for(batch, length) + length > BATCH_BYTES ||
         batch->key_bytes + item->record.key_len > sizeof notes_of(batch)->keys) &&
        !batch_flush(batch))
        return false;
    if (length > BATCH_BYTES)
        return spill_alone(batch, item, length);
    copy_in(batch, item, length);
    return true;
}
