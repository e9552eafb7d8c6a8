#include "types/item.h"

#include "store/read.h"
#include "store/scan.h"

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
    if (write->found.record.field[FIELD_DEADLINE] == deadline)
        return LARDER_OK;
    store_freeze(write);

    struct record draft = write->found.record;
    draft.field[FIELD_DEADLINE] = deadline;
    /* Setting TTLs is a way out of a full cache, so this may use the reserve. */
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

    if (write->occupied && store_remove(write) == AGAIN)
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

    for (uint64_t start = *cursor; store_scan(arena, cursor, false, key, &snapshot);
         *cursor = start) {
        *key_len = snapshot.record.key_len;
        if (item)
            item_describe(&snapshot.record, item);
        if (snapshot_intact(arena, &snapshot))
            return LARDER_OK;
    }
    return LARDER_MISS;
}

bool item_scan_prefix(struct arena *arena, uint64_t *cursor, const void *prefix, size_t prefix_len,
                      void *key, size_t *key_len)
{
    struct snapshot snapshot;

    while (store_scan(arena, cursor, true, key, &snapshot)) {
        *key_len = snapshot.record.key_len;
        if (*key_len >= prefix_len && (!prefix_len || memcmp(key, prefix, prefix_len) == 0))
            return true;
    }
    return false;
}
