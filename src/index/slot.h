/*
 * A slot of the index. All zeros is empty.
 *
 *   63   48      47        46      45   44  37 36           0
 *   | tag | tentative |  dead  | read | heat | location / 8 |
 *
 * tag        The top of the key's hash, never 0.
 * tentative  An insert has claimed the slot, and may yet withdraw. To readers it is empty.
 * dead       An item that a reader has reported expired, or a chunk that no value needs any more.
 * read       The item has had a hit.
 * heat       The policy's to interpret.
 *
 * Read and heat together are the warmth. Readers change it at any time, so a writer does not treat
 * that as a conflict.
 */
#ifndef INDEX_SLOT_H
#define INDEX_SLOT_H

#include <stdbool.h>
#include <stdint.h>

#define SLOT_TENTATIVE (UINT64_C(1) << 47)
#define SLOT_DEAD (UINT64_C(1) << 46)
#define SLOT_WARMTH_SHIFT 37
#define SLOT_WARMTH (UINT64_C(0x1ff) << SLOT_WARMTH_SHIFT)
#define SLOT_LOCATION ((UINT64_C(1) << SLOT_WARMTH_SHIFT) - 1)

#define WARMTH_READ 0x100U
#define WARMTH_HEAT 0xffU

static inline uint16_t hash_tag(uint64_t hash)
{
    return hash >> 48 ? (uint16_t)(hash >> 48) : 1;
}

static inline uint16_t slot_tag(uint64_t slot)
{
    return (uint16_t)(slot >> 48);
}

static inline uint64_t slot_location(uint64_t slot)
{
    return (slot & SLOT_LOCATION) * 8;
}

static inline unsigned slot_warmth(uint64_t slot)
{
    return (unsigned)((slot & SLOT_WARMTH) >> SLOT_WARMTH_SHIFT);
}

static inline uint64_t slot_with_warmth(uint64_t slot, unsigned warmth)
{
    return (slot & ~SLOT_WARMTH) | (uint64_t)warmth << SLOT_WARMTH_SHIFT;
}

static inline uint64_t slot_make(uint64_t hash, uint64_t location, unsigned warmth)
{
    return slot_with_warmth(hash_tag(hash) * (UINT64_C(1) << 48) | location / 8, warmth);
}

/* Are two slots equal, apart from their warmth? */
static inline bool slot_same(uint64_t one, uint64_t other)
{
    return ((one ^ other) & ~SLOT_WARMTH) == 0;
}

#endif
