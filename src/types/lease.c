#include "types/lease.h"

#include "store/scan.h"
#include "waits/waits.h"

/* The parts of a token, as lease.h draws them. */
#define CHAIN (~UINT64_C(0) << 20)
#define SERIAL (UINT64_C(63) << 14)
#define SETBACKS (UINT64_C(15) << 10)
#define DEPTH (UINT64_C(15) << 6)
#define COOPERATIVE (UINT64_C(1) << 5)
#define GRACE UINT64_C(31)

#define VACANT 1 /* The deadline of a lease that was given up: long past. */
/* A lease that has run out is kept for at least this many times its duration. */
#define GRACE_LEASES 4
#define SETBACKS_LIMIT 2 /* A waiter that has seen this many computes for itself. */

static uint64_t part(uint64_t token, uint64_t mask)
{
    return (token & mask) >> __builtin_ctzll(mask);
}

/* A value that is too large wraps around. */
static uint64_t with_part(uint64_t token, uint64_t mask, uint64_t value)
{
    return (token & ~mask) | (value << __builtin_ctzll(mask) & mask);
}

static bool same(uint64_t token, uint64_t other, uint64_t mask)
{
    return !((token ^ other) & mask);
}

static uint64_t grace_time(uint64_t token)
{
    return MILLISECOND << part(token, GRACE);
}

static bool vacant(const struct record *lease)
{
    return lease->field[FIELD_DEADLINE] == VACANT;
}

static uint64_t takeover_time(const struct record *lease)
{
    return lease->field[FIELD_DEADLINE] - grace_time(lease->field[FIELD_TOKEN]);
}

static bool in_force(const struct arena *arena, const struct record *lease)
{
    return !vacant(lease) && !clock_passed(takeover_time(lease)) &&
           liveness_alive(&arena->liveness, lease->field[FIELD_HOLDER]);
}

bool lease_admits(const struct record *record, uint64_t token)
{
    uint64_t current = record->field[FIELD_TOKEN];

    return token && record_is_lease(record) && same(current, token, CHAIN) &&
           !(vacant(record) && same(current, token, SERIAL));
}

/* ---- Whether to wait ---- */

struct caller {
    const struct larder_lease_options *options;
    struct larder_fetch_progress *progress;
    bool cooperative;
    struct reader reader;
    uint64_t takeover; /* Of the lease that it last met. */
};

/*
 * Sets the caller's depth. Returns true if the caller is inside a computation of this same key.
 * Each cache has its own hash function, so the hash tells caches apart too.
 */
static bool measure_nesting(struct larder_fetch_state *state)
{
    bool own_key = false;
    uint32_t depth = 0;

    for (const struct larder_fetch_state *at = state->outer; at; at = at->outer) {
        if (!uatomic_load(&at->internal.computing, CMM_ACQUIRE))
            continue;
        depth = MAX(depth, at->internal.depth + 1);
        own_key |= at->internal.key_hash == state->internal.key_hash;
    }
    state->internal.depth = depth;
    return own_key;
}

/*
 * Counts the setbacks since the caller began to wait. A new chain means that the last one ended,
 * and left no value that the caller could use.
 */
static void count_setbacks(struct larder_fetch_progress *progress, uint64_t token)
{
    uint64_t before = progress->waited ? progress->watched : 0;

    if (before && same(before, token, CHAIN))
        progress->setbacks += part(token - (before & SETBACKS), SETBACKS);
    else if (before)
        progress->setbacks += 1 + part(token, SETBACKS);
    progress->watched = token;
}

/* Should the caller wait for a lease that is in force? If not, it takes the lease over. */
static bool waits_for(const struct caller *caller, uint64_t token)
{
    bool could_deadlock = part(token, DEPTH) < caller->progress->depth ||
                          (token & COOPERATIVE && !caller->cooperative);

    return caller->options->no_wait ||
           (!could_deadlock && caller->progress->setbacks < SETBACKS_LIMIT);
}

/* ---- Reading ---- */

static bool stale_will_do(const struct caller *caller, const struct record *lease)
{
    uint64_t since = lease->field[FIELD_STALE_SINCE];

    return caller->options->stale_ms && since && !caller->progress->rejected &&
           (clock_now() - since) / MILLISECOND < caller->options->stale_ms;
}

/* With its location, this identifies a value. Only a cell's number is ever not 0. */
static uint64_t version_of(const struct snapshot *snapshot)
{
    return snapshot->version + (uint64_t)snapshot->record.number;
}

