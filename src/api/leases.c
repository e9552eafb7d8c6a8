/* The calls of larder/leases.h. */
#include <pthread.h>
#include <unistd.h>

#include "api/wait.h"
#include "types/lease.h"

static const struct larder_lease_options default_options;

/* The innermost larder_fetch() whose callback this thread is in. */
static __thread const struct larder_fetch_state *innermost;

static enum larder_status step(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_lease_options *options,
                               struct larder_fetch_state *state, const struct buffer *buffer)
{
    if (!options)
        options = &default_options;
    if (CHECK_RESERVE(lease_options, options) != LARDER_OK)
        return LARDER_INVALID;
    if (cache->is_view)
        return view_refuse();
    return WRITE_KEY(
        cache, key, key_len,
        count_read(arena, subject,
                   load_if_spilled(arena, subject, LOAD_FETCH, buffer,
                                   lease_step(arena, subject, options, state, buffer))));
}

/* Sleeps between steps, so that a waiter holds nothing in the arena. */
static enum larder_status step_and_wait(struct larder *cache, const void *key, size_t key_len,
                                        const struct larder_lease_options *options,
                                        struct larder_fetch_state *state,
                                        const struct buffer *buffer)
{
    for (;;) {
        enum larder_status status = step(cache, key, key_len, options, state, buffer);
        uint64_t timeout_ms = options && options->timeout_ms ? options->timeout_ms : UINT64_MAX;

        if (status != LARDER_EXISTS || (options && options->no_wait) ||
            !sleep_unless_due(cache, &state->wait,
                              clock_after(state->wait.internal.began, timeout_ms)))
            return status;
    }
}

/*
 * If a step's status means that the caller must compute the value, records that in the state and
 * returns LARDER_MISS. A miss comes with the lease. If the cache was too full or busy to store a
 * lease, the caller also computes and gets LARDER_MISS, but with a token of 0.
 */
static enum larder_status begin_if_missing(struct larder_fetch_state *state,
                                           enum larder_status status,
                                           const struct larder_item *item)
{
    if (status != LARDER_MISS && status != LARDER_FULL && status != LARDER_BUSY)
        return status;
    state->internal.token = status == LARDER_MISS ? item->token : 0;
    state->internal.pid = getpid();
    /* Order: pairs with the load in measure_nesting(), which may run in another thread. */
    uatomic_store(&state->internal.computing, true, CMM_RELEASE);
    return LARDER_MISS;
}

/* Marks the fetch as ended, and gives the token that it had, or 0. */
static uint64_t take_token(struct larder_fetch_state *state)
{
    uint64_t token = state->internal.token;

    state->internal.token = 0;
    uatomic_store(&state->internal.computing, false, CMM_RELEASE);
    return token;
}

static enum larder_status end_lease(struct larder *cache, const void *key, size_t key_len,
                                    uint64_t token, enum lease_ending ending)
{
    return cache->is_view
               ? view_refuse()
               : CHANGE_KEY(cache, key, key_len, lease_end(arena, subject, token, ending));
}

static void end_fetch(struct larder *cache, const void *key, size_t key_len,
                      struct larder_fetch_state *state, enum lease_ending ending)
{
    uint64_t token = take_token(state);

    if (token && state->internal.pid == getpid())
        end_lease(cache, key, key_len, token, ending);
}

enum larder_status larder_fetch_step(struct larder *cache, const void *key, size_t key_len,
                                     void *buf, size_t buf_size,
                                     const struct larder_lease_options *options,
                                     struct larder_fetch_state *state, struct larder_item *item)
{
    const struct buffer buffer = {buf, buf_size, item};

    if (CHECK_RESERVE(fetch_state, state) != LARDER_OK)
        return LARDER_INVALID;
    if (state->internal.computing)
        return fail(LARDER_INVALID, "this fetch is computing, and would wait for itself; end it "
                                    "first, or give the step a state of its own");
    return begin_if_missing(state, step(cache, key, key_len, options, state, &buffer), item);
}

enum larder_status larder_fetch_store(struct larder *cache, const void *key, size_t key_len,
                                      const void *value, size_t value_len,
                                      const struct larder_put_options *options,
                                      struct larder_fetch_state *state)
{
    struct larder_put_options fill = options ? *options : (struct larder_put_options){0};

    fill.when = LARDER_IF_LEASED;
    fill.token = state->internal.token;

