#include "collections/members.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define BATCH 2000

uint64_t member_number(const struct larder_member *member)
{
    REQUIRE(member->length >= MEMBER_LEN);
    return strtoull(member->bytes, NULL, 10);
}

/* The bytes follow the array, in the same allocation. */
static struct larder_member *make(uint64_t first, uint64_t end, size_t length)
{
    struct larder_member *members = malloc((end - first) * (sizeof *members + length) + 1);
    char *bytes = (char *)(members + (end - first));

    REQUIRE(members);
    for (uint64_t n = first; n < end; n++, bytes += length) {
        sprintf(bytes, "%010" PRIu64, n);
        memset(bytes + MEMBER_LEN, 'a' + (int)(n % 26), length - MEMBER_LEN);
        members[n - first] = (struct larder_member){bytes, length, bytes, length, (double)n, {0}};
    }
    return members;
}

enum larder_status members_add(struct larder *cache, const char *key, enum larder_type type,
                               uint64_t first, uint64_t end, size_t length)
{
    struct larder_member *members = make(first, end, length);
    enum larder_status status =
        type == LARDER_ZSET
            ? larder_zadd(cache, S(key), members, end - first, 0, NULL)
            : (type == LARDER_HASH   ? larder_hset
               : type == LARDER_LIST ? larder_rpush
                                     : larder_sadd)(cache, S(key), members, end - first, NULL);

    free(members);
    return status;
}

enum larder_status members_remove(struct larder *cache, const char *key, enum larder_type type,
                                  uint64_t first, uint64_t end, size_t length)
{
    if (type == LARDER_LIST)
        return larder_ltrim(cache, S(key), (int64_t)(end - first), -1);

    struct larder_member *members = make(first, end, length);
    enum larder_status status =
        (type == LARDER_HASH  ? larder_hdel
         : type == LARDER_SET ? larder_srem
                              : larder_zrem)(cache, S(key), members, end - first, NULL);

    free(members);
    return status;
}

void members_fill(struct larder *cache, const char *key, enum larder_type type, uint64_t count,
                  size_t length)
{
    for (uint64_t first = 0; first < count; first += BATCH)
        OK(members_add(cache, key, type, first, MIN(first + BATCH, count), length));
}

enum larder_status members_read(struct larder *cache, const char *key, enum larder_type type,
                                struct larder_members *members)
{
    if (type == LARDER_HASH || type == LARDER_SET)
        return (type == LARDER_HASH ? larder_hgetall : larder_smembers)(cache, S(key), members);
    return (type == LARDER_LIST ? larder_lrange : larder_zrange)(cache, S(key), 0, -1, members);
}

enum larder_status members_scan(struct larder *cache, const char *key, enum larder_type type,
                                uint64_t *cursor, uint64_t count, struct larder_members *members)
{
    return (type == LARDER_HASH   ? larder_hscan
            : type == LARDER_LIST ? larder_lscan
            : type == LARDER_SET  ? larder_sscan
                                  : larder_zscan)(cache, S(key), cursor, count, members);
}

uint64_t assert_consecutive(const struct larder_members *members, enum larder_type type)
{
    bool *seen = calloc(members->count + 1, sizeof *seen);
    uint64_t lowest = UINT64_MAX;

    REQUIRE(seen);
    for (size_t i = 0; i < members->count; i++)
        lowest = MIN(lowest, member_number(&members->at[i]));
    for (size_t i = 0; i < members->count; i++) {
        const struct larder_member *member = &members->at[i];
        const char *bytes = member->bytes;
        uint64_t n = member_number(member);

        REQUIRE(n - lowest < members->count && !seen[n - lowest]);
        seen[n - lowest] = true;
        REQUIRE(strspn(bytes + MEMBER_LEN, (char[]){(char)('a' + n % 26), 0}) ==
                member->length - MEMBER_LEN);
        REQUIRE(type != LARDER_HASH || strcmp(member->value, bytes) == 0);
        REQUIRE(type != LARDER_ZSET || member->score == (double)n);
        REQUIRE(type == LARDER_HASH || type == LARDER_SET || n - lowest == i);
    }
    free(seen);
    return lowest;
}

struct larder_item item_of(struct larder *cache, const char *key)
{
    struct larder_item item = {0};

    return larder_peek(cache, S(key), NULL, 0, &item) == LARDER_OK ? item : (struct larder_item){0};
}
