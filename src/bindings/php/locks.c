/*
 * Locks. The library gives one to a process, but a worker outlives its request. So each request
 * notes the locks that it takes, and releases what is left of them when it ends.
 */
#include "extension.h"

#define SWEEP_MIN 64

static int forget_if_lost(zval *fence)
{
    const zend_string *name = ((Bucket *)fence)->key;
    struct larder_holder holder;
    enum larder_status status =
        larder_lock_holder(APCU_G(cache), ZSTR_VAL(name), ZSTR_LEN(name), &holder);
    bool lost =
        status == LARDER_OK ? holder.fence != (uint64_t)Z_LVAL_P(fence) : status == LARDER_MISS;

    return lost ? ZEND_HASH_APPLY_REMOVE : ZEND_HASH_APPLY_KEEP;
}

/*
 * The table is outside memory_limit, so no fatal error comes between taking a lock and noting it.
 * It is swept each time that it doubles, since a daemon may leave any number of locks to run out.
 */
static void remember(const struct key *name, uint64_t fence)
{
    HashTable *locks = &APCU_G(locks);
    zval number;

    if (zend_hash_num_elements(locks) >= SWEEP_MIN + 2 * APCU_G(locks_after_sweep)) {
        zend_hash_apply(locks, forget_if_lost);
        APCU_G(locks_after_sweep) = zend_hash_num_elements(locks);
    }
    ZVAL_LONG(&number, (zend_long)fence);
    zend_hash_str_update(locks, name->bytes, name->len, &number);
}

/* A call with an earlier fence says nothing of the lock that has been taken since. */
static void forget(const struct key *name, zend_long fence)
{
    const zval *noted = zend_hash_str_find(&APCU_G(locks), name->bytes, name->len);

    if (noted && Z_LVAL_P(noted) == fence)
        zend_hash_str_del(&APCU_G(locks), name->bytes, name->len);
}

PHP_FUNCTION(larder_lock)
{
    struct larder_wait wait = {0};
    struct larder_lock_options options = {0};
    enum larder_status status;
    double ttl = 0, timeout = 0;
    uint64_t timeout_ms, fence;
    zend_string *given;
    struct key name;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|dd", &given, &timeout, &ttl) == FAILURE ||
        !duration_ms(2, timeout, &timeout_ms) || !duration_ms(3, ttl, &options.ttl_ms))
        RETURN_THROWS();
    if (!key_make_or_warn(&name, given))
        RETURN_FALSE;

    uint64_t deadline = wait_deadline(timeout_ms);
    options.wait = timeout_ms ? &wait : NULL;
    do
        status = larder_lock(name.cache, name.bytes, name.len, &options, &fence);
    while (status == LARDER_EXISTS && wait_to_retry(name.cache, &wait, deadline));

    if (status == LARDER_EXISTS || !succeeded_or_warn(status))
        RETURN_FALSE;
    remember(&name, fence);
    RETURN_LONG((zend_long)fence);
}

PHP_FUNCTION(larder_unlock)
{
    zend_string *given;
    zend_long fence;
    struct key name;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "Sl", &given, &fence) == FAILURE)
        RETURN_THROWS();
    if (!key_make_or_warn(&name, given))
        RETURN_FALSE;

    enum larder_status status = larder_unlock(name.cache, name.bytes, name.len, (uint64_t)fence);
    if (status == LARDER_OK || status == LARDER_NOT_HELD)
        forget(&name, fence);
    RETURN_BOOL(status != LARDER_NOT_HELD && succeeded_or_warn(status));
}

PHP_FUNCTION(larder_extend_lock)
{
    zend_string *given;
    zend_long fence;
    struct key name;
    uint64_t ttl_ms;
    double ttl;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "Sld", &given, &fence, &ttl) == FAILURE ||
        !duration_ms(3, ttl, &ttl_ms))
        RETURN_THROWS();
    if (!key_make_or_warn(&name, given))
        RETURN_FALSE;

    enum larder_status status =
        larder_extend_lock(name.cache, name.bytes, name.len, (uint64_t)fence, ttl_ms, false);
    RETURN_BOOL(status != LARDER_NOT_HELD && succeeded_or_warn(status));
}

/*
 * A forked child inherits the table, and the library refuses to release its parent's locks. A busy
 * cache is tried until it answers, or an idle worker would keep the lock for good.
 */
static int release(zval *fence)
{
    const zend_string *name = ((Bucket *)fence)->key;

    while (larder_unlock(APCU_G(cache), ZSTR_VAL(name), ZSTR_LEN(name),
                         (uint64_t)Z_LVAL_P(fence)) == LARDER_BUSY)
        continue;
    return ZEND_HASH_APPLY_REMOVE;
}

void locks_end_request(void)
{
    zend_hash_apply(&APCU_G(locks), release);
    APCU_G(locks_after_sweep) = 0;
}
