/* The calls on sorted sets. */
#include <math.h>

#include "api/collection.h"
#include "api/member.h"
#include "types/zset.h"

static enum larder_status refuse_nan(void)
{
    return fail(LARDER_INVALID, "a score or a bound is NaN; give a number, or an infinity");
}

static enum larder_status check_members(const struct larder_member *members, size_t count,
                                        unsigned flags)
{
    const unsigned compared = LARDER_ZADD_GT | LARDER_ZADD_LT;

    if (flags >= 2 * LARDER_ZADD_CH || (flags & compared) == compared ||
        (flags & LARDER_ZADD_NX && flags & (LARDER_ZADD_XX | compared)))
        return fail(LARDER_INVALID, "the flags are unknown or contradict each other; give NX "
                                    "without XX, GT or LT, and GT without LT");
    for (size_t i = 0; i < count; i++)
        if (isnan(members[i].score))
            return refuse_nan();
    return LARDER_OK;
}

static enum larder_status check_scores(const struct larder_scores *scores)
{
    return isnan(scores->min) || isnan(scores->max) ? refuse_nan() : CHECK_RESERVE(scores, scores);
}

enum larder_status larder_zadd(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *members, size_t count, unsigned flags,
                               uint64_t *added)
{
    enum larder_status status = check_members(members, count, flags);

    if (status != LARDER_OK)
        return status;
    return ON_COLLECTION(cache, key, key_len, added, zset_add(it, flags), .type = LARDER_ZSET,
                         .access = ACCESS_WRITE, .given = members, .count = count);
}

enum larder_status larder_zincrby(struct larder *cache, const void *key, size_t key_len,
                                  const void *member, size_t member_len, double delta,
                                  unsigned flags, double *score)
{
    const struct larder_member given = {.bytes = member, .length = member_len, .score = delta};
    double sum = 0;
    enum larder_status status = check_members(&given, 1, flags);

    if (status == LARDER_OK)
        status =
            ON_COLLECTION(cache, key, key_len, NULL, zset_incr(it, flags, &sum),
                          .type = LARDER_ZSET, .access = ACCESS_WRITE, .given = &given, .count = 1);
    if (status == LARDER_OK && score)
        *score = sum;
    return status;
}

enum larder_status larder_zscore(struct larder *cache, const void *key, size_t key_len,
                                 const void *member, size_t member_len, double *score)
{
    const struct text name = text_of(member, member_len);
    uint64_t order = 0;
    enum larder_status status = member_read_quickly(cache, key, key_len, LARDER_ZSET, member,
                                                    member_len, &order, sizeof order, NULL);
    double found = zset_score_of(order);

    if (caa_unlikely(status == AGAIN))
        status = ON_COLLECTION(cache, key, key_len, NULL, zset_score(it, &name, &found),
                               .type = LARDER_ZSET, .access = ACCESS_READ);
    if (status == LARDER_OK && score)
        *score = found;
    return status;
}

enum larder_status larder_zrem(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *members, size_t count, uint64_t *removed)
{
    return ON_COLLECTION(cache, key, key_len, removed, zset_remove_given(it), .type = LARDER_ZSET,
                         .access = ACCESS_SHRINK, .given = members, .count = count);
}

enum larder_status larder_zcard(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *length)
{
    return call_length(cache, key, key_len, LARDER_ZSET, ACCESS_READ, length);
}

enum larder_status larder_zcount(struct larder *cache, const void *key, size_t key_len,
                                 const struct larder_scores *scores, uint64_t *count)
{
    return check_scores(scores) != LARDER_OK
               ? LARDER_INVALID
               : ON_COLLECTION(cache, key, key_len, count,
                               collection_answer(it, zset_scored(it, scores).count),
                               .type = LARDER_ZSET, .access = ACCESS_READ);
}

static enum larder_status rank_from(struct larder *cache, const void *key, size_t key_len,
                                    enum side side, const void *member, size_t member_len,
                                    uint64_t *rank)
{
    const struct text name = text_of(member, member_len);

    return ON_COLLECTION(cache, key, key_len, rank, zset_rank(it, &name, side), .type = LARDER_ZSET,
                         .access = ACCESS_READ);
}

enum larder_status larder_zrank(struct larder *cache, const void *key, size_t key_len,
                                const void *member, size_t member_len, uint64_t *rank)
{
    return rank_from(cache, key, key_len, LEFT, member, member_len, rank);
}

enum larder_status larder_zrevrank(struct larder *cache, const void *key, size_t key_len,
                                   const void *member, size_t member_len, uint64_t *rank)
{
    return rank_from(cache, key, key_len, RIGHT, member, member_len, rank);
}

static enum larder_status range(struct larder *cache, const void *key, size_t key_len,
                                enum side side, int64_t start, int64_t stop,
                                struct larder_members *members)
{
    return ON_COLLECTION(cache, key, key_len, NULL,
                         zset_give(it, zset_run(it, start, stop, side), side), .type = LARDER_ZSET,
                         .access = ACCESS_READ, .members = members);
}

enum larder_status larder_zrange(struct larder *cache, const void *key, size_t key_len,
                                 int64_t start, int64_t stop, struct larder_members *members)
{
    return range(cache, key, key_len, LEFT, start, stop, members);
}

enum larder_status larder_zrevrange(struct larder *cache, const void *key, size_t key_len,
                                    int64_t start, int64_t stop, struct larder_members *members)
{
    return range(cache, key, key_len, RIGHT, start, stop, members);
}

