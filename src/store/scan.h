/* Listing the keys. One that exists throughout a scan is given exactly once. */
#ifndef STORE_SCAN_H
#define STORE_SCAN_H

#include "store/snapshot.h"

/*
 * Gives the next live item, with its key copied out, and updates the cursor, which starts at 0.
 * With `leases`, it also gives leases, and expired items, which a lease could serve as stale
 * values.
 */
bool store_scan(struct arena *arena, uint64_t *cursor, bool leases, void *key,
                struct snapshot *snapshot);

#endif
