/* Changing an integer in place. The key keeps its TTL. */
#include "extension.h"

static void count(INTERNAL_FUNCTION_PARAMETERS, bool down)
{
    zend_long step = 1, ttl = 0;
    zval *success = NULL;
    zend_string *name;
    struct key key;
    int64_t result = 0;

    ZEND_PARSE_PARAMETERS_START(1, 4)
    Z_PARAM_STR(name)
    Z_PARAM_OPTIONAL
    Z_PARAM_LONG(step)
    Z_PARAM_ZVAL(success)
    Z_PARAM_LONG(ttl)
    ZEND_PARSE_PARAMETERS_END();

    int64_t delta = down ? (int64_t)(0 - (uint64_t)step) : step; /* PHP_INT_MIN wraps too. */
    struct larder_incr_options options = {
        .must_exist = ttl < 0,
        .must_be_int = true,
        .wrap = true,
        .ttl_ms = lifetime_ms(ttl),
        .note = lifetime_note(ttl),
    };
    bool counted =
        key_make_to_write(&key, name) &&
        succeeded(larder_incr_with(key.cache, key.bytes, key.len, delta, &options, &result));

    if (success)
        ZEND_TRY_ASSIGN_REF_BOOL(success, counted);
    if (!counted)
        RETURN_FALSE;
    RETURN_LONG(result);
}

PHP_FUNCTION(apcu_inc)
{
    count(INTERNAL_FUNCTION_PARAM_PASSTHRU, false);
}

PHP_FUNCTION(apcu_dec)
{
    count(INTERNAL_FUNCTION_PARAM_PASSTHRU, true);
}

/* Gives LARDER_CHANGED if another write came between the comparison and the swap. */
static enum larder_status try_swap(const struct key *key, const char *old, const char *new)
{
    char found[MAX_LENGTH_OF_LONG];
    struct larder_item item;
    enum larder_status status =
        larder_read_token(key->cache, key->bytes, key->len, found, sizeof found, &item);

    if (status != LARDER_OK)
        return status;
    if (item.flags != LARDER_FLAGS_INTEGER || item.length != strlen(old) ||
        memcmp(found, old, item.length) != 0)
        return LARDER_MISS;

    struct larder_put_options options = {
        .when = LARDER_IF_UNCHANGED,
        .token = item.token,
        .flags = item.flags,
        .note = item.note,
        .keep_ttl = true,
    };
    return larder_put(key->cache, key->bytes, key->len, new, strlen(new), &options);
}

PHP_FUNCTION(apcu_cas)
{
    char old_digits[MAX_LENGTH_OF_LONG + 1], new_digits[MAX_LENGTH_OF_LONG + 1];
    enum larder_status status;
    zend_long old, new;
    zend_string *name;
    struct key key;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "Sll", &name, &old, &new) == FAILURE)
        RETURN_THROWS();
    if (!key_make(&key, name))
        RETURN_FALSE;
    do
        status = try_swap(&key, zend_print_long_to_buf(old_digits + MAX_LENGTH_OF_LONG, old),
                          zend_print_long_to_buf(new_digits + MAX_LENGTH_OF_LONG, new));
    while (status == LARDER_CHANGED);
    RETURN_BOOL(succeeded(status));
}
