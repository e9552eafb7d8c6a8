/*
 * APCu reports when an item was made and the TTL that it was given. The cache knows only the time
 * left, so the item's note holds both:
 *
 *   63                32 31                 0
 *   | seconds since 1970 | TTL in seconds    |
 */
#include "extension.h"

uint64_t lifetime_ms(zend_long seconds)
{
    uint64_t ms;

    return __builtin_mul_overflow(MAX(seconds, 0), 1000, &ms) ? UINT64_MAX : ms;
}

bool duration_ms(uint32_t argument, double seconds, uint64_t *ms)
{
    double rounded = seconds * 1000 + 0.5;

    if (!(seconds >= 0)) {
        zend_argument_value_error(argument, "must be 0 or more seconds");
        return false;
    }
    /* 0 has a meaning of its own, so nothing is rounded down to it. */
    *ms = rounded >= 0x1p64 ? UINT64_MAX : MAX((uint64_t)rounded, (uint64_t)(seconds > 0));
    return true;
}

uint64_t lifetime_note(zend_long ttl)
{
    return (uint64_t)time(NULL) << 32 | MIN((uint64_t)MAX(ttl, 0), UINT32_MAX);
}

struct lifetime lifetime_of(const struct larder_item *item)
{
    /* A note with a time in 1970 has nginx's flags, and one past 2105 has a date of Rails'. */
    if (item->note >> 33 && item->note >> 52 != 0xfff)
        return (struct lifetime){(zend_long)(item->note >> 32), (uint32_t)item->note};

    /*
     * PHP did not store this item. Scripts add creation time and TTL to get the expiry time, so
     * make that sum right.
     */
    uint64_t left = item->ttl_ms / 1000 + (item->ttl_ms % 1000 != 0);
    return (struct lifetime){time(NULL), (zend_long)left};
}
