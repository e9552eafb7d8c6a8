/* Operations on strings and counters, and on keys of any type. */
#include <inttypes.h>
#include <stdio.h>

#include "rig/operation.h"

#define SMALL (40 + act->number % 7 * 60)
#define BIG 3000   /* A few chunks. */
#define HUGE 40000 /* Several segments, so its writer must declare a big write. */

static enum larder_status put(struct act *act, size_t length, enum larder_when when,
                              uint64_t ttl_ms)
{
    unsigned char value[HUGE];

    pattern_fill(value, length, act->number);
    return larder_put(SUBJECT, value, length,
                      &(struct larder_put_options){.when = when,
                                                   .flags = (uint16_t)act->number,
                                                   .ttl_ms = ttl_ms,
                                                   .token = *act->token,
                                                   .note = act->number % 2 * act->number});
}

OPERATION(set, STRINGS | LEASES)
{
    return put(act, SMALL, LARDER_ALWAYS, 0);
}

/* With no option and no note, so that its record has a short header. */
OPERATION(set_plain, STRINGS | COUNTERS)
{
    char digits[24];

    return larder_set(SUBJECT, digits, (size_t)sprintf(digits, "%" PRIu64, act->number), 0);
}

OPERATION(set_big, STRINGS)
{
    return put(act, BIG, LARDER_ALWAYS, 0);
}

OPERATION(set_huge, 0)
{
    return put(act, HUGE, LARDER_ALWAYS, 0);
}

OPERATION(set_brief, STRINGS | LEASES | READS_CLOCK)
{
    return put(act, SMALL, LARDER_ALWAYS, BRIEF_MS);
}

OPERATION(set_big_brief, STRINGS | LEASES | READS_CLOCK)
{
    return put(act, BIG, LARDER_ALWAYS, BRIEF_MS);
}

/* Compresses to about half, or for odd numbers to one record. */
OPERATION(set_repetitive, STRINGS)
{
    unsigned char value[2 * BIG];

    for (size_t at = 0; at < sizeof value; at += 200)
        pattern_fill(value + at, 200, act->number + (act->number % 2 ? 0 : at / 400));
    return larder_set(SUBJECT, value, sizeof value, 0);
}

/* Sets as `set` or `set_big` does, and requires that it evicts nothing. */
OPERATION(set_safely, 0)
{
    unsigned char value[BIG];
    size_t length = act->number % 2 ? SMALL : BIG;
    struct larder_eviction eviction = {.forbidden = true};

    pattern_fill(value, length, act->number);

    enum larder_status status =
        larder_put(SUBJECT, value, length, &(struct larder_put_options){.eviction = &eviction});
    REQUIRE(eviction.count == 0);
    return status;
}

OPERATION(add, STRINGS | LEASES)
{
    return put(act, SMALL, LARDER_IF_ABSENT, 0);
}

OPERATION(add_plain, STRINGS)
{
    return larder_add(SUBJECT, &act->number, sizeof act->number, 0);
}

/* A note keeps it off the fast path. */
OPERATION(add_noted, 0)
{
    return larder_put(SUBJECT, "", 0,
                      &(struct larder_put_options){LARDER_IF_ABSENT, .note = act->number});
}

OPERATION(add_big, STRINGS)
{
    return put(act, BIG, LARDER_IF_ABSENT, 0);
}

OPERATION(replace, STRINGS)
{
    return put(act, SMALL, LARDER_IF_PRESENT, LONG_MS);
}

OPERATION(cas, STRINGS | COUNTERS)
{
    return put(act, SMALL, LARDER_IF_UNCHANGED, 0);
}

OPERATION(append, STRINGS)
{
    unsigned char more[700];
    size_t length;

    pattern_fill(more, sizeof more, act->number);
    return saw(act, larder_append(SUBJECT, more, sizeof more, &length), &length, sizeof length);
}

/* A counter stays one. */
OPERATION(append_digit, COUNTERS)
{
    size_t length;

    return saw(act, larder_append(SUBJECT, S("7"), &length), &length, sizeof length);
}

OPERATION(get, STRINGS | COUNTERS | LEASES)
{
    unsigned char value[VALUE_MAX];
    struct larder_item item;

    return saw_item(act, larder_read(SUBJECT, value, sizeof value, &item), &item, value);
}

/* The cleaner may drop an expired value at any time, so a stale one is reported as a miss. */
OPERATION(get_stale, STRINGS | COUNTERS | LEASES)
{
    unsigned char value[VALUE_MAX];
    struct larder_item item;
    enum larder_status status = larder_read_stale(SUBJECT, value, sizeof value, UINT64_MAX, &item);

    return status == LARDER_OK && item.stale ? LARDER_MISS : saw_item(act, status, &item, value);
}

