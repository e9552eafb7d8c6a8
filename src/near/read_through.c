/*
 * A ticket is the key's lease, taken before the server is read. A change that the read did not see
 * is reported after that, and its invalidation removes the lease or the value that has filled it.
 * If the link is lost instead, the epoch rises before anything is served again. A ticket whose
 * lease was taken over may still fill it: the lease's chain is unbroken, so no invalidation has
 * arrived yet, and any that is due will remove the value.
 */
#include "near/read_through.h"

#include <sys/param.h>

#include "near/link.h"
#include "types/lease.h"

/* The longest that a stopped worker can keep others from caching its key. */
#define TICKET_MS 1000

/* Never waits for a lease: another worker's read of the server takes as long as our own. */
static enum larder_status get_or_lease(struct arena *arena, const struct key *key,
                                       const struct buffer *buffer, struct larder_ticket *ticket)
{
    static const struct larder_lease_options options = {.lease_ms = TICKET_MS, .no_wait = true};
    struct larder_fetch_state state = {0};
    enum larder_status status = lease_step(arena, key, &options, &state, buffer);

    if (status == LARDER_MISS)
        *ticket = (struct larder_ticket){.token = buffer->item->token, .taken = clock_now()};
    if (status == LARDER_OK || status == LARDER_SHORT_BUFFER || status == LARDER_CORRUPT ||
        status == ON_DISK)
        return status;
    return LARDER_MISS;
}

enum larder_status near_get(struct arena *arena, uint32_t database, const struct key *key,
                            const struct buffer *buffer, struct larder_ticket *ticket)
{
    uint64_t gate = arena_gate(arena);

    ticket->token = 0;
    if (!gate_in_time(gate) || !link_covers(arena, database, key->bytes, key->length))
        return LARDER_MISS;

    enum larder_status status =
        string_get_plain(arena, key, buffer->bytes, buffer->size, NULL, buffer->item);
    if (status != LARDER_OK)
        status = gate_check(arena) == gate ? get_or_lease(arena, key, buffer, ticket) : LARDER_MISS;

    /* If the gate has changed, the key may no longer be followed. */
    shared_read_fence();
    if (caa_likely(arena_gate(arena) == gate))
        return status;
    if (ticket->token)
        lease_end(arena, key, ticket->token, LEASE_WITHDRAWN);
    ticket->token = 0;
    return LARDER_MISS;
}

enum larder_status near_fill(struct arena *arena, const struct key *key, const void *value,
                             size_t length, int64_t pttl, const struct larder_ticket *ticket)
{
    const struct larder_put_options options = {.when = LARDER_IF_LEASED, .token = ticket->token};
    uint64_t deadline = pttl < 0 ? 0 : clock_after(ticket->taken, (uint64_t)pttl);
    enum larder_status status = LARDER_MISS;

    if (!ticket->token)
        return LARDER_CHANGED;
    if (value && pttl >= -1 && !clock_passed(deadline))
        status = string_put_until(arena, key, value, length, &options, deadline);
    if (status != LARDER_OK && status != LARDER_CHANGED)
        lease_end(arena, key, ticket->token, LEASE_WITHDRAWN);
    return status;
}

/* Most keys that change are not cached here, and those need no lane. */
bool near_invalidate(struct arena *arena, const struct key *key)
{
    struct snapshot snapshot;

    if (!(arena_gate(arena) & GATE_TIMED))
        return false;
    count_shared(arena, LARDER_STAT_invalidations, 1);
    if (!snapshot_find(arena, key, SPACE_KEYS, &snapshot))
        return false;
    if (item_del(arena, key) > LARDER_MISS)
        store_clear(arena);
    return true;
}
