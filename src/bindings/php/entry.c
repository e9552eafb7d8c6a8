/* apcu_entry(). The library decides who computes and who waits, and PHP does the sleeping. */
#include "extension.h"

/*
 * A fetch whose callback is running, or is in a suspended fiber. Neither can progress while this
 * request waits, so all are linked through state.outer, newest first. It is on the heap, since a
 * fiber's stack may be freed without being unwound.
 */
struct fetch {
    struct larder_fetch_state state; /* First, so that state.outer can be cast to a struct fetch. */
    size_t key_len;
    char key[];
};

static struct fetch *outer_of(const struct fetch *fetch)
{
    return (struct fetch *)fetch->state.outer;
}

static struct fetch *fetch_begin(const struct key *key, const struct larder_fetch_state *state)
{
    struct fetch *fetch = pemalloc(sizeof *fetch + key->len, true);

    *fetch = (struct fetch){*state, key->len};
    memcpy(fetch->key, key->bytes, key->len);
    return APCU_G(fetches) = fetch;
}

/* Unlinks and frees a fetch, failing it unless its result was stored. Fibers end in any order. */
static void fetch_end(struct fetch *fetch)
{
    larder_fetch_fail(APCU_G(cache), fetch->key, fetch->key_len, &fetch->state);
    if (APCU_G(fetches) == fetch)
        APCU_G(fetches) = outer_of(fetch);
    for (struct fetch *inner = APCU_G(fetches); inner; inner = outer_of(inner))
        if (outer_of(inner) == fetch)
            inner->state.outer = fetch->state.outer;
    pefree(fetch, true);
}

bool entry_is_computing(const struct key *key)
{
    for (const struct fetch *fetch = APCU_G(fetches); fetch; fetch = outer_of(fetch))
        if (fetch->key_len == key->len && memcmp(fetch->key, key->bytes, key->len) == 0)
            return true;
    return false;
}

/* As in APCu, when a key's callback asks for that key, the inner result is the one kept. */
static struct larder_fetch_state *lease_holder(struct fetch *fetch)
{
    struct fetch *holder = fetch;

    for (struct fetch *outer = outer_of(fetch); outer; outer = outer_of(outer))
        if (outer->key_len == fetch->key_len && memcmp(outer->key, fetch->key, fetch->key_len) == 0)
            holder = outer;
    return &holder->state;
}

static enum larder_status step(const struct key *key, struct larder_fetch_state *state, zval *value)
{
    struct larder_lease_options lease = {.lease_ms = lifetime_ms(APCU_G(lease_time))};
    struct larder_read_options options = {
        .mode = LARDER_AS_FETCH_STEP, .fetch = state, .lease = &lease};
    struct larder_item item;

    state->outer = (struct larder_fetch_state *)APCU_G(fetches);
    return value_read(key, &options, &item, value);
}

static enum larder_status look_up(const struct key *key, struct larder_fetch_state *state,
                                  zval *value)
{
    for (;;) {
        enum larder_status status = step(key, state, value);

        if (EG(exception) || (status != LARDER_EXISTS && status != LARDER_WRONG_TYPE))
            return status;
        /*
         * Replace a value that PHP cannot decode, or every caller would compute until it expired.
         */
        if (status == LARDER_WRONG_TYPE)
            larder_fetch_reject(state);
        if (!(status == LARDER_EXISTS ? wait_to_retry(key->cache, &state->wait, WAIT_FOREVER)
                                      : serve_interrupts()))
            return status;
    }
}

struct computation {
    zend_string *name;
    zend_fcall_info call;
    zend_fcall_info_cache callee;
    zend_long ttl;
};

static bool compute(struct computation *computation, zval *value)
{
    zval argument;

    ZVAL_STR(&argument, computation->name);
    computation->call.params = &argument;
    computation->call.param_count = 1;
    computation->call.retval = value;
    zend_call_function(&computation->call, &computation->callee);
    if (Z_ISREF_P(value))
        zend_unwrap_reference(value);
    return !EG(exception);
}

static bool store_result(const struct key *key, const char *bytes, size_t len,
                         struct larder_put_options *options, void *fetch)
{
    return succeeded(larder_fetch_store(key->cache, key->bytes, key->len, bytes, len, options,
                                        lease_holder(fetch)));
}

/* An exception or exit() returns from the callback. A fatal error or a time limit jumps out. */
static void compute_and_store(struct computation *computation, const struct key *key,
                              struct fetch *fetch, zval *value)
{
    /* clang-format off */
    zend_try {
        if (compute(computation, value) && computation->ttl >= 0)
            value_write(key, value, computation->ttl, store_result, fetch);
    } zend_catch {
        fetch_end(fetch);
        zend_bailout();
    } zend_end_try();
    /* clang-format on */
    fetch_end(fetch);
}

PHP_FUNCTION(apcu_entry)
{
    struct computation computation = {0};
    struct larder_fetch_state state = {0};
    struct key key;

    ZEND_PARSE_PARAMETERS_START(2, 3)
    Z_PARAM_STR(computation.name)
    Z_PARAM_FUNC(computation.call, computation.callee)
    Z_PARAM_OPTIONAL
    Z_PARAM_LONG(computation.ttl)
    ZEND_PARSE_PARAMETERS_END();

    if (!key_make_to_write(&key, computation.name)) {
        /*
         * When disabled, APCu returns null. If the cache has only failed, still run the callback.
         */
        if (settings_enabled())
            compute(&computation, return_value);
        return;
    }

    enum larder_status status = look_up(&key, &state, return_value);
    if (status == LARDER_MISS)
        compute_and_store(&computation, &key, fetch_begin(&key, &state), return_value);
    else if (!succeeded(status) && !EG(exception))
        compute(&computation, return_value);
}

/* After a fatal error, fibers that were suspended in a callback never run again. */
void entry_end_request(void)
{
    while (APCU_G(fetches))
        fetch_end(APCU_G(fetches));
}
