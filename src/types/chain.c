#include "types/chain.h"

#include <sys/param.h>

#include "store/overlay.h"
#include "store/read.h"
#include "types/body.h"

#define CHUNK_MIN 256 /* Less space than this at a segment's end is not worth a chunk. */

static uint64_t id_at(const struct descriptor *descriptor, uint64_t ordinal)
{
    return descriptor->id + (ordinal + 1) * ID_STEP;
}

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

static enum larder_status add_chunk(struct chain *chain, const void *body, size_t size,
                                    unsigned options, size_t length)
{
    uint64_t id;

    chain->descriptor.bytes += CHUNK_OVERHEAD + record_padded(size);
    chain->descriptor.length += length;
    chain->descriptor.root[0]++;
    return write_chunk(chain->write, chain->descriptor.id, body, size, options, &id);
}

static size_t next_capacity(const struct chain *chain)
{
    size_t capacity = chunk_capacity(chain->write);

    return capacity < CHUNK_MIN ? chain->chunk_size : MIN(capacity, chain->chunk_size);
}

/* Adds bytes as chunks. Each is compressed if there is a scratch buffer and it shrinks. */
static enum larder_status add_chunks(struct chain *chain, const unsigned char *bytes, size_t length,
                                     unsigned char *scratch, size_t scratch_size)
{
    enum larder_status status = LARDER_OK;

    for (size_t done = 0, taken; status == LARDER_OK && done < length; done += taken) {
        size_t capacity = next_capacity(chain);

        taken = length - done;

        size_t packed =
            scratch ? body_pack(bytes + done, &taken, scratch, MIN(capacity, scratch_size)) : 0;
        if (packed) {
            status = add_chunk(chain, scratch, packed, OPTION_COMPRESSED, taken);
        } else {
            taken = MIN(taken, capacity);
            status = add_chunk(chain, bytes + done, taken, 0, taken);
        }
    }
    return status;
}

static __attribute__((noinline)) enum larder_status add_packed(struct chain *chain,
                                                               const void *bytes, size_t length)
{
    unsigned char scratch[PACKED_MAX];

    return add_chunks(chain, bytes, length, scratch, sizeof scratch);
}

enum larder_status chain_add(struct chain *chain, const void *bytes, size_t length)
{
    return chain->packed ? add_packed(chain, bytes, length)
                         : add_chunks(chain, bytes, length, NULL, 0);
}

/* The last part saves a chunk's overhead by going in the head, if both fit in one chunk's space. */
enum larder_status chain_end(struct chain *chain, const void *bytes, size_t length,
                             struct record *draft)
{
    size_t head = sizeof chain->descriptor + chain->write->key.length + (1 + FIELD_COUNT) * 8;
    enum larder_status status = LARDER_OK;

    chain_head(chain, draft);
    if (chain->packed)
        return chain_add(chain, bytes, length);
    draft->rest = bytes;
    while (status == LARDER_OK && length > 0 &&
           length + head > MIN(next_capacity(chain), body_max(chain->write->arena))) {
        size_t part = MIN(length, next_capacity(chain));

        status = add_chunk(chain, draft->rest, part, 0, part);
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

    spool->chain = chain;
    spool->length = 0;
    spool->capacity = most < chain->chunk_size ? most : most - most % chain->chunk_size;
}

static enum larder_status spool_flush(struct spool *spool)
{
    size_t length = spool->length, half = sizeof spool->bytes / 2;

