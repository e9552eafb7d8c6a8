/*
 * The index is a stack of tables. An arena starts with one, and growing prepares more. A key never
 * moves, so a lookup covers every table that may hold one.
 *
 *   open <= searched   Inserts go to the open tables. Fewer are open only while some are dropped.
 *   open <= prepared   A prepared table has its memory, and opens once the others are crowded.
 */
#ifndef INDEX_TABLES_H
#define INDEX_TABLES_H

#include "arena/arena.h"
#include "index/bucket.h"

enum { REGION_INDEX = 0, REGION_INDEX_CONTROL = 3 };
extern const struct region_spec index_region, index_control_region;

struct index_control {
    uint64_t counts; /* struct table_counts: a byte each, minus one. */
    /* Set once: a dropped table is rebuilt in the same place. */
    uint64_t first_block[INDEX_TABLES];
};

struct table_counts {
    unsigned searched, open, prepared;
};

struct table {
    struct bucket *bucket;
    uint32_t buckets;
};

static inline struct index_control *index_control(const struct arena *arena)
{
    return arena->region[REGION_INDEX_CONTROL];
}

static inline struct table_counts tables_unpack(uint64_t word)
{
    return (struct table_counts){(uint8_t)word % INDEX_TABLES + 1,
                                 (uint8_t)(word >> 8) % INDEX_TABLES + 1,
                                 (uint8_t)(word >> 16) % INDEX_TABLES + 1};
}

static inline struct table_counts tables_count(const struct arena *arena)
{
    return tables_unpack(shared_acquire(&index_control(arena)->counts));
}

static inline bool tables_several(const struct arena *arena)
{
    return (uint8_t)shared_acquire(&index_control(arena)->counts);
}

static inline struct table table_first(const struct arena *arena)
{
    return (struct table){arena->region[REGION_INDEX], arena->layout.buckets[0]};
}

/* Returns a table. If its stored position is damaged, returns the first table instead. */
struct table table_at(struct arena *arena, unsigned number);

/* For a table added by growth: its first block (0 if never placed), and its length in blocks. */
uint32_t table_first_block(struct arena *arena, unsigned number);
uint32_t table_blocks(const struct arena *arena, unsigned number);

/* Opens the next prepared table, if there is one. Any writer may. */
bool tables_widen(struct arena *arena);

/* Only the resizer calls the rest. */

void table_place(struct arena *arena, unsigned number, uint32_t first_block);

/* Reopens every searched table, and records that at least `count` tables have their memory. */
void tables_prepare(struct arena *arena, unsigned count);

/* Sends new keys only to the first `count` tables. */
void tables_close(struct arena *arena, unsigned count);

/* Stops searching the closed tables, which are empty. */
void tables_forget(struct arena *arena);

#endif
