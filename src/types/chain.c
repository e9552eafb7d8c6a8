#include "types/chain.h"

#include <sys/param.h>

#include "store/read.h"
#include "types/body.h"

#define PIECE_MIN 256 /* A segment's last bytes are not worth a piece. */

static uint64_t name_of(const struct whole *whole, uint64_t ordinal)
{
    return whole->id + (ordinal + 1) * NAME_STEP;
}

/*
 * A copied piece that does not fit the end of a segment wastes that end, so small pieces pack
 * better, and big ones read faster. Those of a long chain are mostly alike, and pack well anyway.
 */
void chain_begin(struct chain *chain, struct write *write, bool timed, uint64_t length)
{
    uint64_t segment = segment_bytes(write->arena);
    size_t share = MAX(segment / (length < 4 * segment ? 16 : 8), 1024) - PIECE_OVERHEAD;

    *chain = (struct chain){
        .write = write,
        .whole.id = pieces_begin(write, timed, length),
        .piece_size = MIN(share, piece_max(write->arena)),
        .packed = body_worth_packing(write->arena, length),
    };
}

static enum larder_status add_piece(struct chain *chain, const void *body, size_t size,
                                    unsigned options, size_t length)
{
    uint64_t name;

    chain->whole.bytes += PIECE_OVERHEAD + record_padded(size);
    chain->whole.length += length;
    chain->whole.root[0]++;
    return piece_add(chain->write, chain->whole.id, body, size, options, &name);
}

/* Compresses each piece into the scratch buffer, unless that is NULL or the piece will not shrink.
 */
static enum larder_status add_pieces(struct chain *chain, const unsigned char *bytes, size_t length,
                                     unsigned char *scratch, size_t scratch_size)
{
    enum larder_status status = LARDER_OK;

    for (size_t done = 0, taken; status == LARDER_OK && done < length; done += taken) {
        size_t room = piece_room(chain->write);

        room = room < PIECE_MIN ? chain->piece_size : MIN(room, chain->piece_size);
        taken = length - done;

        size_t packed =
            scratch ? body_pack(bytes + done, &taken, scratch, MIN(room, scratch_size)) : 0;
        if (packed) {
            status = add_piece(chain, scratch, packed, OPTION_COMPRESSED, taken);
        } else {
            taken = MIN(taken, room);
            status = add_piece(chain, bytes + done, taken, 0, taken);
        }
    }
    return status;
}

static __attribute__((noinline)) enum larder_status add_packed(struct chain *chain,
                                                               const void *bytes, size_t length)
{
    unsigned char scratch[PACKED_MAX];

    return add_pieces(chain, bytes, length, scratch, sizeof scratch);
}

enum larder_status chain_add(struct chain *chain, const void *bytes, size_t length)
{
    return chain->packed ? add_packed(chain, bytes, length)
                         : add_pieces(chain, bytes, length, NULL, 0);
}

enum larder_status chain_broken(const struct arena *arena, const struct sight *head)
{
    if (!sight_unchanged(arena, head) || sight_cleared(arena, head))
        return AGAIN;
    return fail_damaged("a part of the value is missing or malformed");
}

/*
 * Gathers plain bytes, so that a string appended to again and again keeps pieces of a good size.
 * LZ4 takes 16 KiB of stack itself, so a chain that is compressed has no second buffer: it gathers
 * in the first half of this one, and compresses into the other.
 */
struct spool {
    struct chain *chain;
    size_t length, capacity;
    unsigned char bytes[PACKED_MAX];
};

/* It holds a whole number of pieces, or each flush would end in a short one. */
static void spool_start(struct spool *spool, struct chain *chain)
{
    size_t most = sizeof spool->bytes / (chain->packed ? 2 : 1);

    spool->chain = chain;
    spool->length = 0;
    spool->capacity = most < chain->piece_size ? most : most - most % chain->piece_size;
}

static enum larder_status spool_flush(struct spool *spool)
{
    size_t length = spool->length, half = sizeof spool->bytes / 2;

    spool->length = 0;
    return add_pieces(spool->chain, spool->bytes, length,
                      spool->chain->packed ? spool->bytes + half : NULL, half);
}

/* A compressed body passes through as it is. */
static enum larder_status spool_pass(struct spool *spool, const struct sight *source)
{
    const struct record *record = &source->record;
    enum larder_status status =
        record->body_len <= sizeof spool->bytes ? spool_flush(spool) : LARDER_MISS;

