#include "types/lease.h"

#include <sys/param.h>

#define POLL_MAX (20 * MILLISECOND)
#define LONG_AGO 1 /* A deadline. */

static bool in_force(const struct arena *arena, const struct record *lease)
{
    return !clock_passed(lease->field[FIELD_DEADLINE]) &&
           presence_alive(&arena->presence, lease->field[FIELD_HOLDER]);
}

static bool stale_will_do(const struct record *lease, uint64_t stale_ms)
{
    uint64_t since = lease->field[FIELD_STALE_SINCE];

    return stale_ms && since && (clock_now() - since) / MILLISECOND < stale_ms;
}

/*
 * Gives a value, LARDER_EXISTS if another holds the lease, or LARDER_MISS if it is there to take.
 * It leaves an expired value in place, for the lease to carry.
 */
static enum larder_status observe(struct arena *arena, const struct key *key, uint64_t stale_ms,
                                  struct reader *reader, const struct buffer *buffer)
{
    struct sight sight;

    if (!sight_find(arena, key, false, &sight))
        return LARDER_MISS;

    enum standing standing = sight_standing(arena, &sight);
    if (standing != STANDING_LIVE) {
        if (standing != STANDING_LEASED || !in_force(arena, &sight.record))
            return LARDER_MISS;
        if (!stale_will_do(&sight.record, stale_ms))
            return LARDER_EXISTS;
        sight.record.field[FIELD_DEADLINE] = 0;
    }

    enum larder_status status = string_copy(arena, &sight, reader, buffer);
    buffer->item->stale = standing == STANDING_LEASED;
    if (status == LARDER_OK)
        store_warm(arena, &sight);
    return status;
}

/* Gives LARDER_OK with the lease, or LARDER_EXISTS if the key needs observing again. */
static enum larder_status claim(struct write *write, uint64_t lease_ms, uint64_t *token)
{
    const struct record *old = &write->found.record;
    struct record draft = {0};

    write->keeps_expired = true;
    if (store_look(write) ||
        (write->occupied && record_is_lease(old) && in_force(write->arena, old)))
        return LARDER_EXISTS;
    if (write->occupied && old->kind == LARDER_STRING) {
        draft = *old;
        if (!record_is_lease(old))
            draft.field[FIELD_STALE_SINCE] = old->field[FIELD_DEADLINE];
    }
    draft.field[FIELD_DEADLINE] = clock_deadline(lease_ms ? lease_ms : LARDER_LEASE_MS);
    draft.field[FIELD_TOKEN] = *token = store_mint(write);
    draft.field[FIELD_HOLDER] = arena_token(write->arena);
    return store_put(write, &draft);
}

static enum larder_status attempt(struct arena *arena, const struct key *key,
                                  const struct larder_lease_options *options, struct reader *reader,
                                  const struct buffer *buffer)
{
    enum larder_status status = observe(arena, key, options->stale_ms, reader, buffer);
    struct write write;

    if (status != LARDER_MISS)
        return status;
    *buffer->item = (struct larder_item){0};
    status =
        STORE_WRITE(&write, arena, key, claim(&write, options->lease_ms, &buffer->item->token));
    return status == LARDER_OK ? LARDER_MISS : status == LARDER_EXISTS ? AGAIN : status;
}

enum larder_status lease_take(struct arena *arena, const struct key *key,
                              const struct larder_lease_options *options,
                              const struct buffer *buffer)
{
    struct reader reader = {0};
    enum larder_status status;
    uint64_t waited = 0;

    for (;;) {
        status = attempt(arena, key, options, &reader, buffer);
        if (status == AGAIN)
            continue;
        if (status != LARDER_EXISTS || options->no_wait || arena_retired(arena))
            break;

        /* A waiter is then late by at most a sixteenth of its wait. */
        uint64_t pause = MIN(50 + waited / 16, POLL_MAX);
        clock_sleep(pause);
        waited += pause;
    }
    hold_release(arena, &reader.hold);
    return status;
}

/* A stale value stays for the next holder's waiters, in a lease that has run out. */
static enum larder_status release(struct write *write, uint64_t token)
{
    if (store_look(write) || !write->occupied || write->found.record.field[FIELD_TOKEN] != token)
        return LARDER_CHANGED;

    struct record draft = write->found.record;
    if (draft.field[FIELD_STALE_SINCE]) {
        draft.field[FIELD_DEADLINE] = LONG_AGO;
        draft.field[FIELD_TOKEN] = store_mint(write);
        write->shrinks = true;

        enum larder_status status = store_put(write, &draft);
        if (status != LARDER_FULL)
            return status;
    }
    return store_remove(write);
}

enum larder_status lease_release(struct arena *arena, const struct key *key, uint64_t token)
{
    struct write write;

    return STORE_WRITE(&write, arena, key, release(&write, token));
}
