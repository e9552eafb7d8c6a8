/* Operations that take and end leases. `fill` is with the other writes of strings. */
#include <unistd.h>

#include "rig/operation.h"

#undef fail /* Check and the library each have one. */

#include "api/handle.h"

/* The cleaner may drop an expired value at any time, so a stale one is as good as none. */
OPERATION(lease, LEASES | COUNTERS | CHAINED)
{
    const struct larder_lease_options options = {
        .lease_ms = LONG_MS, .stale_ms = LONG_MS, .no_wait = true};
    unsigned char value[VALUE_MAX];
    struct larder_item item;
    enum larder_status status = larder_lease(SUBJECT, value, sizeof value, &options, &item);

    if (status == LARDER_MISS)
        *act->token = item.token;
    return saw_item(act, status == LARDER_OK && item.stale ? LARDER_EXISTS : status, &item, value);
}

OPERATION(release, LEASES | CHAINED)
{
    return larder_release(SUBJECT, *act->token);
}

#define USABLE_MAX 200 /* A step rejects longer values, which about half of them are. */

/* The lapse of a followed cache hides a lease, and wakes nobody. */
static bool is_leased(struct larder *cache, const struct sleeper *sleeper)
{
    struct key key = key_make(cache->arena, S(sleeper->key));
    struct snapshot found;

    return arena_gate(cache->arena) & GATE_LAPSED ||
           (snapshot_find(cache->arena, &key, SPACE_KEYS, &found) &&
            snapshot_standing(cache->arena, &found) == STANDING_LEASED &&
            found.record.field[FIELD_DEADLINE] > *world.now);
}

static enum larder_status step(struct act *act, struct larder_fetch_state *state, uint64_t lease_ms)
{
    const struct larder_lease_options options = {.lease_ms = lease_ms};
    unsigned char value[VALUE_MAX];
    struct larder_item item;
    enum larder_status status;

    while ((status = larder_fetch_step(SUBJECT, value, sizeof value, &options, state, &item)) ==
               LARDER_OK &&
           item.length > USABLE_MAX)
        larder_fetch_reject(state);
    if (status == LARDER_EXISTS)
        sleeper_leave(act, &state->wait, is_leased);
    /* A miss with no lease, as on a read-only handle, is a result of its own. */
    if (status == LARDER_MISS && !item.token)
        return LARDER_DENIED;
    if (status == LARDER_MISS)
        *act->token = item.token;
    return saw_item(act, status, &item, value);
}

OPERATION(step, LEASES | CHAINED)
{
    return step(act, &(struct larder_fetch_state){0}, LONG_MS);
}

/* After a tick, the lease has run out. */
OPERATION(step_brief, LEASES | CHAINED | READS_CLOCK)
{
    return step(act, &(struct larder_fetch_state){0}, BRIEF_MS);
}

OPERATION(step_task, LEASES | CHAINED)
{
    return step(act, &(struct larder_fetch_state){.cooperative = true}, LONG_MS);
}

OPERATION(step_nested, LEASES | CHAINED)
{
    const struct larder_fetch_state outer = {.internal.computing = true};

    return step(act, &(struct larder_fetch_state){.outer = &outer}, LONG_MS);
}

/* It judges a value by its last byte, which an increment changes in place. */
OPERATION(step_unless_even, COUNTERS | CHAINED)
{
    const struct larder_lease_options options = {.lease_ms = LONG_MS};
    struct larder_fetch_state state = {.cooperative = true};
    unsigned char value[VALUE_MAX];
    struct larder_item item;
    enum larder_status status;

    while ((status = larder_fetch_step(SUBJECT, value, sizeof value, &options, &state, &item)) ==
               LARDER_OK &&
           item.length && value[item.length - 1] % 2)
        larder_fetch_reject(&state);
    if (status == LARDER_MISS)
        *act->token = item.token;
    return saw_item(act, status, &item, value);
}

/* A caller keeps only a token between operations, so this rebuilds its fetch state. */
static struct larder_fetch_state computing(const struct act *act)
{
    return (struct larder_fetch_state){
        .internal = {.token = *act->token, .pid = getpid(), .computing = true}};
}

/* Which refusal it gives depends on a second look at the key. */
OPERATION(store, LEASES | CHAINED)
{
    struct larder_fetch_state state = computing(act);
    enum larder_status status =
        larder_fetch_store(SUBJECT, &act->number, sizeof act->number, NULL, &state);

    return status == LARDER_EXISTS ? LARDER_CHANGED : status;
}

OPERATION(fail, LEASES | CHAINED)
{
    struct larder_fetch_state state = computing(act);

    larder_fetch_fail(SUBJECT, &state);
    return LARDER_OK;
}