    spool->length = 0;
    return add_chunks(spool->chain, spool->bytes, length,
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
    return add_chunk(spool->chain, spool->bytes, record->body_len, OPTION_COMPRESSED, length);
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

static enum larder_status spool_chain(struct spool *spool, const struct snapshot *head)
{
    struct arena *arena = spool->chain->write->arena;
    struct descriptor old = record_descriptor(&head->record);
    enum larder_status status = LARDER_OK;
    struct snapshot chunk;

    for (uint64_t ordinal = 0; status == LARDER_OK && ordinal < old.root[0]; ordinal++) {
        size_t done = 0;

        do {
            if (!chunk_find(arena, id_at(&old, ordinal), &chunk))
                return LARDER_MISS;
            status = spool_add(spool, &chunk, &done);
        } while (status == LARDER_MISS && !snapshot_intact(arena, &chunk));
    }

    struct snapshot rest = *head;
    rest.record = chain_rest(&head->record);
    return status == LARDER_OK ? spool_add(spool, &rest, &(size_t){0}) : status;
}

/*
 * Adds the string in write->found. If its end is still in the spool, the start of `more` fills the
 * spool up, and *joined says by how many bytes. Not inlined, so that the spool is off the stack
 * when the rest of `more` is added.
 */
static __attribute__((noinline)) enum larder_status add_found(struct chain *chain, const void *more,
                                                              size_t more_length, size_t *joined)
{
    const struct snapshot *found = &chain->write->found;
    struct spool spool;

    spool_start(&spool, chain);

    enum larder_status status = record_is_head(&found->record)
                                    ? spool_chain(&spool, found)
                                    : spool_add(&spool, found, &(size_t){0});
    if (status != LARDER_OK)
        return status == LARDER_MISS ? chain_broken(chain->write->arena, found) : status;

    *joined = spool.length ? MIN(more_length, spool.capacity - spool.length) : 0;
    copy_part(spool.bytes + spool.length, more, 0, *joined);
    spool.length += *joined;
    return spool_flush(&spool);
}

enum larder_status chain_add_found(struct chain *chain, const void *more, size_t more_length)
{
    size_t joined = 0;
    enum larder_status status = add_found(chain, more, more_length, &joined);

    if (status != LARDER_OK || joined == more_length)
        return status;
    return chain_add(chain, (const char *)more + joined, more_length - joined);
}

/*
 * Copies a chunk to buf, unless that is NULL, and sets *length to its plain length. Returns false
 * if the chunk is missing, malformed or longer than `capacity`.
 */
static bool read_chunk(struct arena *arena, const struct key *key, void *buf, size_t capacity,
                       size_t *length)
{
    struct snapshot chunk;

    while (snapshot_find(arena, key, SPACE_CHUNKS, &chunk)) {
        *length = body_length(&chunk.record);
        bool sound = *length <= capacity && (!buf || body_unpack(&chunk.record, buf, *length));
        if (snapshot_intact(arena, &chunk))
            return sound;
    }
    return false;
}

bool chain_read(struct arena *arena, const struct descriptor *descriptor, size_t rest,
                struct reader_pin *reader_pin, void *buf)
{
    uint64_t hashes[4], done = 0;

    /* During each copy, prefetch the next chunk and the bucket of the one after it. */
    for (uint64_t ordinal = -2; ordinal != descriptor->root[0]; ordinal++) {
        uint64_t id = id_at(descriptor, ordinal + 2);
        size_t length;

        hashes[(ordinal + 2) % 4] = arena_hash(arena, &id, sizeof id);
        store_prefetch_bucket(arena, hashes[(ordinal + 2) % 4]);
        if (ordinal >= (uint64_t)-2)
            continue;
        store_prefetch_record(arena, hashes[(ordinal + 1) % 4]);
        reader_pin_renew(reader_pin);

        id = id_at(descriptor, ordinal);
        if (!read_chunk(arena, &(struct key){&id, sizeof id, hashes[ordinal % 4], NULL},
                        buf ? (char *)buf + done : NULL, descriptor->length - done, &length))
            return false;
        done += length;
    }
    return done + rest == descriptor->length;
}

bool chain_read_range(struct arena *arena, const struct descriptor *descriptor, struct slice range,
                      struct reader_pin *reader_pin, void *buf)
{
    struct snapshot chunk;

    for (uint64_t ordinal = 0, offset = 0, at = range.start; at < range.end;) {
        if (ordinal == descriptor->root[0] ||
            !chunk_find(arena, id_at(descriptor, ordinal), &chunk))
            return false;

        uint64_t end = offset + body_length(&chunk.record), until = MAX(at, MIN(end, range.end));
        bool sound = until == at || body_unpack_range(&chunk.record, at - offset,
                                                      (char *)buf + (at - range.start), until - at);
        if (!snapshot_intact(arena, &chunk))
            continue;
        if (!sound)
            return false;
        reader_pin_renew(reader_pin);
        ordinal++;
        offset = end;
        at = until;
    }
    return true;
}

static bool chain_reaches(struct arena *arena, const struct descriptor *descriptor,
                          const struct record *chunk)
{
    (void)arena;
    return (chunk_id(chunk) - descriptor->id) / ID_STEP <= descriptor->root[0];
}

/* A write to the key marks even a long chain at once, in far less time than writing it took. */
static bool chain_mark_dead(struct write *write, const struct descriptor *descriptor)
{
    if (descriptor->root[0] >
        (write->cleaning ? CLEANER_MARKS_MAX : arena_limit(write->arena) / CHUNK_OVERHEAD))
        return false;
    for (uint64_t ordinal = 0; ordinal < descriptor->root[0]; ordinal++)
        chunk_mark_dead(write, id_at(descriptor, ordinal));
    return true;
}

static const char *chain_verify(struct arena *arena, const struct snapshot *snapshot)
{
    if (!record_is_head(&snapshot->record))
        return NULL;

    struct descriptor descriptor = record_descriptor(&snapshot->record);
    return chain_read(arena, &descriptor, chain_rest(&snapshot->record).body_len,
                      &(struct reader_pin){0}, NULL)
               ? NULL
               : "a chunk of its value is missing, or the chunks do not add up to its length";
}

const struct shape chain_shape = {chain_reaches, chain_mark_dead, chain_verify};