static bool is_rejected(const struct larder_fetch_progress *progress,
                        const struct snapshot *snapshot)
{
    return progress->rejected && progress->read_at == slot_location(snapshot->word) &&
           progress->read_version == version_of(snapshot);
}

static enum larder_status give(struct arena *arena, const struct snapshot *snapshot,
                               struct caller *caller, const struct buffer *buffer)
{
    enum larder_status status = string_copy(arena, snapshot, &caller->reader, buffer);

    if (status == LARDER_OK)
        store_warm(arena, snapshot);
    return status;
}

static enum larder_status give_live(struct arena *arena, const struct snapshot *snapshot,
                                    struct caller *caller, const struct buffer *buffer)
{
    struct larder_fetch_progress *progress = caller->progress;

    if (is_rejected(progress, snapshot))
        return LARDER_MISS;
    progress->rejected = false;
    progress->read_at = slot_location(snapshot->word);
    progress->read_version = version_of(snapshot);
    return give(arena, snapshot, caller, buffer);
}

/*
 * For a key that has a lease. Gives LARDER_OK with the stale value, LARDER_EXISTS if the caller is
 * to wait, or LARDER_MISS if it is to take the lease over.
 */
static enum larder_status meet_lease(struct arena *arena, struct snapshot *snapshot,
                                     struct caller *caller, const struct buffer *buffer)
{
    uint64_t token = snapshot->record.field[FIELD_TOKEN];

    count_setbacks(caller->progress, token);
    if (!in_force(arena, &snapshot->record))
        return LARDER_MISS;
    caller->takeover = takeover_time(&snapshot->record);
    if (!stale_will_do(caller, &snapshot->record))
        return waits_for(caller, token) ? LARDER_EXISTS : LARDER_MISS;

    snapshot->record.field[FIELD_DEADLINE] = 0;
    enum larder_status status = give(arena, snapshot, caller, buffer);
    buffer->item->stale = true;
    return status;
}

/* ---- Taking the lease ---- */

static uint64_t next_token(struct write *write, const struct caller *caller, uint64_t lease_ms)
{
    const struct record *old = &write->found.record;
    uint64_t token = write->occupied && record_is_lease(old)
                         ? old->field[FIELD_TOKEN]
                         : with_part(0, CHAIN, store_mint(write));
    uint64_t grace = 1;

    while (grace < part(GRACE, GRACE) && (UINT64_C(1) << grace) / GRACE_LEASES < lease_ms)
        grace++;
    token = with_part(token, SERIAL, part(token, SERIAL) + 1);
    token = with_part(token, DEPTH, MIN(caller->progress->depth, part(DEPTH, DEPTH)));
    token = with_part(token, COOPERATIVE, caller->cooperative);
    return with_part(token, GRACE, grace);
}

/* Takes the lease. LARDER_EXISTS means that a value or another's lease came first: look again. */
static enum larder_status claim(struct write *write, const struct caller *caller, uint64_t *token)
{
    const struct record *old = &write->found.record;
    uint64_t lease_ms = caller->options->lease_ms ? caller->options->lease_ms : LARDER_LEASE_MS;
    struct record draft = {0};
    char text[DIGITS_MAX];

    write->keeps_expired = true;
    if (store_look(write)) {
        store_freeze(write);
        if (!is_rejected(caller->progress, &write->found))
            return LARDER_EXISTS;
    } else if (write->occupied && record_is_lease(old)) {
        if (waits_for(caller, old->field[FIELD_TOKEN]) && in_force(write->arena, old))
            return LARDER_EXISTS;
        draft = *old;
    } else if (write->occupied && old->kind == LARDER_STRING && !record_is_stub(old)) {
        store_freeze(write);
        draft = *old;
        body_as_text(&draft, text);
        draft.field[FIELD_STALE_SINCE] = old->field[FIELD_DEADLINE];
    }
    draft.field[FIELD_TOKEN] = *token = next_token(write, caller, lease_ms);
    draft.field[FIELD_DEADLINE] = clock_deadline(lease_ms) + grace_time(*token);
    draft.field[FIELD_HOLDER] = arena_token(write->arena);
    return write_put(write, &draft);
}

