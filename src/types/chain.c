#include "types/chain.h"

#include <sys/param.h>

#include "store/overlay.h"
#include "store/read.h"
#include "types/body.h"
#include "types/extents.h"

#define CHUNK_MIN 256 /* Less space than this at a segment's end is not worth a chunk. */
#define INTERPOLATIONS 3

/*
 * Small chunks waste less of a segment's end when the cleaner copies them, and big ones read
 * faster. A long chain gets big ones: they are mostly of one size, so they pack well anyway.
 */
void chain_begin(struct chain *chain, struct write *write, bool timed, uint64_t length)
{
    uint64_t segment = segment_bytes(write->arena);
    size_t share = MAX(segment / (length < 4 * segment ? 16 : 8), 1024) - CHUNK_OVERHEAD;

    *chain = (struct chain){
        .write = write,
        .descriptor.id = chunks_begin(write, timed, length),
        .chunk_size = MIN(share, chunk_max(write->arena)),
        .packed = body_worth_packing(write->arena, length),
    };
}

/* What the next chunk's offset takes. The first chunk's is 0, which takes nothing. */
static size_t offset_bytes(const struct chain *chain)
{
    return chain->descriptor.length ? sizeof(uint64_t) : 0;
}

enum larder_status chain_add_chunk(struct chain *chain, const void *body, size_t size,
                                   unsigned options, size_t length)
{
    uint64_t id, offset = chain->descriptor.length;

    chain->descriptor.bytes += CHUNK_OVERHEAD + offset_bytes(chain) + record_padded(size);
    chain->descriptor.length += length;
    chain->descriptor.root[0]++;
    return write_chunk_at(chain->write, chain->descriptor.id, offset, body, size, options, &id);
}

static size_t next_capacity(const struct chain *chain)
{
    size_t capacity = chunk_capacity(chain->write);

    return (capacity < CHUNK_MIN ? chain->chunk_size : MIN(capacity, chain->chunk_size)) -
           offset_bytes(chain);
}

enum larder_status chain_add_chunks(struct chain *chain, const unsigned char *bytes, size_t length,
                                    unsigned char *scratch, size_t scratch_size)
{
    enum larder_status status = LARDER_OK;

    for (size_t done = 0, taken; status == LARDER_OK && done < length; done += taken) {
        size_t capacity = next_capacity(chain);

        taken = length - done;

        size_t packed =
            scratch ? body_pack(bytes + done, &taken, scratch, MIN(capacity, scratch_size)) : 0;
        if (packed) {
            status = chain_add_chunk(chain, scratch, packed, OPTION_COMPRESSED, taken);
        } else {
            taken = MIN(taken, capacity);
            status = chain_add_chunk(chain, bytes + done, taken, 0, taken);
        }
    }
    return status;
}

static __attribute__((noinline)) enum larder_status add_packed(struct chain *chain,
                                                               const void *bytes, size_t length)
{
    unsigned char scratch[PACKED_MAX];

    return chain_add_chunks(chain, bytes, length, scratch, sizeof scratch);
}

enum larder_status chain_add(struct chain *chain, const void *bytes, size_t length)
{
    return chain->packed ? add_packed(chain, bytes, length)
                         : chain_add_chunks(chain, bytes, length, NULL, 0);
}

/* The last part saves a chunk's overhead by going in the head, if both fit in one chunk's space. */
enum larder_status chain_end(struct chain *chain, const void *bytes, size_t length,
                             struct record *draft)
{
    size_t head = sizeof chain->descriptor + chain->write->key.length + (1 + FIELD_COUNT) * 8;
    enum larder_status status = LARDER_OK;

    chain_head(&chain->descriptor, draft);
    if (chain->packed)
        return chain_add(chain, bytes, length);
    draft->rest = bytes;
    while (status == LARDER_OK && length > 0 &&
           length + head > MIN(next_capacity(chain), body_max(chain->write->arena))) {
        size_t part = MIN(length, next_capacity(chain));

        status = chain_add_chunk(chain, draft->rest, part, 0, part);
        draft->rest += part;
        length -= part;
    }
    chain->descriptor.length += length;
    draft->body_len += length;
    return status;
}

enum larder_status chain_broken(struct arena *arena, const struct snapshot *head)
{
    if (snapshot_is_private(head))
        return fail_conflict();
    if (!snapshot_unchanged(arena, head) || snapshot_cleared(arena, head))
        return AGAIN;
    return fail_damaged("a part of the value is missing or malformed");
}

/*
 * Copies a chunk to buf, unless that is NULL, and sets *length to its plain length. Returns false
 * if the chunk is missing or malformed, or does not fit the part of its extent that is left.
 */
static bool read_chunk(struct arena *arena, const struct key *key, struct slice left, void *buf,
                       size_t *length)
{
    struct snapshot chunk;

    while (snapshot_find(arena, key, SPACE_CHUNKS, &chunk)) {
        *length = body_length(&chunk.record);
        bool sound = chunk.record.field[FIELD_NOTE] == left.start &&
                     *length <= left.end - left.start &&
                     (!buf || body_unpack(&chunk.record, buf, *length));
        if (snapshot_intact(arena, &chunk))
            return sound;
    }
    return false;
}