static enum larder_status range_by_score(struct larder *cache, const void *key, size_t key_len,
                                         enum side side, const struct larder_scores *scores,
                                         int64_t offset, int64_t limit,
                                         struct larder_members *members)
{
    if (check_scores(scores) != LARDER_OK)
        return members_finish(members, LARDER_INVALID);
    return ON_COLLECTION(
        cache, key, key_len, NULL,
        zset_give(it, run_limit(zset_scored(it, scores), offset, limit, side), side),
        .type = LARDER_ZSET, .access = ACCESS_READ, .members = members);
}

enum larder_status larder_zrangebyscore(struct larder *cache, const void *key, size_t key_len,
                                        const struct larder_scores *scores, int64_t offset,
                                        int64_t limit, struct larder_members *members)
{
    return range_by_score(cache, key, key_len, LEFT, scores, offset, limit, members);
}

enum larder_status larder_zrevrangebyscore(struct larder *cache, const void *key, size_t key_len,
                                           const struct larder_scores *scores, int64_t offset,
                                           int64_t limit, struct larder_members *members)
{
    return range_by_score(cache, key, key_len, RIGHT, scores, offset, limit, members);
}

enum larder_status larder_zremrangebyrank(struct larder *cache, const void *key, size_t key_len,
                                          int64_t start, int64_t stop, uint64_t *removed)
{
    return ON_COLLECTION(cache, key, key_len, removed,
                         zset_remove_run(it, collection_run(it, start, stop)), .type = LARDER_ZSET,
                         .access = ACCESS_SHRINK);
}

enum larder_status larder_zremrangebyscore(struct larder *cache, const void *key, size_t key_len,
                                           const struct larder_scores *scores, uint64_t *removed)
{
    return check_scores(scores) != LARDER_OK
               ? LARDER_INVALID
               : ON_COLLECTION(cache, key, key_len, removed,
                               zset_remove_run(it, zset_scored(it, scores)), .type = LARDER_ZSET,
                               .access = ACCESS_SHRINK);
}

enum larder_status larder_zlexcount(struct larder *cache, const void *key, size_t key_len,
                                    const struct larder_names *names, uint64_t *count)
{
    return CHECK_RESERVE(names, names) != LARDER_OK
               ? LARDER_INVALID
               : ON_COLLECTION(cache, key, key_len, count,
                               collection_answer(it, zset_named(it, names).count),
                               .type = LARDER_ZSET, .access = ACCESS_READ);
}

static enum larder_status range_by_name(struct larder *cache, const void *key, size_t key_len,
                                        enum side side, const struct larder_names *names,
                                        int64_t offset, int64_t limit,
                                        struct larder_members *members)
{
    if (CHECK_RESERVE(names, names) != LARDER_OK)
        return members_finish(members, LARDER_INVALID);
    return ON_COLLECTION(cache, key, key_len, NULL,
                         zset_give(it, run_limit(zset_named(it, names), offset, limit, side), side),
                         .type = LARDER_ZSET, .access = ACCESS_READ, .members = members);
}

enum larder_status larder_zrangebylex(struct larder *cache, const void *key, size_t key_len,
                                      const struct larder_names *names, int64_t offset,
                                      int64_t limit, struct larder_members *members)
{
    return range_by_name(cache, key, key_len, LEFT, names, offset, limit, members);
}

enum larder_status larder_zrevrangebylex(struct larder *cache, const void *key, size_t key_len,
                                         const struct larder_names *names, int64_t offset,
                                         int64_t limit, struct larder_members *members)
{
    return range_by_name(cache, key, key_len, RIGHT, names, offset, limit, members);
}

enum larder_status larder_zremrangebylex(struct larder *cache, const void *key, size_t key_len,
                                         const struct larder_names *names, uint64_t *removed)
{
    return CHECK_RESERVE(names, names) != LARDER_OK
               ? LARDER_INVALID
               : ON_COLLECTION(cache, key, key_len, removed,
                               zset_remove_run(it, zset_named(it, names)), .type = LARDER_ZSET,
                               .access = ACCESS_SHRINK);
}

enum larder_status larder_zrandmember(struct larder *cache, const void *key, size_t key_len,
                                      int64_t count, struct larder_members *members)
{
    return ON_COLLECTION(cache, key, key_len, NULL, zset_draw(it, count), .type = LARDER_ZSET,
                         .access = ACCESS_READ, .members = members);
}

static enum larder_status pop(struct larder *cache, const void *key, size_t key_len, enum side side,
                              uint64_t count, struct larder_members *popped)
{
    return ON_COLLECTION(cache, key, key_len, NULL, zset_pop(it, side, count), .type = LARDER_ZSET,
                         .access = ACCESS_SHRINK, .members = popped);
}

enum larder_status larder_zpopmin(struct larder *cache, const void *key, size_t key_len,
                                  uint64_t count, struct larder_members *popped)
{
    return pop(cache, key, key_len, LEFT, count, popped);
}

enum larder_status larder_zpopmax(struct larder *cache, const void *key, size_t key_len,
                                  uint64_t count, struct larder_members *popped)
{
    return pop(cache, key, key_len, RIGHT, count, popped);
}

enum larder_status larder_zscan(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *cursor, uint64_t count, struct larder_members *members)
{
    return ON_COLLECTION(cache, key, key_len, cursor, zset_scan(it, *cursor, count),
                         .type = LARDER_ZSET, .access = ACCESS_LOOK, .members = members);
}
