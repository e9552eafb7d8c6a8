/* Reading strings. */
#include "types/chain.h"
#include "types/string.h"

static enum larder_status copy_chain(struct arena *arena, const struct snapshot *head,
                                     struct reader *reader, struct slice range, void *buf)
{
    struct descriptor descriptor = record_descriptor(&head->record);
    struct record rest = chain_rest(&head->record);

    /* The caller has checked an earlier reading of the length against the range. */
    if (!snapshot_intact(arena, head))
        return AGAIN;
    if (rest.body_len > descriptor.length)
        return chain_broken(arena, head);

    uint64_t chunked = descriptor.length - rest.body_len, split = MAX(range.start, chunked);
    if (split < range.end)
        shared_read((char *)buf + (split - range.start), rest.body + (split - chunked),
                    range.end - split);
    if (!snapshot_intact(arena, head))
        return AGAIN;
    if (reader->losses >= LOSSES_BEFORE_PIN)
        reader_pin_take(arena, &reader->reader_pin, LARDER_STRING, &descriptor);
    if (chain_read(arena, &descriptor, rest.body_len, range, &reader->reader_pin, buf))
        return LARDER_OK;
    reader->losses++;
    return chain_broken(arena, head);
}

static enum larder_status describe(struct arena *arena, const struct snapshot *snapshot,
                                   struct larder_item *item)
{
    item_describe(&snapshot->record, item);
    if (!snapshot_intact(arena, snapshot))
        return AGAIN;
    if (snapshot->record.kind != LARDER_STRING)
        return fail_wrong_type("a string");
    if (item->length > LARDER_VALUE_MAX)
        return fail_damaged("the value's length is impossible");
    return LARDER_OK;
}

static enum larder_status check_copy(struct arena *arena, const struct snapshot *snapshot,
                                     bool sound)
{
    if (!snapshot_intact(arena, snapshot))
        return AGAIN;
    return sound ? LARDER_OK : fail_damaged("the value cannot be decompressed");
}

enum larder_status string_copy(struct arena *arena, const struct snapshot *snapshot,
                               struct reader *reader, const struct buffer *buffer)
{
    const struct record *record = &snapshot->record;
    enum larder_status status = describe(arena, snapshot, buffer->item);

    if (status != LARDER_OK)
        return status;
    if (buffer->item->length > buffer->size)
        return LARDER_SHORT_BUFFER;
    if (record_is_stub(record))
        return ON_DISK;
    if (record_is_head(record))
        return copy_chain(arena, snapshot, reader, (struct slice){0, buffer->item->length},
                          buffer->bytes);

    bool sound = body_unpack(record, buffer->bytes, buffer->item->length);
    return check_copy(arena, snapshot, sound);
}

enum larder_status string_get(struct arena *arena, const struct key *key, bool only_look,
                              const struct buffer *buffer)
{
    enum larder_status status = AGAIN;
    struct reader reader = {0};
    struct snapshot snapshot;

    while (status == AGAIN)
        status = store_read(arena, key, only_look, &snapshot)
                     ? string_copy(arena, &snapshot, &reader, buffer)
                     : LARDER_MISS;
    reader_pin_release(arena, &reader.reader_pin);
    if (status == LARDER_OK && !only_look)
        store_warm(arena, &snapshot);
    return status;
}

static enum larder_status copy_stale(struct arena *arena, struct snapshot *snapshot,
                                     struct reader *reader, const struct buffer *buffer)
{
    if (snapshot->record.kind != LARDER_STRING)
        return LARDER_MISS;
    snapshot->record.field[FIELD_DEADLINE] = 0;

    enum larder_status status = string_copy(arena, snapshot, reader, buffer);
    buffer->item->stale = true;
    return status;
}

enum larder_status string_get_stale(struct arena *arena, const struct key *key, uint64_t stale_ms,
                                    const struct buffer *buffer)
{
    enum larder_status status = AGAIN;
    struct reader reader = {0};
    struct snapshot snapshot;
    uint64_t expired = 0;

    while (status == AGAIN) {
        if (!store_read_stale(arena, key, &snapshot, &expired) ||
            (expired && (clock_now() - expired) / MILLISECOND >= stale_ms))
            status = LARDER_MISS;
        else if (expired)
            status = copy_stale(arena, &snapshot, &reader, buffer);
        else
            status = string_copy(arena, &snapshot, &reader, buffer);
    }
    reader_pin_release(arena, &reader.reader_pin);
    if (status == LARDER_OK && !expired)
        store_warm(arena, &snapshot);
    return status;
}

