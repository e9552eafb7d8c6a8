/* Reading strings. */
#include "types/chain.h"
#include "types/string.h"

static enum larder_status copy_chain(struct arena *arena, const struct snapshot *head,
                                     struct reader *reader, void *buf)
{
    struct descriptor descriptor = record_descriptor(&head->record);
    struct record rest = chain_rest(&head->record);

    /* The caller has checked an earlier reading of the length against the buffer. */
    if (!snapshot_intact(arena, head))
        return AGAIN;
    if (rest.body_len > descriptor.length)
        return chain_broken(arena, head);
    shared_read((char *)buf + descriptor.length - rest.body_len, rest.body, rest.body_len);
    if (!snapshot_intact(arena, head))
        return AGAIN;
    if (reader->losses >= LOSSES_BEFORE_PIN)
        reader_pin_take(arena, &reader->reader_pin, LARDER_STRING, &descriptor);
    if (chain_read(arena, &descriptor, rest.body_len, &reader->reader_pin, buf))
        return LARDER_OK;
    reader->losses++;
    return chain_broken(arena, head);
}

enum larder_status string_copy(struct arena *arena, const struct snapshot *snapshot,
                               struct reader *reader, const struct buffer *buffer)
{
    const struct record *record = &snapshot->record;

    item_describe(record, buffer->item);
    if (!snapshot_intact(arena, snapshot))
        return AGAIN;
    if (record->kind != LARDER_STRING)
        return fail_wrong_type("a string");
    if (buffer->item->length > LARDER_VALUE_MAX)
        return fail_damaged("the value's length is impossible");
    if (buffer->item->length > buffer->size)
        return LARDER_SHORT_BUFFER;
    if (record_is_head(record))
        return copy_chain(arena, snapshot, reader, buffer->bytes);

    bool sound = body_unpack(record, buffer->bytes, buffer->item->length);
    if (!snapshot_intact(arena, snapshot))
        return AGAIN;
    return sound ? LARDER_OK : fail_damaged("the value cannot be decompressed");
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

static enum larder_status look_and_copy(struct write *write, const struct buffer *buffer)
{
    if (!store_look(write))
        return LARDER_MISS;
    store_freeze(write);
    return string_copy(write->arena, &write->found, &(struct reader){0}, buffer);
}

/* A step of a transaction has no lane, so it takes one just for this. */
static enum larder_status mint_token(struct write *write, uint64_t *token)
{
    struct write brief;

    if (write->lane) {
        *token = store_mint(write);
        return LARDER_OK;
    }

    enum larder_status status = write_begin(&brief, write->arena, NULL);
    if (status == LARDER_OK)
        *token = store_mint(&brief);
    store_end(&brief);
    return status;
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
        status = mint_token(write, &draft.field[FIELD_TOKEN]);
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