static bool read_extent(struct arena *arena, const struct extent *extent,
                        struct reader_pin *reader_pin, char *buf)
{
    uint64_t hashes[4], done = 0;

    /* During each copy, prefetch the next chunk and the bucket of the one after it. */
    for (uint64_t ordinal = -2; ordinal != extent->count; ordinal++) {
        uint64_t id = extent_id(extent, ordinal + 2);
        size_t length;

        hashes[(ordinal + 2) % 4] = arena_hash(arena, &id, sizeof id);
        store_prefetch_bucket(arena, hashes[(ordinal + 2) % 4]);
        if (ordinal >= (uint64_t)-2)
            continue;
        store_prefetch_record(arena, hashes[(ordinal + 1) % 4]);
        reader_pin_renew(reader_pin);

        id = extent_id(extent, ordinal);
        if (!read_chunk(arena, &(struct key){&id, sizeof id, hashes[ordinal % 4], NULL},
                        (struct slice){done, extent->length}, buf ? buf + done : NULL, &length))
            return false;
        done += length;
    }
    return done == extent->length;
}

/* The chunks of an extent that may hold a byte, and the bytes that those chunks hold. */
struct search {
    struct slice chunks, bytes;
    unsigned misses;
};

/* Chunks are mostly of one length, so interpolate. If that keeps missing, bisect. */
static uint64_t next_guess(const struct search *search, uint64_t offset)
{
    uint64_t count = search->chunks.end - search->chunks.start;

    if (search->misses >= INTERPOLATIONS)
        return search->chunks.start + count / 2;
    return search->chunks.start +
           (offset - search->bytes.start) * count / (search->bytes.end - search->bytes.start);
}

/* As chunk_find(), but inlined for a key of 8 bytes: lookups are most of a short range's cost. */
static ALWAYS_INLINE bool find_quickly(struct arena *arena, uint64_t id, struct snapshot *chunk)
{
    const struct key key = key_make(arena, &id, sizeof id);
    struct probe probe;

    probe_start(&probe, arena, key.hash, &chunk->place);
    return (probe_next(&probe, arena) && snapshot_match(arena, chunk, &key, SPACE_CHUNKS) &&
            !(chunk->word & SLOT_TENTATIVE)) ||
           snapshot_find(arena, &key, SPACE_CHUNKS, chunk);
}

static FAST_PATH bool read_part(struct arena *arena, const struct extent *extent, struct slice part,
                                struct reader_pin *reader_pin, char *buf)
{
    struct search search = {{0, extent->count}, {0, extent->length}, 0};
    struct snapshot chunk;

    for (uint64_t at = part.start; at < part.end;) {
        uint64_t guess = next_guess(&search, at);

        if (guess >= search.chunks.end || !find_quickly(arena, extent_id(extent, guess), &chunk))
            return false;

        uint64_t start = chunk.record.field[FIELD_NOTE], end = start + body_length(&chunk.record);
        size_t length = start <= at && at < end ? MIN(end, part.end) - at : 0;
        bool sound = !length ||
                     body_unpack_range(&chunk.record, at - start, buf + (at - part.start), length);
        if (!snapshot_intact(arena, &chunk))
            continue;
        if (!sound)
            return false;
        if (length) {
            search = (struct search){{guess + 1, extent->count}, {end, extent->length}, 0};
            at += length;
            reader_pin_renew(reader_pin);
            continue;
        }
        search.misses++;
        if (at < start) {
            search.chunks.end = guess;
            search.bytes.end = start;
        } else {
            search.chunks.start = guess + 1;
            search.bytes.start = end;
        }
    }
    return true;
}

bool chain_read(struct arena *arena, const struct descriptor *descriptor, size_t rest,
                struct slice range, struct reader_pin *reader_pin, void *buf)
{
    struct extents extents;
    uint64_t base = 0;

    if (!extents_read(arena, descriptor, rest, &extents))
        return false;
    for (size_t i = 0; i < extents.count; base += extents.at[i++].length) {
        const struct extent *extent = &extents.at[i];
        uint64_t start = MAX(range.start, base), end = MIN(range.end, base + extent->length);

        if (start >= end)
            continue;

        char *to = (char *)buf + (start - range.start);
        if (end - start == extent->length
                ? !read_extent(arena, extent, reader_pin, to)
                : !read_part(arena, extent, (struct slice){start - base, end - base}, reader_pin,
                             to))
            return false;
    }
    return true;
}

static const char *chain_verify(struct arena *arena, const struct snapshot *snapshot)
{
    if (!record_is_head(&snapshot->record))
        return NULL;

    struct descriptor descriptor = record_descriptor(&snapshot->record);
    struct extents extents;
    bool sound = extents_read(arena, &descriptor, chain_rest(&snapshot->record).body_len, &extents);

    for (size_t i = 0; sound && i < extents.count; i++)
        sound = read_extent(arena, &extents.at[i], &(struct reader_pin){0}, NULL);
    return sound ? NULL
                 : "a chunk of its value is missing, or the chunks do not add up to its length";
}

const struct shape chain_shape = {extents_reach, extents_mark_all_dead, chain_verify};
