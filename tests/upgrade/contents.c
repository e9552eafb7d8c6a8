#include "upgrade/contents.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"

#define BATCH 64

static enum larder_status add_batch(struct client client, enum larder_type type, const char *key,
                                    const struct larder_member *members, size_t count)
{
    switch (type) {
    case LARDER_HASH:
        return CALL(client, hset, S(key), members, count, NULL);
    case LARDER_LIST:
        return CALL(client, rpush, S(key), members, count, NULL);
    case LARDER_SET:
        return CALL(client, sadd, S(key), members, count, NULL);
    default:
        return CALL(client, zadd, S(key), members, count, 0, NULL);
    }
}

/* Scores are often equal, and long members begin alike, so that their last bytes order them. */
enum larder_status add_members(struct client client, enum larder_type type, const char *key,
                               uint64_t first, uint64_t count, size_t length)
{
    static const double scores[] = {0, -1.5, 7, INFINITY, -INFINITY, 1e-300};
    size_t batch = length > KIB ? 1 : BATCH;
    char *bytes = calloc(batch, length);
    enum larder_status status = LARDER_OK;
    struct larder_member members[BATCH];

    REQUIRE(bytes && length >= sizeof(uint32_t));
    for (uint64_t done = 0; status == LARDER_OK && done < count; done += batch) {
        size_t size = count - done < batch ? count - done : batch;

        for (size_t i = 0; i < size; i++) {
            uint32_t n = (uint32_t)(first + done + i);
            char *member = bytes + i * length;

            pattern_fill(member, length, length);
            memcpy(member + length - sizeof n, &n, sizeof n);
            members[i] = (struct larder_member){.bytes = member,
                                                .length = length,
                                                .value = member + n % 3,
                                                .value_len = n % 5 ? length - n % 3 : 0,
                                                .score = n % 2 ? n : scores[n / 2 % COUNT(scores)]};
        }
        status = add_batch(client, type, key, members, size);
    }
    free(bytes);
    return status;
}

static void fill_with_strings(struct client client)
{
    static const size_t lengths[] = {0, 1, 31, 100, 1280, 1281, 4096, 5000, 70000, 200000};
    static char value[200000], long_key[LARDER_KEY_MAX];
    int64_t number;

    for (uint64_t n = 0; n < 4 * COUNT(lengths); n++) {
        size_t length = lengths[n / 4];
        struct larder_put_options options = {.flags = (uint16_t)(n * 1657),
                                             .ttl_ms = n % 3 ? 0 : HOUR_MS + n,
                                             .note = n % 5 < 2 ? UINT64_MAX - n : 0};

        pattern_fill(value, length, n);
        for (size_t at = 0; n % 2 && at < length; at++)
            value[at] = (char)('a' + (at / 50 + n) % 26);
        OK(CALL(client, put, KEY(n), value, length, &options));
    }
    memset(long_key, 'k', sizeof long_key);
    OK(CALL(client, set, long_key, sizeof long_key, value, 1200, 0));
    OK(CALL(client, set, "", 0, S("no key"), 0));
    OK(CALL(client, set, "\0\xff\n", 3, S("binary key"), 0));
    OK(CALL(client, incr, S("counter"), -42, 0, &number));
    for (size_t i = 0; i < 10; i++)
        OK(CALL(client, append, S("appended"), value + i, 3000, NULL));
    OK(CALL(client, set, S("replaced"), value, 50000, 0));
    OK(CALL(client, set, S("replaced"), S("new"), 0));
    OK(CALL(client, set, S("deleted"), S("old"), 0));
    OK(CALL(client, del, S("deleted")));
}

void fill_with_everything(struct client client)
{
    static const struct {
        uint64_t count;
        size_t length;
    } shapes[] = {{1, 4},    {9, 10},  {70, 8},  {3000, 12}, {40, 126},
                  {40, 127}, {9, 352}, {9, 353}, {3, 9000}};
    struct larder_members popped = {0};
    char key[32];

    fill_with_strings(client);
    for (enum larder_type type = LARDER_HASH; type <= LARDER_ZSET; type++) {
        for (size_t i = 0; i < COUNT(shapes); i++) {
            snprintf(key, sizeof key, "type %d shape %zu", type, i);
            OK(add_members(client, type, key, 0, shapes[i].count, shapes[i].length));
            if (i % 2)
                OK(CALL(client, touch, S(key), HOUR_MS));
        }
    }
    OK(add_members(client, LARDER_LIST, "queue", 0, 500, 20));
    OK(add_members(client, LARDER_LIST, "queue", 500, 5, 2000));
    OK(CALL(client, lpop, S("queue"), 130, &popped));
    OK(CALL(client, lpush, S("queue"), popped.at, 100, NULL));
    OK(CALL(client, lpush, S("queue"), &(struct larder_member){.bytes = ""}, 1, NULL));
    client.calls->members_free(&popped);
}

