/*
 * Finding records through the index. A read loads the slot, the segment's version and the slot
 * again, reads the record, and then checks the version. Until that check the bytes may be anything.
 */
#ifndef ADMIN_LAYOUT1_RECORDS_H
#define ADMIN_LAYOUT1_RECORDS_H

#include "admin/layout1/format.h"

/* The key and the body lie within the mapping. */
struct v1_record {
    uint8_t kind, options;
    uint16_t flags;
    uint32_t key_len, body_len, size;
    const unsigned char *key, *body;
    uint64_t field[V1_FIELDS];
};

/* A slot and its record, as they were at one instant. */
struct v1_snapshot {
    const uint64_t *slot;
    uint64_t word, version;
    uint32_t segment;
    struct v1_record record;
};

struct v1_table {
    const struct v1_bucket *bucket;
    uint32_t buckets;
};

/* How many tables of the index may hold keys. */
unsigned v1_tables(const struct layout1 *old);

/* A table whose position is damaged, or beyond the mapping, has no buckets. */
struct v1_table v1_table(const struct layout1 *old, unsigned number);

uint64_t v1_hash(const struct layout1 *old, const void *key, size_t length);

/* Returns false if the bytes at a location cannot be a record's. */
bool v1_decode(const struct layout1 *old, uint64_t location, struct v1_record *record);

/* Returns false unless the slot is committed, and points to a record. */
bool v1_snapshot(const struct layout1 *old, const uint64_t *slot, struct v1_snapshot *snapshot);

/* Is everything read from the record valid? False if its segment has been reused. */
bool v1_intact(const struct layout1 *old, const struct v1_snapshot *snapshot);

/* Has the slot pointed to this record all along? */
bool v1_unchanged(const struct layout1 *old, const struct v1_snapshot *snapshot);

/* The slot that points to a record with a key of this hash, or NULL. */
const uint64_t *v1_locate(const struct layout1 *old, uint64_t hash, uint64_t location);

/* Finds a chunk by its id. Read its body, and then ask v1_intact(). */
bool v1_find_chunk(const struct layout1 *old, uint64_t id, struct v1_snapshot *chunk);

#endif
