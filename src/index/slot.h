/*
 * A slot of the index. All zeros is empty.
 *
 *   63   49      48        47      46   45  38 37           0
 *   | tag | tentative |  dead  | read | heat | location / 4 |
 *
 * tag        The bottom of the key's hash, never 0.
 * tentative  An insert or a move is under way.
 * dead       An item that a reader has reported expired, or a chunk that no value needs any more.
 * read       The item has had a hit.
 * heat       The policy's to interpret.
 *
 * Read and heat together are the warmth. Readers change it at any time, so a writer does not treat
 * that as a conflict. A tentative slot has no warmth. Those bits hold its stage, and a lane.
 */
#ifndef INDEX_SLOT_H
#define INDEX_SLOT_H

#include <stdbool.h>
#include <stdint.h>

#define SLOT_TAG_SHIFT 49
#define SLOT_TENTATIVE (UINT64_C(1) << 48)
#define SLOT_DEAD (UINT64_C(1) << 47)
#define SLOT_WARMTH_SHIFT 38
#define SLOT_WARMTH (UINT64_C(0x1ff) << SLOT_WARMTH_SHIFT)
#define SLOT_LOCATION ((UINT64_C(1) << SLOT_WARMTH_SHIFT) - 1)

#define WARMTH_READ 0x100U
#define WARMTH_HEAT 0xffU

enum stage {
    STAGE_CLAIM, /* An insert that may yet withdraw. Readers ignore it. */
    STAGE_COPY,  /* A key's slot-to-be in the new table. Everyone ignores it. */
    STAGE_MOVED, /* A key's slot in the old table, once it has a copy. It can be read. */
    STAGE_NONE,  /* The slot is not tentative. */
};

static inline unsigned hash_tag(uint64_t hash)
{
    unsigned tag = hash & 0x7fff;

    return tag + !tag;
}

static inline unsigned slot_tag(uint64_t slot)
{
    return (unsigned)(slot >> SLOT_TAG_SHIFT);
}

static inline uint64_t slot_location(uint64_t slot)
{
    return (slot & SLOT_LOCATION) * 4;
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
    return slot_with_warmth(hash_tag(hash) * (UINT64_C(1) << SLOT_TAG_SHIFT) | location / 4,
                            warmth);
}

static inline uint64_t slot_at_stage(uint64_t slot, enum stage stage, unsigned lane)
{
    return slot_with_warmth(slot | SLOT_TENTATIVE, stage << 7 | lane);
}

static inline enum stage slot_stage(uint64_t slot)
{
    return slot & SLOT_TENTATIVE ? (enum stage)(slot_warmth(slot) >> 7) : STAGE_NONE;
}

static inline unsigned slot_lane(uint64_t slot)
{
    return slot_warmth(slot) & 0x7f;
}

/* Hides the stages of a move: a copy counts as empty, and a moved key as there, with no warmth. */
static inline uint64_t slot_as_read(uint64_t slot)
{
    if (__builtin_expect(!(slot & SLOT_TENTATIVE), 1) || slot_stage(slot) == STAGE_CLAIM)
        return slot;
    return slot_stage(slot) == STAGE_MOVED ? slot & ~(SLOT_TENTATIVE | SLOT_WARMTH) : 0;
}

/* Are two slots equal, apart from their warmth? */
static inline bool slot_same(uint64_t one, uint64_t other)
{
    return one == other || !(((one ^ other) & ~SLOT_WARMTH) | (one & SLOT_TENTATIVE));
}

#endif
