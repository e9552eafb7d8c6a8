/* How a ceiling is shared out, in blocks, between the regions, the segment table and the pool. */
#ifndef ADMIN_RESIZE_BUDGET_H
#define ADMIN_RESIZE_BUDGET_H

#include "arena/arena.h"

struct budget {
    uint32_t segments;
    uint32_t end; /* They lie before this block, and the segment table reaches as far. */
};

/* Shares out a size, for a pool that ends no sooner than `end`. */
struct budget budget_for(const struct arena *arena, uint64_t size, uint32_t end);

/* The bytes that a budget takes. */
uint64_t budget_bytes(const struct arena *arena, struct budget budget);

/* The first block after the part of the segment table that a pool with this end uses. */
uint32_t budget_table_end(const struct arena *arena, uint32_t end);

#endif
