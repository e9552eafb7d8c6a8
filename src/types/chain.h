/*
 * A long string is a chain: chunks whose ids follow the descriptor's, and then whatever the head
 * has after the descriptor. root[0] counts the chunks.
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

/* Adds the string in write->found, and then the bytes of `more`. */
enum larder_status chain_add_found(struct chain *chain, const void *more, size_t more_length);

/* Makes a draft the chain's head. */
static inline void chain_head(const struct chain *chain, struct record *draft)
{
    draft->options = OPTION_HEAD;
    draft->body = (const unsigned char *)&chain->descriptor;
    draft->body_len = sizeof chain->descriptor;
    draft->rest = NULL;
}

/* The end of the string, which a head holds itself, as a plain record. */
static inline struct record chain_rest(const struct record *head)
{
    return (struct record){.body = head->body + sizeof(struct descriptor),
                           .body_len = head->body_len - (uint32_t)sizeof(struct descriptor)};
}

/* Copies out the chunks, which have descriptor->length bytes less `rest`. Returns false if a chunk
 * is missing or malformed. */
bool chain_read(struct arena *arena, const struct descriptor *descriptor, size_t rest,
                struct reader_pin *reader_pin, void *buf);

/* Bytes start to end - 1 of a string. */
struct slice {
    uint64_t start, end;
};

/* The same for a range, which ends within the chunks. */
bool chain_read_range(struct arena *arena, const struct descriptor *descriptor, struct slice range,
                      struct reader_pin *reader_pin, void *buf);

/*
 * The status after a head's chunks could not be read: AGAIN if the key has changed or been cleared,
 * or else an error for a damaged cache. In a transaction, it is LARDER_CONFLICT.
 */
enum larder_status chain_broken(struct arena *arena, const struct snapshot *head);

#endif