    enum larder_status status =
        fill.token ? larder_put(cache, key, key_len, value, value_len, &fill) : LARDER_CHANGED;
    if (status == LARDER_OK || status == LARDER_CHANGED)
        take_token(state);
    else
        end_fetch(cache, key, key_len, state, LEASE_FAILED);
    if (status == LARDER_CHANGED && larder_exists(cache, key, key_len) == LARDER_OK)
        return LARDER_EXISTS;
    return status;
}

void larder_fetch_fail(struct larder *cache, const void *key, size_t key_len,
                       struct larder_fetch_state *state)
{
    end_fetch(cache, key, key_len, state, LEASE_FAILED);
}

void larder_fetch_cancel(struct larder *cache, const void *key, size_t key_len,
                         struct larder_fetch_state *state)
{
    end_fetch(cache, key, key_len, state, LEASE_RELEASED);
}

void larder_fetch_reject(struct larder_fetch_state *state)
{
    state->internal.rejected = true;
}

struct fetch {
    struct larder *cache;
    const void *key;
    size_t key_len;
    struct larder_fetch_state state;
};

static void thread_ended(void *arg)
{
    struct fetch *fetch = arg;

    innermost = fetch->state.outer;
    larder_fetch_cancel(fetch->cache, fetch->key, fetch->key_len, &fetch->state);
}

/* Not inlined: the cleanup handler costs a setjmp(), which a hit should not pay for. */
static __attribute__((noinline)) enum larder_status run_callback(struct fetch *fetch,
                                                                 larder_compute_fn *compute,
                                                                 void *arg, void *buf,
                                                                 size_t buf_size, size_t *length)
{
    enum larder_status status;

    innermost = &fetch->state;
    pthread_cleanup_push(thread_ended, fetch);
    status = compute(arg, buf, buf_size, length);
    pthread_cleanup_pop(false);
    innermost = fetch->state.outer;
    return status;
}

enum larder_status larder_fetch(struct larder *cache, const void *key, size_t key_len, void *buf,
                                size_t buf_size, size_t *value_len, larder_compute_fn *compute,
                                void *arg, uint64_t ttl_ms,
                                const struct larder_lease_options *options)
{
    struct fetch fetch = {cache, key, key_len, {.outer = innermost}};
    struct larder_item item = {0};
    const struct buffer buffer = {buf, buf_size, &item};
    size_t unwanted, *length = value_len ? value_len : &unwanted;
    enum larder_status status = step_and_wait(cache, key, key_len, options, &fetch.state, &buffer);

    *length = item.length;
    if (begin_if_missing(&fetch.state, status, &item) != LARDER_MISS)
        return status;

    status = run_callback(&fetch, compute, arg, buf, buf_size, length);
    if (status == LARDER_OK && *length > buf_size)
        status = LARDER_SHORT_BUFFER;
    if (status == LARDER_OK)
        larder_fetch_store(cache, key, key_len, buf, *length,
                           &(struct larder_put_options){.ttl_ms = ttl_ms}, &fetch.state);
    else
        larder_fetch_fail(cache, key, key_len, &fetch.state);
    return status;
}

enum larder_status larder_lease(struct larder *cache, const void *key, size_t key_len, void *buf,
                                size_t buf_size, const struct larder_lease_options *options,
                                struct larder_item *item)
{
    struct larder_fetch_state state = {.outer = options && options->no_wait ? NULL : innermost};
    const struct buffer buffer = {buf, buf_size, item};

    return step_and_wait(cache, key, key_len, options, &state, &buffer);
}

enum larder_status larder_release(struct larder *cache, const void *key, size_t key_len,
                                  uint64_t token)
{
    return end_lease(cache, key, key_len, token, LEASE_RELEASED);
}

enum larder_status larder_scan_with_leases(struct larder *cache, uint64_t *cursor, void *key,
                                           size_t *key_len, struct larder_item *item, bool *leased)
{
    struct larder_item unwanted_item;
    bool unwanted_flag;

    return IN_ARENA(cache, lease_scan(arena, cursor, key, key_len, item ? item : &unwanted_item,
                                      leased ? leased : &unwanted_flag));
}

enum larder_status larder_break_lease(struct larder *cache, const void *key, size_t key_len)
{
    return cache->is_view ? view_refuse()
                          : CHANGE_KEY(cache, key, key_len, lease_break(arena, subject));
}
