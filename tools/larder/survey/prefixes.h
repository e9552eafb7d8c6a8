/* Memory by key prefix, in a table of fixed size. */
#ifndef SURVEY_PREFIXES_H
#define SURVEY_PREFIXES_H

#include "dump/format.h"

enum { PREFIX_MAX = 100, PREFIXES_MAX = 16384 };

struct totals {
    uint64_t items, memory;
};

struct prefix {
    struct totals totals;
    uint32_t hash;
    uint8_t length;
    char bytes[PREFIX_MAX];
};

/*
 * When the table fills, the half with the least memory is dropped. So with more than PREFIXES_MAX
 * prefixes, a total is a lower bound: it lacks whatever was counted before a drop.
 */
struct prefixes {
    bool is_separator[256];
    uint64_t depth, seed;
    size_t count;
    struct prefix all[PREFIXES_MAX];
    uint16_t slots[2 * PREFIXES_MAX]; /* A position in `all` plus one, or 0. */
};

/*
 * A prefix is a key's first `depth` parts, each ending in one of the separators. A part that is
 * empty or a number is not counted, so Django's ":1:user:7" gives ":1:user:". The caller frees it.
 */
struct prefixes *prefixes_new(const char *separators, uint64_t depth);

/* A key that has no prefix is left out. */
void prefixes_add(struct prefixes *prefixes, struct dump_bytes key, uint64_t memory);

/* Puts the heaviest first. Nothing can be added afterwards. */
void prefixes_sort(struct prefixes *prefixes);

#endif
