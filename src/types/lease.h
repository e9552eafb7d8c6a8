/*
 * A lease is a record in its key's own slot, so whatever changes the slot cancels it, and filling
 * it is a compare-and-swap. It names its holder's process, and carries on the body of the value
 * that expired there, if one did. Its token holds the rest:
 *
 *   63    20 19   14 13       10 9     6      5       4     0
 *   | chain | turn  | setbacks  | depth | cooperative | grace |
 *
 *   chain        Minted when a lease replaces anything but a lease, and otherwise copied.
 *   turn         Counts the chain's holders.
 *   setbacks     Counts its computations that ended with no value. A failure counts double.
 *   depth        How many computations the holder is inside, up to 15.
 *   cooperative  The holder is a task of an event loop.
 *   grace        The record's deadline is 2^grace ms after the time when a waiter may take over.
 */
#ifndef TYPES_LEASE_H
#define TYPES_LEASE_H

#include "types/string.h"

/*
 * As larder_fetch_step(), with the token in the item too, but it passes on LARDER_FULL and
 * LARDER_BUSY. The token is 0 if the caller is inside a computation of this same key.
 */
enum larder_status lease_step(struct arena *arena, const struct key *key,
                              const struct larder_lease_options *options,
                              struct larder_fetch_state *state, const struct buffer *buffer);

/* LARDER_IF_LEASED: may the computation that was given this token replace the record? */
bool lease_admits(const struct record *record, uint64_t token);

/* How a computation ends with no value. */
enum lease_ending {
    LEASE_RELEASED,  /* One waiter takes over. */
    LEASE_FAILED,    /* Every waiter does. */
    LEASE_WITHDRAWN, /* The record is removed, which breaks the chain. For keys with no waiters. */
};

/* Gives LARDER_CHANGED if there was nothing to do. */
enum larder_status lease_end(struct arena *arena, const struct key *key, uint64_t token,
                             enum lease_ending ending);

/* As larder_scan_with_leases(), but takes no NULL. */
enum larder_status lease_scan(struct arena *arena, uint64_t *cursor, void *key, size_t *key_len,
                              struct larder_item *item, bool *leased);

#endif
