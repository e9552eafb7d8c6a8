/*
 * A lease is a record in its key's own slot, so whatever changes the slot cancels it, and filling
 * it is a compare-and-swap. It names its holder's process, and carries on the body of the value
 * that expired there, if one did.
 */
#ifndef TYPES_LEASE_H
#define TYPES_LEASE_H

#include "types/string.h"

/* As larder_lease() and larder_release(). */
enum larder_status lease_take(struct arena *arena, const struct key *key,
                              const struct larder_lease_options *options,
                              const struct buffer *buffer);
enum larder_status lease_release(struct arena *arena, const struct key *key, uint64_t token);

#endif
