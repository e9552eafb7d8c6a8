/* One value on its way out of a file, kept in memory only if a cache could take it. */
#ifndef DUMP_GATHER_H
#define DUMP_GATHER_H

#include "cli/buffer.h"

enum value_kind {
    VALUE_NONE,    /* Void, empty or unreadable: as if the key were not there. */
    VALUE_FOREIGN, /* Of a type or a size that no cache can hold. */
    VALUE_STORABLE,
};

/* Set the limit, and zero the rest. With a limit of 0, it only measures, and needs no freeing. */
struct gathering {
    uint64_t limit;
    uint64_t count, bytes; /* Its members and their texts, whether or not they were kept. */
    bool whole;            /* They were. */
    struct buffer members, texts;
};

/* The most that larder_import() takes where larder_info.value_max is this. */
static inline uint64_t import_limit(uint64_t value_max)
{
    return value_max + value_max / 8;
}

static inline void gather_begin(struct gathering *value)
{
    value->count = value->bytes = 0;
    value->whole = value->limit > 0;
}

/* Gives the place for a string, a name or a field's value, or NULL once it is past the limit. */
char *gather_text(struct gathering *value, uint64_t length);

/* Makes a member of the latest texts. */
void gather_member(struct gathering *value, uint64_t length, uint64_t value_len, double score);

/* Takes back the latest texts instead. */
static inline void gather_drop(struct gathering *value, uint64_t bytes)
{
    value->bytes -= bytes;
}

/* The members of a value that is whole. They last until the next gather_begin(). */
const struct larder_member *gathered_members(struct gathering *value);

void gathering_free(struct gathering *value);

#endif
