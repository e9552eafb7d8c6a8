/* Seeded random operations, against a plain array of what each key should hold. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/cache.h"

#define KEYS 300
#define STEPS 40000
#define VALUE_MAX (64 * KIB)
#define HOUR 3600000

static const struct setup {
    uint64_t size;
    const char *policy;
    uint64_t compress_above;
    bool evicts; /* The values do not all fit, so any key may have gone. */
    bool resizes;
} setups[] = {
    {8 * MIB, "noeviction", 0, false, false}, {8 * MIB, "noeviction", 64, false, false},
    {4 * MIB, "noeviction", 0, false, true},  {1 * MIB, "adaptive", 0, true, false},
    {1 * MIB, "clock", 200, true, false},     {1 * MIB, "allkeys-lru", 0, true, true},
    {1 * MIB, "allkeys-lfu", 0, true, false}, {1 * MIB, "allkeys-random", 0, true, false},
    {1 * MIB, "adaptive", 20000, true, true},
};

static struct entry {
    bool present, timed;
    uint16_t flags;
    uint64_t token; /* 0 if none has been read since the last write. */
    size_t length;
    unsigned char value[2 * VALUE_MAX];
} model[KEYS];

static const struct setup *setup;
static struct larder *cache;
static uint64_t seed;
static unsigned char value[VALUE_MAX], buffer[2 * VALUE_MAX];

static uint64_t below(uint64_t bound)
{
    return draw(&seed) % bound;
}

/* Mostly short. Some are numbers, and some compress. */
static size_t make_value(void)
{
    size_t length = below(below(6) ? 300 : VALUE_MAX);

    if (below(6) == 0)
        return (size_t)sprintf((char *)value, "%d", (int)below(2000) - 1000);
    pattern_fill(value, length, seed);
    if (below(2))
        for (size_t i = 0; i < length; i++)
            value[i] = (unsigned char)(i % 50 ? 'a' + i % 7 : value[i]);
    return length;
}

static void note_write(struct entry *entry, size_t offset, size_t length)
{
    memcpy(entry->value + offset, value, length);
    entry->length = offset + length;
    entry->present = true;
    entry->token = 0;
}

static void note_absent(struct entry *entry)
{
    entry->present = entry->timed = false;
    entry->length = entry->token = entry->flags = 0;
}

/* An eviction may come between any two steps, or in the midst of a write's own search for space. */
static void note_miss(struct entry *entry)
{
    REQUIRE(!entry->present || setup->evicts);
    note_absent(entry);
}

static void compare(struct entry *entry, enum larder_status status, const struct larder_item *item)
{
    if (status == LARDER_MISS) {
        note_miss(entry);
        return;
    }
    OK(status);
    REQUIRE(entry->present && item->length == entry->length && item->flags == entry->flags);
    REQUIRE((item->ttl_ms > 0) == entry->timed && item->ttl_ms <= HOUR);
    REQUIRE(memcmp(buffer, entry->value, entry->length) == 0);
}

static void step_get(uint64_t n, struct entry *entry)
{
    struct larder_item item;

    compare(entry,
            (below(2) ? larder_read : larder_peek)(cache, KEY(n), buffer, sizeof buffer, &item),
            &item);
}

static void step_token(uint64_t n, struct entry *entry)
{
    struct larder_item item;

    compare(entry, larder_read_token(cache, KEY(n), buffer, sizeof buffer, &item), &item);
    if (entry->present) {
        REQUIRE(item.token && (!entry->token || item.token == entry->token));
        entry->token = item.token;
    }
}

static void step_take(uint64_t n, struct entry *entry)
{
    struct larder_item item;

    compare(entry, larder_take(cache, KEY(n), buffer, sizeof buffer, &item), &item);
    note_absent(entry);
}

static void step_put(uint64_t n, struct entry *entry)
{
    size_t length = make_value();
    struct larder_put_options options = {
        .when = below(2) ? LARDER_ALWAYS : (enum larder_when)below(LARDER_IF_LEASED),
        .flags = (uint16_t)below(65536),
        .keep_ttl = !setup->evicts && below(4) == 0,
        .ttl_ms = below(2) * HOUR,
        .token = entry->token + (below(4) == 0),
    };
    bool token_right = entry->token && options.token == entry->token;
    enum larder_status status = larder_put(cache, KEY(n), value, length, &options);

    if (status == LARDER_MISS || (status == LARDER_OK && options.when == LARDER_IF_ABSENT))
        note_miss(entry);
    if (options.when == LARDER_IF_ABSENT && entry->present)
        EXPECT(LARDER_EXISTS, status);
    else if (options.when >= LARDER_IF_PRESENT && !entry->present)
        EXPECT(LARDER_MISS, status);
    else
        EXPECT(options.when == LARDER_IF_UNCHANGED && !token_right ? LARDER_CHANGED : LARDER_OK,
               status);
    if (status != LARDER_OK)
        return;
    if (!options.keep_ttl || !entry->present)
        entry->timed = options.ttl_ms > 0;
    entry->flags = options.flags;
    note_write(entry, 0, length);
}

