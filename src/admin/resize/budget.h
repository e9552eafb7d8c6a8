/* How a ceiling is shared out, in blocks, between the fixed parts, the index and the log. */
#ifndef ADMIN_RESIZE_BUDGET_H
#define ADMIN_RESIZE_BUDGET_H

#include "arena/arena.h"

struct budget {
    unsigned tables;
    uint32_t segments;
    uint32_t extent; /* The length that the file needs, in blocks. */
};

/* How many index tables a size should have. */
unsigned budget_tables(const struct arena *arena, uint64_t size);

/* The bytes that are not log, with this many index tables and the file's present length. */
uint64_t budget_overhead(struct arena *arena, unsigned tables);

/* Shares out a size, given the tables to keep. A greater size never has fewer segments. */
struct budget budget_for(struct arena *arena, uint64_t size, unsigned tables);

/* The first block after the part of the segment table that a file of this extent uses. */
uint32_t budget_table_end(const struct arena *arena, uint32_t extent);

#endif