static enum larder_status fill_once(struct client client, enum filler filler, uint64_t n,
                                    const char *value, size_t value_max)
{
    enum larder_type type = LARDER_HASH + n % 4;
    enum larder_status status = LARDER_OK;

    switch (filler) {
    case FILLER_TINY:
        return CALL(client, set, &n, 4, value, 1, 0);
    case FILLER_MEDIUM:
        return CALL(client, set, KEY(n), value + n % 100, 100 + n * 37 % 1100, 0);
    case FILLER_HUGE:
        return CALL(client, set, KEY(n), value, value_max >> n / 2 % 10, 0);
    case FILLER_SMALL_COLLECTIONS:
        return add_members(client, type, item_key(n).text, 0, 1 + n % 90, 10);
    case FILLER_HUGE_COLLECTIONS:
        for (uint64_t first = 0; status == LARDER_OK; first += BATCH)
            status = add_members(client, type, item_key(n).text, first, BATCH, 24);
        return status == LARDER_TOO_BIG ? LARDER_OK : status;
    default:
        return add_members(client, type, item_key(n % 40).text, n, 1, 400 + n * 37 % 3000);
    }
}

void fill_to_the_brim(struct client client, enum filler filler)
{
    struct larder_stats stats = {0};
    struct larder_info info;

    OK(CALL(client, info, &info));

    char *value = malloc(info.value_max);
    REQUIRE(value);
    pattern_fill(value, info.value_max, filler);
    for (uint64_t n = 0, refusals = 0; refusals < 20 && stats.evictions <= stats.items; n++) {
        enum larder_status status = fill_once(client, filler, n, value, info.value_max);

        REQUIRE(status == LARDER_OK || status == LARDER_FULL);
        refusals += status == LARDER_FULL;
        if (n < 100 || n % 100 == 0)
            OK(CALL(client, stats, &stats));
    }
    free(value);
}

static uint64_t digest_members(struct client client, const void *key, size_t key_len,
                               enum larder_type type)
{
    struct larder_members members = {0};
    bool ordered = type == LARDER_LIST || type == LARDER_ZSET;
    uint64_t digest = 0;

    OK(type == LARDER_HASH   ? CALL(client, hgetall, key, key_len, &members)
       : type == LARDER_SET  ? CALL(client, smembers, key, key_len, &members)
       : type == LARDER_LIST ? CALL(client, lrange, key, key_len, 0, -1, &members)
                             : CALL(client, zrange, key, key_len, 0, -1, &members));
    /* A hash or a set of a few short members also keeps them in insertion order. */
    ordered |= members.count < 10 && members.at[0].length < 20;
    for (size_t i = 0; i < members.count; i++) {
        const struct larder_member *member = &members.at[i];
        uint64_t hash = XXH3_64bits_withSeed(member->bytes, member->length, ordered ? i : 0);

        hash = XXH3_64bits_withSeed(member->value, member->value_len, hash);
        digest += XXH3_64bits_withSeed(&member->score, sizeof member->score, hash);
    }
    client.calls->members_free(&members);
    return digest;
}

static uint64_t digest_string(struct client client, const void *key, size_t key_len, size_t length)
{
    char *value = malloc(length + 1);
    struct larder_item item;

    REQUIRE(value);
    OK(CALL(client, peek, key, key_len, value, length, &item));

    uint64_t digest = XXH3_64bits(value, length);
    free(value);
    return digest;
}

struct inventory inventory_of(struct client client)
{
    struct inventory inventory = {0};
    char key[LARDER_KEY_MAX];
    struct larder_item item;
    enum larder_status status;
    uint64_t cursor = 0;
    size_t key_len;

    while ((status = CALL(client, scan, &cursor, key, &key_len, &item)) == LARDER_OK) {
        uint64_t facts[] = {item.type,
                            item.flags,
                            item.note,
                            item.length,
                            item.ttl_ms != 0,
                            item.type == LARDER_STRING
                                ? digest_string(client, key, key_len, item.length)
                                : digest_members(client, key, key_len, item.type)};

        inventory.items++;
        inventory.digest += XXH3_64bits_withSeed(facts, sizeof facts, XXH3_64bits(key, key_len));
    }
    EXPECT(LARDER_MISS, status);
    return inventory;
}

void assert_holds(struct larder *cache, struct inventory expected)
{
    struct inventory found = inventory_of((struct client){&this_release, cache});

    ck_assert_uint_eq(found.items, expected.items);
    ck_assert_uint_eq(found.digest, expected.digest);
    assert_sound(cache);
}
