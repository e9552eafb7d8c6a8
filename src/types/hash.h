/* Hashes. Each function is one attempt at the matching public call: see COLLECTION_DO(). */
#ifndef TYPES_HASH_H
#define TYPES_HASH_H

#include "types/table.h"

enum larder_status hash_set(struct collection *it);
enum larder_status hash_set_if_absent(struct collection *it);
enum larder_status hash_get(struct collection *it, const struct text *field, void *buf,
                            size_t size);
enum larder_status hash_get_given(struct collection *it);
enum larder_status hash_incr(struct collection *it, int64_t delta, int64_t *result);

#endif