    if (status != LARDER_OK)
        return status;

    size_t length = body_length(record);
    shared_read(spool->bytes, record->body, record->body_len);
    if (!sight_intact(spool->chain->write->arena, source))
        return LARDER_MISS;
    return add_piece(spool->chain, spool->bytes, record->body_len, OPTION_COMPRESSED, length);
}

/*
 * Adds a record's body, from *done bytes on. Gives LARDER_MISS if the record went meanwhile, which
 * a flush may itself have caused. The caller can then find it again, and go on.
 */
static enum larder_status spool_add(struct spool *spool, const struct sight *source, size_t *done)
{
    const struct record *record = &source->record;

    if (record->body_len > piece_max(spool->chain->write->arena))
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
        if (!sight_intact(spool->chain->write->arena, source))
            return LARDER_MISS;
        spool->length += part;
        *done += part;
    }
    return LARDER_OK;
}

static enum larder_status spool_chain(struct spool *spool, const struct sight *head)
{
    struct arena *arena = spool->chain->write->arena;
    struct whole old = record_whole(&head->record);
    enum larder_status status = LARDER_OK;
    struct sight piece;

    for (uint64_t ordinal = 0; status == LARDER_OK && ordinal < old.root[0]; ordinal++) {
        size_t done = 0;

        do {
            if (!piece_find(arena, name_of(&old, ordinal), &piece))
                return LARDER_MISS;
            status = spool_add(spool, &piece, &done);
        } while (status == LARDER_MISS && !sight_intact(arena, &piece));
    }
    return status;
}

/*
 * Adds the string that was found. If its end is still in the spool, the start of `more` joins
 * that, and *joined says how much. Not inlined, so that the rest has the stack.
 */
static __attribute__((noinline)) enum larder_status add_found(struct chain *chain, const void *more,
                                                              size_t more_length, size_t *joined)
{
    const struct sight *found = &chain->write->found;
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

/* Sets *length to the piece's, if that is at most `room`. With a NULL buf it copies nothing. */
static bool read_piece(struct arena *arena, const struct key *name, void *buf, size_t room,
                       size_t *length)
{
    struct sight piece;

    while (sight_find(arena, name, true, &piece)) {
        *length = body_length(&piece.record);
        bool sound = *length <= room && (!buf || body_unpack(&piece.record, buf, *length));
        if (sight_intact(arena, &piece))
            return sound;
    }
    return false;
}

bool chain_read(struct arena *arena, const struct whole *whole, struct hold *hold, void *buf)
{
    uint64_t hashes[4], done = 0;

    /* The bucket of the piece after next, and the start of the next, load during each copy. */
    for (uint64_t ordinal = -2; ordinal != whole->root[0]; ordinal++) {
        uint64_t name = name_of(whole, ordinal + 2);
        size_t length;

        hashes[(ordinal + 2) % 4] = arena_hash(arena, &name, sizeof name);
        store_prefetch_bucket(arena, hashes[(ordinal + 2) % 4]);
        if (ordinal >= (uint64_t)-2)
            continue;
        store_prefetch_record(arena, hashes[(ordinal + 1) % 4]);
        hold_renew(hold);

        name = name_of(whole, ordinal);
        if (!read_piece(arena, &(struct key){&name, sizeof name, hashes[ordinal % 4]},
                        buf ? (char *)buf + done : NULL, whole->length - done, &length))
            return false;
        done += length;
    }
    return done == whole->length;
}

static bool chain_reaches(struct arena *arena, const struct whole *whole,
                          const struct record *piece)
{
    (void)arena;
    return (piece_name(piece) - whole->id) / NAME_STEP <= whole->root[0];
}

/* This takes a small part of the time that writing the chain did. */
static bool chain_bury(struct write *write, const struct whole *whole)
{
    if (whole->root[0] > arena_limit(write->arena) / PIECE_OVERHEAD)
        return false;
    for (uint64_t ordinal = 0; ordinal < whole->root[0]; ordinal++)
        piece_bury(write, name_of(whole, ordinal));
    return true;
}

static const char *chain_verify(struct arena *arena, const struct sight *sight)
{
    if (!record_is_head(&sight->record))
        return NULL;

    struct whole whole = record_whole(&sight->record);
    return chain_read(arena, &whole, &(struct hold){0}, NULL)
               ? NULL
               : "a piece of its value is missing, or they do not add up";
}

const struct shape chain_shape = {chain_reaches, chain_bury, chain_verify};
