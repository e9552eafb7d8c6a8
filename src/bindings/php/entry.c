/* apcu_entry(): one worker computes a missing key under a lease, and the others wait for it. */
#include "extension.h"

#define PAUSE_MIN_US 50
#define PAUSE_MAX_US 5000

static enum larder_status try_lease(struct larder *cache, const void *key, size_t key_len,
                                    void *buf, size_t buf_size, struct larder_item *item)
{
    struct larder_lease_options options = {
        .lease_ms = lifetime_ms(APCU_G(lease_time)),
        .no_wait = true,
    };

    return larder_lease(cache, key, key_len, buf, buf_size, &options, item);
}

/* Does what the engine does between two instructions: a time limit, or a signal handler. */
static void serve_interrupts(void)
{
    if (!zend_atomic_bool_exchange(&EG(vm_interrupt), false))
        return;
    if (zend_atomic_bool_load(&EG(timed_out)))
        zend_timeout();
    if (zend_interrupt_function)
        zend_interrupt_function(EG(current_execute_data));
}

/*
 * Waits here rather than in the library, which no error may jump out of. Gives LARDER_EXISTS if
 * the lease is this request's own, held by an outer call or a suspended fiber: no wait would end.
 */
static enum larder_status read_or_lease(const struct key *key, struct larder_item *item,
                                        zval *value)
{
    for (useconds_t pause = PAUSE_MIN_US;; pause = MIN(2 * pause, PAUSE_MAX_US)) {
        enum larder_status status = value_read(key, try_lease, item, value);

        /* A value that PHP cannot read would have every caller compute, for as long as it lasts. */
        if (status == LARDER_WRONG_TYPE && !EG(exception) &&
            larder_del(key->cache, key->bytes, key->len) == LARDER_OK)
            continue;
        if (status != LARDER_EXISTS || zend_hash_str_exists(&APCU_G(leases), key->bytes, key->len))
            return status;
        usleep(pause);
        serve_interrupts();
        if (EG(exception))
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

struct lease {
    uint64_t token;
    pid_t holder; /* A child that is forked in the callback must not give up its parent's. */
};

static void release(const char *key, size_t key_len, const struct lease *lease)
{
    if (lease->holder == getpid())
        larder_release(APCU_G(cache), key, key_len, lease->token);
}

static void end_lease(const struct key *key, const struct lease *lease, bool filled)
{
    zend_hash_str_del(&APCU_G(leases), key->bytes, key->len);
    if (!filled)
        release(key->bytes, key->len, lease);
}

/* An exception or exit() returns from the callback. A fatal error or a time limit jumps out. */
static void compute_leased(struct computation *computation, const struct key *key, uint64_t token,
                           zval *value)
{
    struct larder_put_options options = {.when = LARDER_IF_LEASED, .token = token};
    struct lease lease = {token, getpid()};

    zend_hash_str_update_mem(&APCU_G(leases), key->bytes, key->len, &lease, sizeof lease);
    /* clang-format off */
    zend_try {
        end_lease(key, &lease,
                  compute(computation, value) && value_write(key, value, computation->ttl, &options));
    } zend_catch {
        end_lease(key, &lease, false);
        zend_bailout();
    } zend_end_try();
    /* clang-format on */
}

PHP_FUNCTION(apcu_entry)
{
    struct computation computation = {0};
    struct larder_item item;
    struct key key;

    ZEND_PARSE_PARAMETERS_START(2, 3)
    Z_PARAM_STR(computation.name)
    Z_PARAM_FUNC(computation.call, computation.callee)
    Z_PARAM_OPTIONAL
    Z_PARAM_LONG(computation.ttl)
    ZEND_PARSE_PARAMETERS_END();

    if (!key_make_to_write(&key, computation.name)) {
        /* Disabled, APCu gives null. A cache that only fails must not change the answer. */
        if (settings_enabled())
            compute(&computation, return_value);
        return;
    }

    enum larder_status status = read_or_lease(&key, &item, return_value);
    if (status == LARDER_MISS)
        compute_leased(&computation, &key, item.token, return_value);
    else if (!succeeded(status) && !EG(exception) && compute(&computation, return_value))
        value_write(&key, return_value, computation.ttl,
                    &(struct larder_put_options){.when = LARDER_IF_ABSENT});
}

/* After a fatal error, fibers that were suspended in a callback never run again. */
void entry_end_request(void)
{
    struct lease *lease;
    zend_string *key;

    ZEND_HASH_FOREACH_STR_KEY_PTR(&APCU_G(leases), key, lease)
    {
        release(ZSTR_VAL(key), ZSTR_LEN(key), lease);
    }
    ZEND_HASH_FOREACH_END();
    zend_hash_clean(&APCU_G(leases));
}
