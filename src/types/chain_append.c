/*
 * An append goes into the head while that has space. Then the head's bytes and the new ones become
 * an extent, which absorbs the extents before it for as long as they are under twice its length. So
 * a string has few extents, and a byte is rewritten O(log n) times. Absorbing the first extent
 * rewrites the whole string, under a new descriptor id.
 */
#include <sys/param.h>

#include "types/body.h"
#include "types/chain.h"
#include "types/extents.h"

#define REST_MAX 1024      /* How many bytes appends gather in the head. */
#define REWRITTEN_MAX 4096 /* A string up to this long is cheap to rewrite, and stays compact. */
#define PACKED_EXTENT_MIN (PACKED_MAX / 2) /* Compressed chunks are never joined, so not less. */

/*
 * A spool gathers plain bytes before they become chunks, so that repeated appends do not leave many
 * small chunks. LZ4 takes 16 KiB of stack itself, so a compressed chain has no second buffer: it
 * gathers in the first half of this one, and compresses into the other.
 */
struct spool {
    struct chain *chain;
    size_t length, capacity;
    unsigned char bytes[PACKED_MAX];
};

/* The capacity is a multiple of the chunk size, or each flush would end in a short chunk. */
static void spool_start(struct spool *spool, struct chain *chain)
{
    size_t most = sizeof spool->bytes / (chain->packed ? 2 : 1);
    size_t chunk = chain->chunk_size - sizeof(uint64_t); /* Less its offset. */

    spool->chain = chain;
    spool->length = 0;
    spool->capacity = most < chunk ? most : most - most % chunk;
}

static enum larder_status spool_flush(struct spool *spool)
{
    size_t length = spool->length, half = sizeof spool->bytes / 2;

    spool->length = 0;
    return chain_add_chunks(spool->chain, spool->bytes, length,
                            spool->chain->packed ? spool->bytes + half : NULL, half);
}

/* Copies a compressed body to a chunk of its own, without decompressing it. */
static enum larder_status spool_pass(struct spool *spool, const struct snapshot *source)
{
    const struct record *record = &source->record;
    enum larder_status status =
        record->body_len <= sizeof spool->bytes ? spool_flush(spool) : LARDER_MISS;

    if (status != LARDER_OK)
        return status;

    size_t length = body_length(record);
    shared_read(spool->bytes, record->body, record->body_len);
    if (!snapshot_intact(spool->chain->write->arena, source))
        return LARDER_MISS;
    return chain_add_chunk(spool->chain, spool->bytes, record->body_len, OPTION_COMPRESSED, length);
}

/*
 * Adds a record's body, from *done bytes on. LARDER_MISS means that the record is malformed, or
 * that its segment was cleaned meanwhile, perhaps by our own flush. In that case the caller can
 * find the record again, and go on.
 */
static enum larder_status spool_add(struct spool *spool, const struct snapshot *source,
                                    size_t *done)
{
    const struct record *record = &source->record;

    if (record->body_len > chunk_max(spool->chain->write->arena))
        return LARDER_MISS;
    if (record->options & OPTION_COMPRESSED)
        return spool_pass(spool, source);
    while (*done < record->body_len) {
        enum larder_status status =
            spool->length == spool->capacity ? spool_flush(spool) : LARDER_OK;
        size_t part = MIN(record->body_len - *done, spool->capacity - spool->length);

        if (status != LARDER_OK)
            return status;
        shared_read(spool->bytes + spool->length, record->body + *done, part);
        if (!snapshot_intact(spool->chain->write->arena, source))
            return LARDER_MISS;
        spool->length += part;
        *done += part;
    }
    return LARDER_OK;
}

static enum larder_status spool_extent(struct spool *spool, const struct extent *extent)
{
    struct arena *arena = spool->chain->write->arena;
    enum larder_status status = LARDER_OK;
    struct snapshot chunk;

    for (uint64_t ordinal = 0; status == LARDER_OK && ordinal < extent->count; ordinal++) {
        size_t done = 0;

        do {
            if (!chunk_find(arena, extent_id(extent, ordinal), &chunk))
                return LARDER_MISS;
            status = spool_add(spool, &chunk, &done);
        } while (status == LARDER_MISS && !snapshot_intact(arena, &chunk));
    }
    return status;
}

/* The making of one extent, from the end of the old string and the new bytes. */
struct merge {
    struct chain chain;
    struct descriptor old;  /* Zero, like the count of extents, unless the string is a chain. */
    struct extents extents; /* The old string's. */
    size_t kept;            /* How many of them stay as they are. */
    uint64_t length, bytes; /* The new extent's length, and about what it will take in the log. */
    const unsigned char *more;
    size_t more_length;
};

/*
 * Adds the absorbed extents, and the bytes that write->found holds itself. If their end is still in
 * the spool, the first new bytes fill the spool up. Not inlined, so that the spool is off the stack
 * when the other new bytes are added.
 */
static __attribute__((noinline)) enum larder_status add_found(struct merge *merge)
{
    const struct write *write = merge->chain.write;
    struct snapshot own = write->found;
    enum larder_status status = LARDER_OK;
    struct spool spool;

    spool_start(&spool, &merge->chain);
    for (size_t i = merge->kept; status == LARDER_OK && i < merge->extents.count; i++)
        status = spool_extent(&spool, &merge->extents.at[i]);
    if (record_is_head(&own.record))
        own.record = chain_rest(&own.record);
    if (status == LARDER_OK)
        status = spool_add(&spool, &own, &(size_t){0});
    if (status != LARDER_OK)
        return status == LARDER_MISS ? chain_broken(write->arena, &write->found) : status;

    size_t joined = spool.length ? MIN(merge->more_length, spool.capacity - spool.length) : 0;
    if (joined) {
        memcpy(spool.bytes + spool.length, merge->more, joined);
        spool.length += joined;
        merge->more += joined;
        merge->more_length -= joined;
    }
    return spool_flush(&spool);
}

