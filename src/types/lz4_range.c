/*
 * A block is a list of sequences. Each has some literal bytes, and then a match, which repeats the
 * plain bytes from some distance back. The last sequence has no match.
 *
 *   | literals: 4 bits, match: 4 bits | more of literals | the bytes | distance: 2 | more of match
 * |
 *
 * A match that starts before the range is traced back, through earlier matches, to its literals.
 */
#include "types/lz4_range.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define MATCH_MIN 4
#define SEQUENCE_MIN 3 /* The bytes of the block that a sequence with a match takes. */
#define STRIDE 4       /* One sequence in this many is indexed. */

/* Where a sequence starts, in the block and in the plain bytes. */
struct position {
    uint32_t packed, plain;
};

struct sequence {
    const unsigned char *bytes;
    uint32_t start, literals, match, distance;
};

struct block {
    const unsigned char *bytes;
    size_t size, indexed;
    struct position index[LZ4_RANGE_BLOCK_MAX / SEQUENCE_MIN / STRIDE + 2];
};

/* A length of 15 goes on in further bytes, up to the first that is not 255. */
static bool read_length(const struct block *block, uint32_t *at, uint32_t *length)
{
    for (bool more = *length == 15; more; more = block->bytes[(*at)++] == 255) {
        if (*at == block->size)
            return false;
        *length += block->bytes[*at];
    }
    return true;
}

/* Reads the sequence at a position, and moves past it. Returns false if there is no sound one. */
static bool read_sequence(const struct block *block, struct position *at, struct sequence *sequence)
{
    if (at->packed == block->size)
        return false;

    unsigned token = block->bytes[at->packed++];
    *sequence = (struct sequence){.start = at->plain, .literals = token >> 4};
    if (!read_length(block, &at->packed, &sequence->literals) ||
        sequence->literals > block->size - at->packed)
        return false;
    sequence->bytes = block->bytes + at->packed;
    at->packed += sequence->literals;
    at->plain += sequence->literals;
    if (block->size - at->packed < 2)
        return at->packed == block->size;

    sequence->distance = block->bytes[at->packed] | (uint32_t)block->bytes[at->packed + 1] << 8;
    sequence->match = token & 15;
    at->packed += 2;
    if (sequence->distance == 0 || sequence->distance > at->plain ||
        !read_length(block, &at->packed, &sequence->match))
        return false;
    sequence->match += MATCH_MIN;
    at->plain += sequence->match;
    return true;
}

/* Checks and indexes the sequences that give the first `end` plain bytes. */
static bool build_index(struct block *block, size_t end)
{
    struct position at = {0, 0};
    struct sequence sequence;

    block->index[0] = at;
    block->indexed = 1;
    for (size_t count = 1; at.plain < end; count++) {
        if (!read_sequence(block, &at, &sequence))
            return false;
        if (count % STRIDE == 0)
            block->index[block->indexed++] = at;
    }
    return true;
}

/* The sequence that gives a plain byte, which the index covers. */
static struct sequence sequence_of(const struct block *block, size_t offset)
{
    const struct position *nearest = block->index;
    struct sequence sequence = {0};

    for (size_t count = block->indexed; count > 1; count -= count / 2)
        if (nearest[count / 2].plain <= offset)
            nearest += count / 2;
    for (struct position at = *nearest; at.plain <= offset;)
        read_sequence(block, &at, &sequence);
    return sequence;
}

/* Copies at least one and at most `most` bytes, and returns how many. `done` bytes precede `to`. */
static size_t copy_run(const struct block *block, size_t offset, unsigned char *to, size_t done,
                       size_t most)
{
    for (;; done = 0) {
        struct sequence sequence = sequence_of(block, offset);
        size_t into = offset - sequence.start;

        if (into < sequence.literals) {
            most = MIN(most, sequence.literals - into);
            memcpy(to, sequence.bytes + into, most);
            return most;
        }
        into -= sequence.literals;
        most = MIN(most, sequence.match - into);
        if (sequence.distance <= done) {
            const unsigned char *from = to - sequence.distance;

            for (size_t i = 0; i < most; i++)
                to[i] = from[i];
            return most;
        }
        /* A match that is longer than its distance repeats the same bytes over and over. */
        into %= sequence.distance;
        most = MIN(most, sequence.distance - into);
        offset = sequence.start + sequence.literals - sequence.distance + into;
    }
}

bool lz4_range(const unsigned char *bytes, size_t size, size_t offset, unsigned char *plain,
               size_t length)
{
    struct block block;

    block.bytes = bytes;
    block.size = size;
    if (size > LZ4_RANGE_BLOCK_MAX || !build_index(&block, offset + length))
        return false;
    for (size_t done = 0; done < length;)
        done += copy_run(&block, offset + done, plain + done, done, length - done);
    return true;
}
