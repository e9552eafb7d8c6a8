/*
 * A counter's cell: the one word of a record that changes, so that an increment writes no record.
 *
 *   63      1    0
 *   | value | frozen |
 *
 * Whoever writes a new record from the cell's value freezes the cell first, so no increment is
 * lost. A frozen cell is as immutable as any record, and an increment that finds one replaces the
 * record. So a death leaves nothing to repair.
 *
 * The caller of anything but cell_read() owns or has pinned the segment.
 */
#ifndef LOG_CELL_H
#define LOG_CELL_H

#include "base/shared.h"

/* A body may start at any byte, and this many hold an aligned word wherever they start. */
#define CELL_BYTES 15
#define CELL_FROZEN 1

static inline uint64_t *cell_in(const unsigned char *body)
{
    return (uint64_t *)(body + (-(uintptr_t)body & 7));
}

static inline bool cell_holds(int64_t number)
{
    return number >= INT64_MIN / 2 && number <= INT64_MAX / 2;
}

static inline void cell_start(uint64_t *cell, int64_t number)
{
    shared_store(cell_start, cell, (uint64_t)number << 1);
}

static inline int64_t cell_read(const uint64_t *cell)
{
    return (int64_t)shared_acquire(cell) >> 1;
}

/* Returns false, having changed nothing, if the cell is frozen or cannot hold the sum. */
static ALWAYS_INLINE bool cell_add(uint64_t *cell, int64_t delta, int64_t *sum)
{
    for (;;) {
        uint64_t seen = shared_load(cell);

        if (seen & CELL_FROZEN || __builtin_add_overflow((int64_t)seen >> 1, delta, sum) ||
            !cell_holds(*sum))
            return false;
        if (shared_cas(cell_add, cell, seen, (uint64_t)*sum << 1))
            return true;
    }
}

/* Returns the cell's final value. */
static inline int64_t cell_freeze(uint64_t *cell)
{
    uint64_t seen;

    do
        seen = shared_load(cell);
    while (!(seen & CELL_FROZEN) && !shared_cas(cell_freeze, cell, seen, seen | CELL_FROZEN));
    return (int64_t)seen >> 1;
}

#endif