static void step_append(uint64_t n, struct entry *entry)
{
    size_t length = make_value(), total;

    if (entry->length >= VALUE_MAX || length == 0)
        return;
    OK(larder_append(cache, KEY(n), value, length, &total));
    if (total == length && entry->length > 0)
        note_miss(entry);
    if (setup->evicts && entry->present && entry->length == 0)
        OK(larder_del(cache, KEY(n))), note_absent(entry); /* Whether it was evicted is unknown. */
    else
        note_write(entry, entry->length, length);
    REQUIRE(!entry->present || total == entry->length);
}

static void step_incr(uint64_t n, struct entry *entry)
{
    char text[32] = "", again[32];
    int64_t result;

    if (entry->length < sizeof text)
        memcpy(text, entry->value, entry->length);

    long long number = strtoll(text, NULL, 10);
    bool numeric = (size_t)sprintf(again, "%lld", number) == entry->length && !strcmp(again, text);
    enum larder_status status = larder_incr(cache, KEY(n), 7, HOUR, &result);
    if (status == LARDER_NOT_INTEGER) {
        REQUIRE(entry->present && !numeric);
        return;
    }
    OK(status);

    struct larder_item item;
    OK(larder_peek(cache, KEY(n), NULL, 0, &item));
    if (!entry->present || !numeric || item.flags != entry->flags) {
        note_miss(entry);
        entry->flags = LARDER_FLAGS_INTEGER;
        entry->timed = true;
        number = 0;
    }
    REQUIRE(result == number + 7 || (setup->evicts && result == 7));
    note_write(entry, 0, (size_t)sprintf((char *)value, "%" PRId64, result));
    entry->timed = setup->evicts ? item.ttl_ms > 0 : entry->timed;
}

static void step_touch(uint64_t n, struct entry *entry)
{
    bool timed = below(2);
    enum larder_status status = larder_touch(cache, KEY(n), timed ? HOUR : 0);

    if (status == LARDER_MISS)
        note_miss(entry);
    EXPECT(entry->present ? LARDER_OK : LARDER_MISS, status);
    entry->timed = entry->present && timed;
}

static void step_del(uint64_t n, struct entry *entry)
{
    enum larder_status status = larder_del(cache, KEY(n));

    if (status == LARDER_MISS)
        note_miss(entry);
    EXPECT(entry->present ? LARDER_OK : LARDER_MISS, status);
    note_absent(entry);
}

/* A scan, the gauge and the model agree on which keys there are. */
static void audit(void)
{
    char key[LARDER_KEY_MAX + 1];
    bool seen[KEYS] = {0};
    uint64_t cursor = 0, count = 0;
    struct larder_item item;
    size_t length;

    while (larder_scan(cache, &cursor, key, &length, &item) == LARDER_OK) {
        key[length] = '\0';

        uint64_t n = strtoull(strchr(key, ':') + 1, NULL, 10);
        REQUIRE(n < KEYS && !seen[n] && model[n].present && item.length == model[n].length);
        seen[n] = true;
        count++;
    }
    for (uint64_t n = 0; n < KEYS; n++)
        if (!seen[n])
            note_miss(&model[n]);
    ck_assert_uint_eq(stats_of(cache).items, count);
    assert_sound(cache);
}

static void step_rarely(void)
{
    audit();
    if (setup->resizes)
        OK(larder_resize(cache, setup->size + below(4) * setup->size));
    if (below(4) == 0) {
        OK(larder_clear(cache));
        for (uint64_t n = 0; n < KEYS; n++)
            note_absent(&model[n]);
    }
}

TEST_EACH(behaves_as_a_map, COUNT(setups))
{
    static void (*const steps[])(uint64_t, struct entry *) = {
        step_get,   step_get,  step_get,    step_put,  step_put,   step_put, step_put,
        step_token, step_take, step_append, step_incr, step_touch, step_del,
    };

    setup = &setups[_i];
    seed = (uint64_t)_i;
    cache = cache_open("test", &(struct larder_options){.size = setup->size,
                                                        .policy = setup->policy,
                                                        .compress_above = setup->compress_above});
    for (unsigned step = 1; step <= STEPS; step++) {
        uint64_t n = below(KEYS);

        steps[below(COUNT(steps))](n, &model[n]);
        if (step % 4000 == 0)
            step_rarely();
    }

    struct larder_stats stats = stats_of(cache);
    ck_assert_uint_gt(stats.cleanings, 0);
    ck_assert_int_eq(stats.evictions > 0, setup->evicts);
}
