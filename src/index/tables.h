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
    uint64_t counts;                    /* struct table_counts, a byte each, less one. */
    uint64_t first_block[INDEX_TABLES]; /* Set once: a table that returns has its old place. */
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

/* Gives the first table in place of one whose position is damaged. */
struct table table_at(struct arena *arena, unsigned number);

/* Where a late table is, or 0 if it has never been placed, and how many blocks it takes. */
uint32_t table_first_block(struct arena *arena, unsigned number);
uint32_t table_blocks(const struct arena *arena, unsigned number);

/* Opens the next prepared table, if there is one. Any writer may. */
bool tables_widen(struct arena *arena);

/* The rest are the resizer's. */

void table_place(struct arena *arena, unsigned number, uint32_t first_block);

/* Opens every searched table, and says that at least so many have their memory. */
void tables_prepare(struct arena *arena, unsigned count);

/* Sends new keys to the first so many tables alone. */
void tables_close(struct arena *arena, unsigned count);

/* Stops searching the closed tables, which are empty. */
void tables_forget(struct arena *arena);

#endif