static enum larder_status copy_from(struct arena *arena, const struct snapshot *snapshot,
                                    struct reader *reader, int64_t offset,
                                    const struct buffer *buffer, size_t *copied)
{
    enum larder_status status = describe(arena, snapshot, buffer->item);

    if (status != LARDER_OK)
        return status;
    if (record_is_stub(&snapshot->record))
        return ON_DISK;

    uint64_t start = string_range_start(offset, buffer->item->length);
    *copied = MIN(buffer->size, buffer->item->length - start);
    if (record_is_head(&snapshot->record))
        return copy_chain(arena, snapshot, reader, (struct slice){start, start + *copied},
                          buffer->bytes);

    bool sound = body_unpack_range(&snapshot->record, start, buffer->bytes, *copied);
    return check_copy(arena, snapshot, sound);
}

FAST_PATH enum larder_status string_get_range(struct arena *arena, const struct key *key,
                                              int64_t offset, const struct buffer *buffer,
                                              size_t *copied)
{
    enum larder_status status = AGAIN;
    struct reader reader = {0};
    struct snapshot snapshot;

    while (status == AGAIN)
        status = store_read(arena, key, false, &snapshot)
                     ? copy_from(arena, &snapshot, &reader, offset, buffer, copied)
                     : LARDER_MISS;
    reader_pin_release(arena, &reader.reader_pin);
    if (status == LARDER_OK)
        store_warm(arena, &snapshot);
    return status;
}

enum larder_status string_copy_found(struct write *write, const struct buffer *buffer)
{
    store_freeze(write);
    return string_copy(write->arena, &write->found, &(struct reader){0}, buffer);
}

static enum larder_status look_and_copy(struct write *write, const struct buffer *buffer)
{
    return store_look(write) ? string_copy_found(write, buffer) : LARDER_MISS;
}

/* Most values never need a token, so the first read that asks for one stores it. */
static enum larder_status add_token(struct write *write, const struct buffer *buffer)
{
    enum larder_status status = look_and_copy(write, buffer);

    if (status != LARDER_OK)
        return status;

    struct record draft = write->found.record;
    char text[DIGITS_MAX];

    body_as_text(&draft, text);
    store_warm(write->arena, &write->found);
    if (!draft.field[FIELD_TOKEN]) {
        write->uncounted = true;
        status = item_mint_token(write, &draft.field[FIELD_TOKEN]);
        if (status == LARDER_OK)
            status = write_put(write, &draft);
    }
    buffer->item->token = draft.field[FIELD_TOKEN];
    return status;
}

enum larder_status string_read_token(struct arena *arena, const struct key *key,
                                     const struct buffer *buffer)
{
    enum larder_status status = AGAIN;
    struct snapshot snapshot;
    struct write write;

    if (!store_read(arena, key, false, &snapshot))
        return LARDER_MISS;
    if (snapshot.record.field[FIELD_TOKEN])
        status = string_copy(arena, &snapshot, &(struct reader){0}, buffer);
    if (status == AGAIN)
        return RUN_WRITE(&write, arena, key, add_token(&write, buffer));
    if (status == LARDER_OK) {
        buffer->item->token = snapshot.record.field[FIELD_TOKEN];
        store_warm(arena, &snapshot);
    }
    return status;
}

static enum larder_status take(struct write *write, const struct buffer *buffer)
{
    enum larder_status status = look_and_copy(write, buffer);

    /* A lease counts as a miss, but taking the key cancels it, as any deletion does. */
    if (status == LARDER_MISS && write->occupied)
        return store_remove(write) == AGAIN ? AGAIN : LARDER_MISS;
    return status == LARDER_OK ? store_remove(write) : status;
}

enum larder_status string_take(struct arena *arena, const struct key *key,
                               const struct buffer *buffer)
{
    struct write write;

    return RUN_WRITE(&write, arena, key, take(&write, buffer));
}
