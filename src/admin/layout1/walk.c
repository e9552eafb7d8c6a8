/*
 * The log gives the items in order of age. But a record that a writer moves during the walk may be
 * missed there, so then the index is walked as well: a key keeps its slot for as long as it lasts.
 */
#include <stdlib.h>

#include "admin/layout1/values.h"

#define ATTEMPTS 200 /* Tries at reading a value that writers keep replacing. */

struct walk {
    const struct layout1 *old;
    struct visitor *visitor;
    bool incomplete; /* Some segment could not be read to its end. */
    struct v1_reader reader;
};

static bool is_item(const struct layout1 *old, const struct v1_snapshot *found)
{
    uint64_t gate = v1_gate(old);

    return found->record.kind != V1_CHUNK && !found->record.field[V1_HOLDER] &&
           (uint32_t)found->version == (uint32_t)gate && !(gate & V1_LINK_DOWN);
}

static void describe(const struct layout1 *old, const struct v1_snapshot *found,
                     struct transit *item)
{
    const struct v1_record *record = &found->record;
    struct v1_descriptor descriptor = {0};

    if (record->options & V1_LARGE)
        shared_read(&descriptor, record->body, sizeof descriptor);
    item->type = record->kind;
    item->flags = record->flags;
    item->deadline = record->field[V1_DEADLINE];
    item->token = record->field[V1_TOKEN];
    item->note = record->field[V1_NOTE];
    item->footprint = record->size + MIN(descriptor.bytes, old->bytes);
    item->queue = V1_QUEUE(shared_load(&v1_segment(old, found->segment)->state));
    item->heat = (uint8_t)(found->word >> V1_HEAT_SHIFT);
    item->read = found->word & V1_READ;
    item->key_len = record->key_len;
    shared_read(item->key, record->key, record->key_len);
}

/* Returns AGAIN if the item changed while it was read. */
static enum larder_status offer_once(struct walk *walk, const uint64_t *slot)
{
    const struct layout1 *old = walk->old;
    struct v1_reader *reader = &walk->reader;
    struct v1_snapshot found;

    if (!v1_snapshot(old, slot, &found) || !is_item(old, &found))
        return LARDER_OK;
    describe(old, &found, reader->item);
    if (!v1_intact(old, &found))
        return AGAIN;
    if (!walk->visitor->wants(walk->visitor))
        return LARDER_OK;
    v1_copy_body(&reader->head, &found.record);
    if (!v1_intact(old, &found))
        return AGAIN;
    reader->large = found.record.options & V1_LARGE;
    reader->key_hash = reader->large ? v1_hash(old, reader->item->key, reader->item->key_len) : 0;

    enum larder_status status = v1_read_value(reader);
    if (status == LARDER_CORRUPT)
        return v1_unchanged(old, &found) ? LARDER_OK : AGAIN;
    return status == LARDER_OK ? walk->visitor->take(walk->visitor) : status;
}

static enum larder_status offer(struct walk *walk, const uint64_t *slot)
{
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        enum larder_status status = offer_once(walk, slot);

        if (status != AGAIN)
            return status;
    }
    return fail(LARDER_BUSY, "processes of larder 0.1.0 keep replacing a large value while it is "
                             "read; stop them, and try again");
}

static enum larder_status walk_segment(struct walk *walk, uint32_t segment)
{
    const struct layout1 *old = walk->old;
    uint64_t written = V1_BYTES(shared_acquire(&v1_segment(old, segment)->written));
    uint64_t location = v1_block_bytes(old, segment);
    uint64_t end = location + MIN(written, v1_block_bytes(old, 1));
    enum larder_status status = LARDER_OK;
    struct v1_record record;

    for (; status == LARDER_OK && location < end && v1_decode(old, location, &record);
         location += record.size) {
        const uint64_t *slot =
            record.kind == V1_CHUNK
                ? NULL
                : v1_locate(old, v1_hash(old, record.key, record.key_len), location);

        status = pace_step(walk->visitor->pace, record.key_len);
        if (status == LARDER_OK && slot)
            status = offer(walk, slot);
    }
    walk->incomplete |= location != end;
    return status;
}

static enum larder_status walk_log(struct walk *walk)
{
    const struct layout1 *old = walk->old;
    struct aged_segment *segments = calloc(old->blocks, sizeof *segments);
    enum larder_status status = LARDER_OK;
    size_t count = 0;

    if (!segments)
        return fail_copy_heap();
    for (uint32_t segment = old->geometry.first_segment; segment < old->blocks; segment++) {
        uint64_t state = shared_acquire(&v1_segment(old, segment)->state);

        if (V1_IN_USE(state))
            segments[count++] =
                segment_aged(segment, V1_SEQUENCE(state), V1_PHASE(state) == V1_OPEN);
    }
    segments_sort(segments, count);
    for (size_t i = 0; status == LARDER_OK && i < count; i++)
        status = walk_segment(walk, segments[i].segment);
    free(segments);
    return status;
}

static enum larder_status walk_table(struct walk *walk, struct v1_table table)
{
    enum larder_status status = LARDER_OK;

    for (uint64_t i = 0; status == LARDER_OK && i < (uint64_t)table.buckets * V1_SLOTS; i++) {
        status = pace_step(walk->visitor->pace, 0);
        if (status == LARDER_OK)
            status = offer(walk, &table.bucket[i / V1_SLOTS].slot[i % V1_SLOTS]);
    }
    return status;
}

/* A lane's holder may have moved a record, and not yet changed the file's version. */
static bool any_lane_held(const struct layout1 *old)
{
    for (unsigned lane = 0; lane < old->geometry.lanes; lane++)
        if (shared_acquire(&v1_lane(old, lane)->owner))
            return true;
    return false;
}

/* Has the file gone, or grown past the mapping? */
static bool left_behind(const struct layout1 *old)
{
    shared_read_fence();
    return v1_gate(old) & V1_RETIRED || shared_load(&v1_header(old)->blocks) != old->stated;
}

enum larder_status layout1_walk(const struct layout1 *old, struct visitor *visitor)
{
    struct walk *walk = calloc(1, sizeof *walk);
    uint64_t version = layout1_version(old);

    if (!walk)
        return fail_copy_heap();
    walk->old = walk->reader.old = old;
    walk->visitor = visitor;
    walk->reader.item = visitor->item;
    walk->reader.pace = visitor->pace;

    enum larder_status status = walk_log(walk);
    if (walk->incomplete || any_lane_held(old) || layout1_version(old) != version)
        for (unsigned number = 0; status == LARDER_OK && number < v1_tables(old); number++)
            status = walk_table(walk, v1_table(old, number));
    free(walk);
    if (status == LARDER_OK && left_behind(old))
        return fail(LARDER_CHANGED,
                    "the cache was resized or removed while it was read; try again");
    return status;
}
