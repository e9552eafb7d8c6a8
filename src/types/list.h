/* Lists. Each function is one attempt at the matching public calls: see COLLECTION_DO(). */
#ifndef TYPES_LIST_H
#define TYPES_LIST_H

#include "types/collection.h"

enum larder_status list_push(struct collection *it, enum side side);
enum larder_status list_pop(struct collection *it, enum side side, uint64_t count);
enum larder_status list_get(struct collection *it, int64_t index, void *buf, size_t size);
enum larder_status list_set(struct collection *it, int64_t index);
/* Copies a run of elements to the job's results. */
enum larder_status list_give(struct collection *it, struct run run);
enum larder_status list_trim(struct collection *it, struct run kept);
enum larder_status list_remove_equal(struct collection *it, const struct text *element,
                                     int64_t count);
/* LARDER_MISS means that the key is absent, or that no element equals the pivot. */
enum larder_status list_insert(struct collection *it, const struct text *pivot, bool after,
                               uint64_t *length);
enum larder_status list_scan(struct collection *it, uint64_t cursor, uint64_t count);

#endif
