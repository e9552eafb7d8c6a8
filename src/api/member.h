/* The fast path of the calls on one member by name. */
#ifndef API_MEMBER_H
#define API_MEMBER_H

#include "api/handle.h"

/*
 * Finds a member of a hash, a set or a large sorted set, and counts the read. Gives LARDER_OK,
 * LARDER_MISS, or AGAIN if the general path is needed.
 *
 * @param buf  Receives the member's value, unless it is NULL. In a sorted set, that is its order.
 */
enum larder_status member_read_quickly(struct larder *cache, const void *key, size_t key_len,
                                       enum larder_type type, const void *name, size_t name_len,
                                       void *buf, size_t buf_size, size_t *value_len);

/*
 * Gives a large hash's field another value of the same length. Returns false, having changed
 * nothing, if the general path is needed.
 */
bool member_overwrite_quickly(struct larder *cache, const void *key, size_t key_len,
                              const struct larder_member *field);

#endif
