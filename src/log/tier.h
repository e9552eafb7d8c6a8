/*
 * What the arena knows of its disk tier: the file's settings, the ring's head, and the stubs that
 * stand for values in the ring. src/disk does the I/O, and its README argues the protocol.
 *
 * A position names a byte of the file in one lap of the ring:
 *
 *   62  44 43       0
 *   | lap  | offset |
 */
#ifndef LOG_TIER_H
#define LOG_TIER_H

#include "log/record.h"

enum { REGION_TIER = 17 };
extern const struct region_spec tier_region;

#define DISK_BLOCK 4096 /* All I/O is in whole blocks. The first is the file's label. */
#define LAP (UINT64_C(1) << 44)

#define SPILL_MIN 1024       /* A shorter string would save little more than its stub takes. */
#define SPILL_MIN_PACKED 256 /* The same for a compressed one, as it is stored. */

#define UNDERWAY_MAX 16

/* What a rebuild carries over. */
struct tier_file {
    uint64_t size;                      /* 0 if there is no tier. */
    uint64_t id;                        /* The file's label has it too. */
    uint64_t head;                      /* The position of the next write. It only moves on. */
    uint64_t filled;                    /* The greatest offset that a write has reached. */
    unsigned char secret[SECRET_BYTES]; /* The checksums' key. */
    char path[LARDER_DISK_PATH_MAX + 1];
};

struct tier {
    struct tier_file file;
    uint64_t keeper;           /* The token of the process that is changing the file or policy. */
    uint8_t spills[LANES_MAX]; /* 1 while that lane's holder is swapping stubs in. */

    /* The rest is advisory. */
    uint64_t unanswered; /* When the first write since the last that succeeded began, or 0. */
    uint64_t retry_at;   /* When the next may begin, if that one has taken too long. */
    uint64_t maintainer, maintained_until; /* Who spills in the writers' place, and how long. */
    uint64_t wake_below;                   /* With fewer free segments, writers wake it. */
    uint64_t rounds, slow_round;           /* Its progress, and when that was last too slow. */
    uint64_t underway[UNDERWAY_MAX];       /* Long values that are being spilled: see batch.c. */
    uint64_t cut;                          /* Stubs were last evicted up to this position. */
    uint64_t ceded;                        /* Of the stubs' share, in bytes: see stubs.h. */
    uint64_t unrecognised;                 /* The id xor the inode of a file that lacks it. */
    uint64_t oldest_state, oldest_reach;   /* A segment of stubs, and its newest position. */
};

/* The body of a stub record. */
struct stub {
    uint64_t position, checksum;
    uint32_t length;
} __attribute__((packed));

static inline struct tier *tier_of(const struct arena *arena)
{
    return arena->region[REGION_TIER];
}

static inline uint64_t tier_size(const struct arena *arena)
{
    return shared_acquire(&tier_of(arena)->file.size);
}

static inline struct stub record_stub(const struct record *record)
{
    struct stub stub;

    shared_read(&stub, record->body, sizeof stub);
    return stub;
}

/* Has the ring lapped these bytes, or has the file been cut before their end? */
bool tier_lost(const struct arena *arena, uint64_t position, uint64_t length);

static inline bool record_is_lost(const struct arena *arena, const struct record *record)
{
    if (caa_likely(!record_is_stub(record)))
        return false;

    struct stub stub = record_stub(record);
    return tier_lost(arena, stub.position, stub.length);
}

/* Moves the head on by over a lap, which loses every value in the ring. */
void tier_forget(const struct arena *arena);

/* The longest value that is spilled, or 0 if there is no tier. */
uint64_t tier_value_max(const struct arena *arena);

/* Could a stub take this record's place, if the policy would evict it? */
bool record_is_spillable(const struct arena *arena, const struct record *record);

/* Is there a tier, and may a write to it begin? Not while one is overdue, or has just failed. */
bool tier_takes_writes(const struct arena *arena);

void tier_write_begins(const struct arena *arena);
void tier_write_ends(const struct arena *arena, bool succeeded);

#endif