OPERATION(get_batch, STRINGS | COUNTERS)
{
    unsigned char value[VALUE_MAX];
    struct larder_entry entry = {
        .key = act->key, .key_len = strlen(act->key), .value = value, .value_size = sizeof value};

    larder_get_many(act->cache, &entry, 1);
    return saw(act, entry.status, value, entry.value_len);
}

/* Long enough to cross from one chunk into the next. */
OPERATION(get_range, STRINGS | COUNTERS)
{
    unsigned char part[1500];
    size_t copied = 0;
    enum larder_status status = larder_read_range(SUBJECT, (int64_t)(act->number % 4) * 900 - 900,
                                                  part, sizeof part, &copied, NULL);

    return saw(act, status, part, copied);
}

OPERATION(swap, STRINGS | COUNTERS | LEASES)
{
    unsigned char value[BIG], old[VALUE_MAX];
    size_t length = act->number % 2 ? SMALL : BIG;
    struct larder_item item;
    bool found;

    pattern_fill(value, length, act->number);

    enum larder_status status =
        larder_swap(SUBJECT, value, length, NULL, &(struct larder_buffer){old, .size = sizeof old},
                    &item, &found);
    return status == LARDER_OK && found ? saw_item(act, status, &item, old) : status;
}

OPERATION(read_token, STRINGS | COUNTERS)
{
    unsigned char value[VALUE_MAX];
    struct larder_item item;
    enum larder_status status = larder_read_token(SUBJECT, value, sizeof value, &item);

    if (status == LARDER_OK)
        *act->token = item.token;
    return saw_item(act, status, &item, value);
}

OPERATION(take, STRINGS | COUNTERS | LEASES)
{
    unsigned char value[VALUE_MAX];
    struct larder_item item;

    return saw_item(act, larder_take(SUBJECT, value, sizeof value, &item), &item, value);
}

static enum larder_status incr(struct act *act, uint64_t ttl_ms)
{
    int64_t sum;

    return saw(act, larder_incr(SUBJECT, (int64_t)act->number, ttl_ms, &sum), &sum, sizeof sum);
}

OPERATION(incr, COUNTERS)
{
    return incr(act, 0);
}

/* Often a cell cannot hold the sum, so the counter goes back to text. */
OPERATION(incr_far, COUNTERS)
{
    int64_t sum, delta = act->number % 2 ? INT64_MAX / 2 : INT64_MIN / 2;

    return saw(act, larder_incr(SUBJECT, delta, 0, &sum), &sum, sizeof sum);
}

/* The sum is whole, so a counter stays one. */
OPERATION(incr_float, COUNTERS)
{
    double sum;

    return saw(act, larder_incr_float(SUBJECT, (double)act->number, NULL, &sum), &sum, sizeof sum);
}

OPERATION(incr_brief, COUNTERS | READS_CLOCK)
{
    return incr(act, BRIEF_MS);
}

OPERATION(fill, LEASES | CHAINED)
{
    return put(act, act->number % 3 ? SMALL : BIG, LARDER_IF_LEASED, 0);
}

OPERATION(exists, FAMILIES)
{
    return larder_exists(SUBJECT);
}

OPERATION(touch, FAMILIES)
{
    return larder_touch(SUBJECT, act->number % 2 ? LONG_MS : 0);
}

OPERATION(touch_brief, FAMILIES | READS_CLOCK)
{
    return larder_touch(SUBJECT, BRIEF_MS);
}

/* Gives a lifetime to a key that has none, or removes a key that has one. */
OPERATION(expire, FAMILIES)
{
    return act->number % 2 ? larder_expire(SUBJECT, LONG_MS, LARDER_EXPIRE_NX)
                           : larder_expire(SUBJECT, 0, LARDER_EXPIRE_XX);
}

OPERATION(del_if, STRINGS | COUNTERS)
{
    return larder_del_if(SUBJECT, *act->token);
}

OPERATION(del, FAMILIES)
{
    return larder_del(SUBJECT);
}

/* It is not atomic with a write of the key, so the scheduler does not draw it. */
OPERATION(del_prefix, 0)
{
    return larder_del_prefix(SUBJECT, NULL);
}

OPERATION(clear, WIPES)
{
    return larder_clear(act->cache);
}

OPERATION(tick, FAMILIES | TICKS)
{
    *world.now += 2 * BRIEF_MS * 1000;
    return LARDER_OK;
}
