/* larder_rate_limit(). */
#include "extension.h"

static double seconds_of(uint64_t ms)
{
    return ms == UINT64_MAX ? ZEND_INFINITY : (double)ms / 1000;
}

static bool check_count(uint32_t argument, zend_long count)
{
    if (count < 0)
        zend_argument_value_error(argument, "must be 0 or more");
    return count >= 0;
}

PHP_FUNCTION(larder_rate_limit)
{
    struct larder_verdict verdict;
    zend_long limit, cost = 1;
    uint64_t period_ms;
    zend_string *name;
    struct key key;
    double period;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "Sld|l", &name, &limit, &period, &cost) == FAILURE ||
        !check_count(2, limit) || !check_count(4, cost))
        RETURN_THROWS();
    if (!(period > 0)) {
        zend_argument_value_error(3, "must be more than 0 seconds");
        RETURN_THROWS();
    }
    if (!duration_ms(3, period, &period_ms))
        RETURN_THROWS();
    if (!key_make_or_warn(&key, name) ||
        !succeeded_or_warn(larder_rate_limit(key.cache, key.bytes, key.len, (uint64_t)limit,
                                             period_ms, (uint64_t)cost, &verdict)))
        RETURN_FALSE;

    array_init(return_value);
    add_assoc_bool(return_value, "allowed", verdict.allowed);
    add_assoc_long(return_value, "remaining", (zend_long)verdict.remaining);
    add_assoc_double(return_value, "retry_after", seconds_of(verdict.retry_after_ms));
}