/* Decides which extents of a chain to absorb. Returns false if they cannot be listed. */
static bool plan(struct merge *merge, struct arena *arena, const struct record *head)
{
    size_t rest = chain_rest(head).body_len;

    merge->old = record_descriptor(head);
    if (!extents_read(arena, &merge->old, rest, &merge->extents))
        return false;
    merge->length = merge->bytes = rest + merge->more_length;
    for (merge->kept = merge->extents.count; merge->kept > 0; merge->kept--) {
        const struct extent *last = &merge->extents.at[merge->kept - 1];

        if (last->length >= 2 * merge->length && merge->kept < EXTENTS_MAX &&
            merge->old.length + merge->more_length > REWRITTEN_MAX)
            break;
        merge->length += last->length;
        merge->bytes += MIN(last->bytes, 2 * last->length);
    }
    return true;
}

/*
 * Publishes the kept extents and the new one under the old descriptor id, with a new directory.
 *
 * Crash: after the head has changed, absorbed chunks that no head reaches. The lane has noted them
 * as orphan bytes, so its recovery has the sweep look for them.
 */
static enum larder_status publish_extent(struct merge *merge, uint64_t first_id,
                                         struct record *draft)
{
    struct write *write = merge->chain.write;
    const struct descriptor *added = &merge->chain.descriptor;
    struct descriptor next = {.id = merge->old.id, .root[0] = merge->old.root[0]};
    struct extent directory[EXTENTS_MAX];
    size_t size = (merge->kept + 1) * sizeof *directory;

    for (size_t i = 0; i < merge->kept; i++) {
        directory[i] = merge->extents.at[i];
        next.length += directory[i].length;
        next.bytes += directory[i].bytes;
    }
    directory[merge->kept] = (struct extent){first_id, added->root[0], added->length, added->bytes};

    uint64_t retired_bytes = merge->old.bytes - next.bytes;
    next.length += added->length;
    next.bytes += added->bytes + CHUNK_OVERHEAD + size;

    enum larder_status status = write_chunk(write, next.id, directory, size, 0, &next.root[1]);
    if (status != LARDER_OK)
        return status;
    chunks_note_orphan_bytes(write, retired_bytes);
    chain_head(&next, draft);
    if ((status = write_put(write, draft)) != LARDER_OK)
        return status;
    extents_mark_dead(write, &merge->old, &merge->extents, merge->kept);
    lane_unpin(write->lane, PIN_OTHER);
    return LARDER_OK;
}

static enum larder_status write_extent(struct write *write, struct merge *merge,
                                       struct record *draft, bool in_log)
{
    struct chain *chain = &merge->chain;

    chain_begin(chain, write, draft->field[FIELD_DEADLINE], merge->length);

    uint64_t first_id = chain->descriptor.id + ID_STEP;
    if (merge->kept) {
        chain->descriptor.id = merge->old.id;
        chain->packed = merge->length >= PACKED_EXTENT_MIN &&
                        body_worth_packing(write->arena, merge->old.length);
    }

    enum larder_status status =
        in_log ? add_found(merge) : chain_add(chain, draft->body, draft->body_len);
    if (status == LARDER_OK)
        status = chain_add(chain, merge->more, merge->more_length);
    if (status != LARDER_OK)
        return status;
    if (chain->descriptor.length != merge->length)
        return chain_broken(write->arena, &write->found);
    if (merge->kept)
        return publish_extent(merge, first_id, draft);
    chain_head(&chain->descriptor, draft);
    return write_put(write, draft);
}

static enum larder_status append_to_head(struct write *write, struct record draft, const void *more,
                                         size_t more_length)
{
    struct descriptor descriptor = record_descriptor(&draft);
    struct record old = chain_rest(&draft);
    unsigned char rest[REST_MAX];

    shared_read(rest, old.body, old.body_len);
    copy_part(rest + old.body_len, more, 0, more_length);
    descriptor.length += more_length;
    chain_head(&descriptor, &draft);
    draft.rest = rest;
    draft.body_len += old.body_len + more_length;
    return write_put(write, &draft);
}

/* Declaring may wait without the lane, so it gives AGAIN, to look the key up again. */
static enum larder_status declare_once(struct write *write, uint64_t bytes)
{
    if (write->lane->declared)
        return LARDER_OK;

    enum larder_status status = write_declare(write, bytes);
    return status == LARDER_OK && write->lane->declared ? AGAIN : status;
}

enum larder_status chain_append(struct write *write, struct record draft, bool in_log,
                                const void *more, size_t more_length, size_t length)
{
    if (record_is_head(&draft) && length > REWRITTEN_MAX &&
        chain_rest(&draft).body_len + more_length <= REST_MAX)
        return append_to_head(write, draft, more, more_length);

    struct merge merge = {
        .length = length, .bytes = length, .more = more, .more_length = more_length};
    if (record_is_head(&draft) && !plan(&merge, write->arena, &draft))
        return chain_broken(write->arena, &write->found);

    enum larder_status status = declare_once(write, merge.bytes);
    if (status != LARDER_OK)
        return status;
    status = write_extent(write, &merge, &draft, in_log);
    chunks_abandon(write);
    return status;
}
