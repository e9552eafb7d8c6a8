/* Estimates the bytes that a snapshot's key would take in a cache that does not compress. */
#ifndef RDB_FOOTPRINT_H
#define RDB_FOOTPRINT_H

#include "dump/format.h"

/* What a collection's members take in each of its two forms. It starts zeroed. */
struct footprint {
    uint64_t in_record, in_tree;
};

/* Only a hash's field has a value. */
void footprint_add(struct footprint *members, enum larder_type type, uint64_t name, uint64_t value);

uint64_t footprint_of_collection(const struct dump_item *item, const struct footprint *members);
uint64_t footprint_of_string(const struct dump_item *item);

#endif
