/*
 * A lease is a record in its key's own slot, so whatever changes the slot cancels it, and filling
 * it is a compare-and-swap. It names its holder's process. If it replaced an expired value, it
 * carries that as a stale value. Its token holds the rest:
 *
 *   63    20 19    14 13       10 9     6      5       4     0
 *   | chain | serial | setbacks  | depth | cooperative | grace |
 *
 *   chain        Minted when a lease replaces anything but a lease, and otherwise copied.
 *   serial       Numbers the chain's holders: each takeover adds one.
 *   setbacks     Counts the chain's computations that gave no value. A failure counts double.
 *   depth        How many computations the holder is inside, up to 15.
 *   cooperative  The holder is a task of an event loop.
 *   grace        The record's deadline is 2^grace ms after the time when a waiter may take over.
 *
 * A lease is in force until that time of takeover, unless its holder dies or gives it up. A lease
 * that is given up is vacant: its deadline is long past. The cleaner treats the deadline as it does
 * an item's.
 *
 * No result overwrites a later change. A computation begins after its own swap has put its chain in
 * the slot, and its result goes in by a swap that expects a record of that chain. A chain never
 * recurs, and a record gets an existing chain only from the record that it replaces, which is
 * pinned. So the slot has held that chain all along, and no write or delete came between. The
 * races, one by one:
 *
 *   takeover     Before the fill, it copies the chain, and the fill is stored. After, its swap
 *                fails, and it finds the value. Of two takeovers, the loser finds a lease in force.
 *   release      Only the latest holder vacates the lease, so a late release leaves its
 *                successor alone. A late failure only adds setbacks. After a fill, neither finds
 *                a lease.
 *   delete       It empties the slot, whether the lease is in force, run out or vacant. A takeover
 *   or write     that had copied the chain loses its swap, looks again, and mints a new one.
 *   clear        Records of an older epoch are absent, so their chains are never copied or filled.
 *                A swap that looked before the clear writes a record of that older epoch.
 *   cleaner      It moves the token as it is, or drops the record, which only loses a result.
 *   new cache    It has no leases, and mints from a random start: one chance in 2^44 of a match.
 *
 * The other parts only decide who waits. If serial or setbacks wrap around, the cost is one more
 * computation, one more pause or one result that is not stored.
 *
 * No cycle of waits. A caller waits only for a holder that is at least as deep as itself, and the
 * callers inside that holder's computation are deeper still. So depth rises along any path of
 * waits, through any caches. A task of an event loop may also need the very thread that a waiter
 * would block, so a blocking caller never waits for a task. A caller that may not wait takes the
 * lease over, so that callers like it can wait for it. Any other dependency that a caller does not
 * declare lasts until the lease runs out.
 *
 * Waiters do not queue behind repeated failures. Each computation that ends with no value adds a
 * setback to the record, or ends the chain. Waiters count both from their first pause, and take
 * over at two. A death or a lease that runs out is no setback, so one waiter takes over and the
 * rest wait on.
 */
#ifndef TYPES_LEASE_H
#define TYPES_LEASE_H

#include "types/string.h"

/*
 * As larder_fetch_step(), but it puts the token in the item too, and passes on LARDER_FULL and
 * LARDER_BUSY. LARDER_MISS tells the caller to compute the value, and LARDER_EXISTS to pause and
 * call again, as another caller holds the lease. After LARDER_MISS the caller holds the lease,
 * unless the token is 0: it is then already inside a computation of this same key.
 */
enum larder_status lease_step(struct arena *arena, const struct key *key,
                              const struct larder_lease_options *options,
                              struct larder_fetch_state *state, const struct buffer *buffer);

/* LARDER_IF_LEASED: may the computation that was given this token replace the record? */
bool lease_admits(const struct record *record, uint64_t token);

/* How a computation ends with no value. */
enum lease_ending {
    LEASE_RELEASED,  /* One waiter takes over. */
    LEASE_FAILED,    /* Every waiter stops waiting, and computes. */
    LEASE_WITHDRAWN, /* The record is removed, which breaks the chain. For keys with no waiters. */
};

/* Ends a lease with no value. LARDER_CHANGED means that the token no longer applies to the key. */
enum larder_status lease_end(struct arena *arena, const struct key *key, uint64_t token,
                             enum lease_ending ending);

/* As larder_break_lease(). */
enum larder_status lease_break(struct arena *arena, const struct key *key);

/* As larder_scan_with_leases(), but takes no NULL. */
enum larder_status lease_scan(struct arena *arena, uint64_t *cursor, void *key, size_t *key_len,
                              struct larder_item *item, bool *leased);

#endif
