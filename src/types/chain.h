/*
 * A long string is a chain: a few extents of chunks (extents.h), and then whatever the head has
 * after the descriptor.
 */
#ifndef TYPES_CHAIN_H
#define TYPES_CHAIN_H

#include "reclaim/write.h"
#include "store/reader_pins.h"

extern const struct shape chain_shape;

struct chain {
    struct write *write;
    struct descriptor descriptor;
    size_t chunk_size;
    bool packed;
};

/* Starts a chain that will have `length` bytes. After any failure, start again from here. */
void chain_begin(struct chain *chain, struct write *write, bool timed, uint64_t length);

enum larder_status chain_add(struct chain *chain, const void *bytes, size_t length);

/* Adds the last bytes, and makes a draft the head. The draft may point into the bytes. */
enum larder_status chain_end(struct chain *chain, const void *bytes, size_t length,
                             struct record *draft);

/* Adds bytes as chunks. Each is compressed if there is a scratch buffer and it shrinks. */
enum larder_status chain_add_chunks(struct chain *chain, const unsigned char *bytes, size_t length,
                                    unsigned char *scratch, size_t scratch_size);

/* Adds one chunk, whose body of `size` bytes stands for `length` of the string. */
enum larder_status chain_add_chunk(struct chain *chain, const void *body, size_t size,
                                   unsigned options, size_t length);

/*
 * As write_put(), for the draft's string followed by `more`, which makes `length` bytes in all. If
 * `in_log`, the draft's body is that of write->found. Otherwise it is plain.
 */
enum larder_status chain_append(struct write *write, struct record draft, bool in_log,
                                const void *more, size_t more_length, size_t length);

/* Makes a draft the head with this descriptor. */
static inline void chain_head(const struct descriptor *descriptor, struct record *draft)
{
    draft->options = OPTION_HEAD;
    draft->body = (const unsigned char *)descriptor;
    draft->body_len = sizeof *descriptor;
    draft->rest = NULL;
}

/* The end of the string, which a head holds itself, as a plain record. */
static inline struct record chain_rest(const struct record *head)
{
    return (struct record){.body = head->body + sizeof(struct descriptor),
                           .body_len = head->body_len - (uint32_t)sizeof(struct descriptor)};
}

/* The bytes, or the chunks, from start to end - 1. */
struct slice {
    uint64_t start, end;
};

/*
 * Copies out as much of a range as is in chunks, which is all but the string's last `rest` bytes.
 * Returns false if a chunk is missing or malformed.
 */
bool chain_read(struct arena *arena, const struct descriptor *descriptor, size_t rest,
                struct slice range, struct reader_pin *reader_pin, void *buf);

/*
 * The status after a head's chunks could not be read: AGAIN if the key has changed or been cleared,
 * or else an error for a damaged cache. In a transaction, it is LARDER_CONFLICT.
 */
enum larder_status chain_broken(struct arena *arena, const struct snapshot *head);

#endif