/* An expired value is left in place, for the lease to carry. */
static enum larder_status attempt(struct arena *arena, const struct key *key,
                                  struct larder_fetch_state *state, struct caller *caller,
                                  const struct buffer *buffer)
{
    enum larder_status status = LARDER_MISS;
    struct snapshot snapshot;
    struct write write;
    uint64_t token = 0;
    enum standing standing = snapshot_find(arena, key, SPACE_KEYS, &snapshot)
                                 ? snapshot_standing(arena, &snapshot)
                                 : STANDING_CLEARED;

    if (standing == STANDING_LIVE)
        status = give_live(arena, &snapshot, caller, buffer);
    if (status != LARDER_MISS)
        return status;

    *buffer->item = (struct larder_item){0};
    if (measure_nesting(state))
        return LARDER_MISS;
    if (standing == STANDING_LEASED)
        status = meet_lease(arena, &snapshot, caller, buffer);
    if (status != LARDER_MISS)
        return status;

    status = RUN_WRITE(&write, arena, key, claim(&write, caller, &token));
    if (status != LARDER_OK)
        return status == LARDER_EXISTS ? AGAIN : status;
    buffer->item->token = token;
    return LARDER_MISS;
}

static enum larder_status settle(struct arena *arena, const struct key *key,
                                 struct larder_fetch_state *state, struct caller *caller,
                                 const struct buffer *buffer)
{
    enum larder_status status;

    do
        status = attempt(arena, key, state, caller, buffer);
    while (status == AGAIN);
    state->internal.waited |= status == LARDER_EXISTS;
    return status;
}

enum larder_status lease_step(struct arena *arena, const struct key *key,
                              const struct larder_lease_options *options,
                              struct larder_fetch_state *state, const struct buffer *buffer)
{
    struct caller caller = {options, &state->internal, state->cooperative, {0}, 0};

    /* A new hash means a new arena, where a rejected item's location means nothing. */
    if (state->internal.key_hash != key->hash)
        state->internal.read_at = 0;
    state->internal.key_hash = key->hash;

    enum larder_status status = settle(arena, key, state, &caller, buffer);
    if (status == LARDER_EXISTS && !options->no_wait) {
        wait_start(arena, &state->wait);
        wait_for(arena, &state->wait, key->hash);
        status = settle(arena, key, state, &caller, buffer);
        wait_limit_for_holder(&state->wait, caller.takeover);
    }
    reader_pin_release(arena, &caller.reader.reader_pin);
    return status;
}

/* ---- Ending with no value ---- */

/*
 * The record stays, with its stale value: earlier holders may yet fill it, and waiters read its
 * setbacks. A failure counts even after a takeover, or waiters would queue behind a computation
 * that always outlasts its lease and then fails.
 */
static enum larder_status end(struct write *write, uint64_t token, enum lease_ending ending)
{
    if (store_look(write) || !write->occupied || !lease_admits(&write->found.record, token))
        return LARDER_CHANGED;

    struct record draft = write->found.record;
    uint64_t current = draft.field[FIELD_TOKEN];
    bool holds = same(current, token, SERIAL);
    if (!holds && ending != LEASE_FAILED)
        return LARDER_CHANGED;
    if (ending == LEASE_WITHDRAWN)
        return store_remove(write);

    if (holds)
        draft.field[FIELD_DEADLINE] = VACANT;
    draft.field[FIELD_TOKEN] = with_part(
        current, SETBACKS, part(current, SETBACKS) + (ending == LEASE_FAILED ? SETBACKS_LIMIT : 1));
    write->shrinks = true;

    enum larder_status status = write_put(write, &draft);
    return status == LARDER_FULL && holds ? store_remove(write) : status;
}

enum larder_status lease_end(struct arena *arena, const struct key *key, uint64_t token,
                             enum lease_ending ending)
{
    struct write write;

    return RUN_WRITE(&write, arena, key, end(&write, token, ending));
}

static enum larder_status remove_lease(struct write *write)
{
    write->keeps_expired = true;
    if (store_look(write))
        return LARDER_EXISTS;
    if (!write->occupied || !record_is_lease(&write->found.record))
        return LARDER_MISS;
    return store_remove(write);
}

enum larder_status lease_break(struct arena *arena, const struct key *key)
{
    struct write write;

    return RUN_WRITE(&write, arena, key, remove_lease(&write));
}

enum larder_status lease_scan(struct arena *arena, uint64_t *cursor, void *key, size_t *key_len,
                              struct larder_item *item, bool *leased)
{
    struct snapshot snapshot;

    for (uint64_t start = *cursor; store_scan(arena, cursor, true, key, &snapshot);
         *cursor = start) {
        *key_len = snapshot.record.key_len;
        *leased = record_is_lease(&snapshot.record) ||
                  clock_passed(snapshot.record.field[FIELD_DEADLINE]) ||
                  record_is_lost(arena, &snapshot.record);
        if (*leased)
            *item = (struct larder_item){0};
        else
            item_describe(&snapshot.record, item);
        if (snapshot_intact(arena, &snapshot))
            return LARDER_OK;
    }
    return LARDER_MISS;
}
