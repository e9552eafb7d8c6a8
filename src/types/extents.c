#include "types/extents.h"

/* The extent that the descriptor names. Its length and bytes are right only if it is alone. */
static struct extent first_extent(const struct descriptor *descriptor, size_t rest)
{
    return (struct extent){descriptor->id + ID_STEP, descriptor->root[0], descriptor->length - rest,
                           descriptor->bytes};
}

static bool read_directory(struct arena *arena, const struct descriptor *descriptor,
                           struct extents *extents)
{
    struct snapshot directory;
    const struct record *record = &directory.record;

    while (chunk_find(arena, descriptor->root[1], &directory) &&
           record->field[FIELD_OWNER_ID] == descriptor->id &&
           record->body_len <= sizeof extents->at) {
        extents->count = record->body_len / sizeof *extents->at;
        shared_read(extents->at, record->body, record->body_len);
        if (snapshot_intact(arena, &directory))
            return extents->count > 0 && extents->at[0].first_id == descriptor->id + ID_STEP &&
                   extents->at[0].count == descriptor->root[0];
    }
    return false;
}

static bool list(struct arena *arena, const struct descriptor *descriptor, size_t rest,
                 struct extents *extents)
{
    if (descriptor->root[1])
        return read_directory(arena, descriptor, extents);
    extents->count = 1;
    extents->at[0] = first_extent(descriptor, rest);
    return true;
}

/* No chunk is empty, so these checks bound every walk of a damaged string. */
bool extents_read(struct arena *arena, const struct descriptor *descriptor, size_t rest,
                  struct extents *extents)
{
    uint64_t left = descriptor->length - rest;

    if (left > LARDER_VALUE_MAX || !list(arena, descriptor, rest, extents))
        return false;
    for (size_t i = 0; i < extents->count; i++) {
        if (extents->at[i].length > left || extents->at[i].count > extents->at[i].length)
            return false;
        left -= extents->at[i].length;
    }
    return left == 0;
}

static bool extent_has(const struct extent *extent, uint64_t id)
{
    uint64_t distance = id - extent->first_id;

    return distance % ID_STEP == 0 && distance / ID_STEP < extent->count;
}

/* The first extent lasts as long as the descriptor's id, so most chunks need no directory. */
bool extents_reach(struct arena *arena, const struct descriptor *descriptor,
                   const struct record *chunk)
{
    const struct extent first = first_extent(descriptor, 0);
    uint64_t id = chunk_id(chunk);
    struct extents extents;

    if (extent_has(&first, id) || id == descriptor->root[1] ||
        !list(arena, descriptor, 0, &extents))
        return true;
    for (size_t i = 1; i < extents.count; i++)
        if (extent_has(&extents.at[i], id))
            return true;
    return false;
}

void extents_mark_dead(struct write *write, const struct descriptor *descriptor,
                       const struct extents *extents, size_t first)
{
    for (size_t i = first; i < extents->count; i++)
        for (uint64_t ordinal = 0; ordinal < extents->at[i].count; ordinal++)
            chunk_mark_dead(write, extent_id(&extents->at[i], ordinal));
    if (descriptor->root[1])
        chunk_mark_dead(write, descriptor->root[1]);
}

/*
 * A write to the key marks even a long string at once, in far less time than writing it took. The
 * head is gone, so the cleaner may have dropped the directory already.
 */
bool extents_mark_all_dead(struct write *write, const struct descriptor *descriptor)
{
    uint64_t allowed =
        write->cleaning ? CLEANER_MARKS_MAX : arena_limit(write->arena) / CHUNK_OVERHEAD;
    struct extents extents;

    if (!list(write->arena, descriptor, 0, &extents))
        return false;
    for (size_t i = 0; i < extents.count; i++) {
        if (extents.at[i].count > allowed)
            return false;
        allowed -= extents.at[i].count;
    }
    extents_mark_dead(write, descriptor, &extents, 0);
    return true;
}
