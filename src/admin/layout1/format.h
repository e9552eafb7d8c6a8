/*
 * Layout 1. The file is an array of equal blocks, and its geometry follows from two sizes in the
 * header:
 *
 *   | fixed regions, index | segments ... | segment table | hole | late segments and tables ...
 *   0                      first_segment  table_block            extension
 */
#ifndef ADMIN_LAYOUT1_FORMAT_H
#define ADMIN_LAYOUT1_FORMAT_H

#include "admin/layout1/layout1.h"
#include "base/error.h"
#include "base/shared.h"

/* ---- The first page ---- */

struct v1_identity {
    char magic[8];
    uint64_t layout;
    uint64_t created_size, events_size;
    uint64_t created, id;
    unsigned char secret[192];
    uint64_t checksum;
};

/* The gate's low half is the epoch, which a clear raises. */
#define V1_RETIRED (UINT64_C(1) << 56)
#define V1_LINK_DOWN (UINT64_C(1) << 33)
#define V1_FOLLOWED (UINT64_C(1) << 32)

struct v1_header {
    struct v1_identity identity;
    char boot[40];
    uint64_t padding[4];
    uint64_t gate, size, blocks, policy, compress_above, heartbeat, follower, odds;
    uint64_t declared[LAYOUT1_DECLARED];
};

/* The offsets of single words. */
#define V1_TABLES_SEARCHED 1024 /* The count minus one, in the low byte. */
#define V1_TABLE_BLOCKS 1032    /* Where each table of the index starts. */
#define V1_TICK 1544
#define V1_ORPHAN_BYTES 1792 /* Two words, which add up. */

/* ---- Lanes and counters ---- */

#define V1_LANES 4224 /* Their offset. */
#define V1_STATS 24   /* How many of the first fields of struct larder_stats it counts. */

struct v1_lane {
    uint64_t owner, beat, unused[4], minted, padding[9];
};

struct v1_counters {
    uint64_t value[32];
};

struct v1_lookups {
    uint64_t misses, hits, padding[14];
};

/*
 * ---- The index ----
 *
 *   63   48      47       46      45   44  37 36           0
 *   | tag | tentative | unused | read | heat | location / 8 |
 */
#define V1_TABLES 5
#define V1_PROBE_MAX 128
#define V1_SLOTS 7
#define V1_TENTATIVE (UINT64_C(1) << 47)
#define V1_READ (UINT64_C(1) << 45)
#define V1_HEAT_SHIFT 37
#define V1_WARMTH (UINT64_C(0x1ff) << V1_HEAT_SHIFT)
#define V1_LOCATION(slot) (((slot) & ((UINT64_C(1) << V1_HEAT_SHIFT) - 1)) * 8)

struct v1_bucket {
    uint64_t slot[V1_SLOTS];
    uint64_t overflow; /* Not 0 if some key went past this bucket. */
};

/*
 * ---- The log ----
 *
 *   state    | sequence: 45 | unused: 9 | loose: 1 | queue: 1 | phase: 8 |
 *   volume   | payload: 23 | items: 20 | bytes / 8: 21 |
 *   version  | generation: 32 | epoch: 32 |     in an array of its own
 */
enum v1_phase { V1_ABSENT, V1_FREE, V1_OPEN, V1_SEALED, V1_CLEANING };

#define V1_PHASE(state) ((uint8_t)(state))
#define V1_IN_USE(state) (V1_PHASE(state) >= V1_OPEN && V1_PHASE(state) <= V1_CLEANING)
#define V1_QUEUE(state) ((unsigned)((state) >> 8 & 1))
#define V1_LOOSE (UINT64_C(1) << 9)
#define V1_SEQUENCE(state) ((state) >> 19)
#define V1_BYTES(volume) (((volume)&0x1fffff) * 8)
#define V1_ITEMS(volume) ((volume) >> 21 & 0xfffff)
#define V1_PAYLOAD(volume) ((volume) >> 41)

struct v1_segment {
    uint64_t state;
    uint64_t written, dead; /* Volumes. */
    uint64_t unused[5];
};

/*
 * A record:
 *
 *   | key_len: 2 | body_len: 2 | kind: 1 | options: 1 | flags: 2 | fields | key | body | padding |
 *
 * Bit n of the options says that field n is there. An item's kind is its enum larder_type.
 */
enum v1_field { V1_DEADLINE, V1_TOKEN, V1_NOTE, V1_HOLDER, V1_STALE_SINCE, V1_FIELDS };

#define V1_OWNER_ID V1_TOKEN    /* A chunk's: the id in its descriptor. */
#define V1_OWNER_HASH V1_HOLDER /* A chunk's: the hash of its item's key. */
#define V1_CHUNK 0x7f           /* The kind of a part of a large value. Its key is an 8-byte id. */
#define V1_CHUNK_ID_STEP 256
#define V1_COMPRESSED 0x20U /* The body is the plain length in 4 bytes, and an LZ4 block. */
#define V1_LARGE 0x40U      /* The body starts with a descriptor. */

struct v1_descriptor {
    uint64_t id;
    uint64_t bytes;   /* What the chunks take in the log. */
    uint64_t length;  /* In bytes or members. */
    uint64_t root[2]; /* A string's number of chunks, or the hashed and the ordered tree. */
};

/* ---- This process's view ---- */

struct v1_geometry {
    unsigned shift; /* A block has 1 << shift bytes. */
    uint32_t lanes, lookup_shards;
    uint32_t first_segment, table_block, created_blocks, extension, blocks_max;
    uint32_t buckets[V1_TABLES];
    uint64_t size_max;
    uint64_t counters, lookups, versions, upstream, samples, index; /* Offsets. */
};

struct layout1 {
    const unsigned char *base;
    uint64_t bytes;  /* Mapped, and all within the file. */
    uint32_t blocks; /* `bytes` in blocks. The segment table has an entry for each. */
    uint64_t stated; /* How many blocks the header claimed at first. */
    struct v1_identity identity;
    struct v1_geometry geometry;
};

static inline const struct v1_header *v1_header(const struct layout1 *old)
{
    return (const struct v1_header *)old->base;
}

static inline uint64_t v1_word(const struct layout1 *old, uint64_t offset)
{
    return shared_acquire((const uint64_t *)(old->base + offset));
}

static inline uint64_t v1_block_bytes(const struct layout1 *old, uint64_t blocks)
{
    return blocks << old->geometry.shift;
}

static inline const struct v1_lane *v1_lane(const struct layout1 *old, unsigned lane)
{
    return (const struct v1_lane *)(old->base + V1_LANES) + lane;
}

static inline const struct v1_segment *v1_segment(const struct layout1 *old, uint32_t segment)
{
    const unsigned char *table = old->base + v1_block_bytes(old, old->geometry.table_block);

    return (const struct v1_segment *)table + segment;
}

/* It changes before any byte of the segment does. */
static inline uint64_t v1_segment_version(const struct layout1 *old, uint64_t segment)
{
    return v1_word(old, old->geometry.versions + segment * sizeof(uint64_t));
}

/* The gate, with V1_LINK_DOWN if a follower's heartbeat has lapsed. */
uint64_t v1_gate(const struct layout1 *old);

#endif
