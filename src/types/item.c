#include "types/item.h"

#include "sampling/samples.h"
#include "store/read.h"

enum larder_status item_find(struct arena *arena, const struct key *key, bool only_look,
                             struct larder_item *item)
{
    struct snapshot snapshot;

    while (store_read(arena, key, only_look, &snapshot)) {
        item_describe(&snapshot.record, item);
        if (snapshot_intact(arena, &snapshot))
            return LARDER_OK;
    }
    return LARDER_MISS;
}

/* Records never change, so this writes the record again: for a big value, only its head. */
static enum larder_status touch(struct write *write, uint64_t deadline)
{
    if (!store_look(write))
        return LARDER_MISS;

    struct record draft = write->found.record;
    if (draft.field[FIELD_DEADLINE] == deadline)
        return LARDER_OK;
    draft.field[FIELD_DEADLINE] = deadline;
    /* Giving keys a lifetime is a way out of a full cache. */
    write->shrinks = true;
    return write_put(write, &draft);
}

enum larder_status item_touch(struct arena *arena, const struct key *key, uint64_t ttl_ms)
{
    struct write write;

    return RUN_WRITE(&write, arena, key, touch(&write, clock_deadline(ttl_ms)));
}

static enum larder_status del(struct write *write)
{
    bool live = store_look(write);

    /* A larger cache might have had the key. */
    if (!write->occupied)
        sample_write(write->arena, write->key.hash, 0, 0);
    else if (store_remove(write) == AGAIN)
        return AGAIN;
    return live ? LARDER_OK : LARDER_MISS;
}

enum larder_status item_del(struct arena *arena, const struct key *key)
{
    struct write write;

    return RUN_WRITE(&write, arena, key, del(&write));
}

enum larder_status item_scan(struct arena *arena, uint64_t *cursor, void *key, size_t *key_len,
                             struct larder_item *item)
{
    struct snapshot snapshot;

    for (; store_scan(arena, cursor, false, key, &snapshot); --*cursor) {
        *key_len = snapshot.record.key_len;
        if (item)
            item_describe(&snapshot.record, item);
        if (snapshot_intact(arena, &snapshot))
            return LARDER_OK;
    }
    return LARDER_MISS;
}

enum larder_status item_del_prefix(struct arena *arena, const void *prefix, size_t prefix_len,
                                   uint64_t *removed)
{
    unsigned char bytes[LARDER_KEY_MAX];
    uint64_t position = 0;
    struct snapshot snapshot;

    while (store_scan(arena, &position, true, bytes, &snapshot)) {
        if (snapshot.record.key_len < prefix_len ||
            (prefix_len && memcmp(bytes, prefix, prefix_len) != 0))
            continue;

        struct key key = key_make(arena, bytes, snapshot.record.key_len);
        enum larder_status status = item_del(arena, &key);
        if (status != LARDER_OK && status != LARDER_MISS)
            return status;
        *removed += status == LARDER_OK;
    }
    return arena_truncated(arena) ? arena_refuse_truncated(arena) : LARDER_OK;
}
