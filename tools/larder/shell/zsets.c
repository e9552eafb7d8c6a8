/* The verbs on sorted sets. */
#include "cli/command.h"
#include "shell/members.h"
#include "shell/scans.h"

#define LIMIT_USAGE "[LIMIT offset count] [WITHSCORES]"

/* One more flag, after the LARDER_ZADD_* bits. */
enum { ZADD_INCR = LARDER_ZADD_CH << 1 };

static unsigned word_flag(const struct request *r, size_t n)
{
    static const struct {
        const char *name;
        unsigned flag;
    } flags[] = {{"nx", LARDER_ZADD_NX}, {"xx", LARDER_ZADD_XX}, {"gt", LARDER_ZADD_GT},
                 {"lt", LARDER_ZADD_LT}, {"ch", LARDER_ZADD_CH}, {"incr", ZADD_INCR}};

    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (word_is(r, n, flags[i].name))
            return flags[i].flag;
    return 0;
}

static void check_flags(struct request *r, unsigned flags, size_t pairs)
{
    if ((flags & LARDER_ZADD_NX) && (flags & LARDER_ZADD_XX))
        refuse(r, "ERR XX and NX options at the same time are not compatible");
    if (__builtin_popcount(flags & (LARDER_ZADD_NX | LARDER_ZADD_GT | LARDER_ZADD_LT)) > 1)
        refuse(r, "ERR GT, LT, and/or NX options at the same time are not compatible");
    if ((flags & ZADD_INCR) && pairs > 1)
        refuse(r, "ERR INCR option supports a single increment-element pair");
}

static void answer_score(struct request *r, enum larder_status status, const double *score)
{
    if (status == LARDER_INVALID)
        refuse(r, "ERR resulting score is not a number (NaN)");
    if (done(r, status))
        reply_score(&r->reply, *score);
    else
        reply_nil(&r->reply);
}

static void add_with(struct request *r, unsigned flags)
{
    size_t n = 2;
    uint64_t added = 0;
    double score = 0;

    for (; n < r->words.count && word_flag(r, n); n++)
        flags |= word_flag(r, n);
    size_t pairs = (r->words.count - n) / 2;
    if (!pairs || n + 2 * pairs != r->words.count)
        refuse_syntax(r);
    check_flags(r, flags, pairs);

    if (flags & ZADD_INCR) {
        flags &= ~(unsigned)(ZADD_INCR | LARDER_ZADD_CH);
        answer_score(r, larder_zincrby(KEY(r), WORD(r, n + 1), word_score(r, n), flags, &score),
                     &score);
        return;
    }
    struct larder_member *members = scratch_members(r, pairs);
    for (size_t i = 0; i < pairs; i++, n += 2)
        members[i] = (struct larder_member){WORD(r, n + 1), .score = word_score(r, n)};
    done(r, larder_zadd(KEY(r), members, pairs, flags, &added));
    reply_count(&r->reply, added);
}

static void zadd(struct request *r)
{
    add_with(r, 0);
}

static void zincrby(struct request *r)
{
    add_with(r, ZADD_INCR);
}

static void zscore(struct request *r)
{
    double score = 0;

    answer_score(r, larder_zscore(KEY(r), WORD(r, 2), &score), &score);
}

static void by_scores(struct request *r)
{
    struct larder_scores scores = word_scores(r, 2, 3);
    uint64_t count = 0;

    done(r, r->verb->by_scores(KEY(r), &scores, &count));
    reply_count(&r->reply, count);
}

static void rank(struct request *r)
{
    uint64_t index = 0;

    if (done(r, r->verb->rank(KEY(r), WORD(r, 2), &index)))
        reply_count(&r->reply, index);
    else
        reply_nil(&r->reply);
}

/* How a range is read. CHOOSABLE is for ZRANGE, whose REV and BYSCORE select the other two. */
enum { REVERSED = 1, BY_SCORE = 2, CHOOSABLE = 4 };

struct range {
    int64_t how, offset, limit;
    unsigned with;
};

static struct range read_range(struct request *r)
{
    struct range range = {.how = r->verb->how, .limit = -1, .with = WITH_NAMES};

    for (size_t n = 4; n < r->words.count; n++) {
        int choice = word_is(r, n, "rev") ? REVERSED : word_is(r, n, "byscore") ? BY_SCORE : 0;

        if (word_is(r, n, "withscores")) {
            range.with |= WITH_SCORES;
        } else if (word_is(r, n, "limit") && n + 2 < r->words.count) {
            range.offset = word_integer(r, ++n);
            range.limit = word_integer(r, ++n);
        } else if (choice && (range.how & (CHOOSABLE | choice)) == CHOOSABLE) {
            range.how |= choice;
        } else {
            refuse_syntax(r);
        }
    }
    if (range.limit != -1 && !(range.how & BY_SCORE))
        refuse(r, "ERR syntax error, LIMIT is only supported in combination with either BYSCORE "
                  "or BYLEX");
    return range;
}

static void zrange(struct request *r)
{
    struct range range = read_range(r);
    bool reversed = range.how & REVERSED;
    enum larder_status status;

    if (range.how & BY_SCORE) {
        struct larder_scores scores = reversed ? word_scores(r, 3, 2) : word_scores(r, 2, 3);

        status = (reversed ? larder_zrevrangebyscore : larder_zrangebyscore)(
            KEY(r), &scores, range.offset, range.limit, &r->members);
    } else {
        status = (reversed ? larder_zrevrange : larder_zrange)(KEY(r), word_integer(r, 2),
                                                               word_integer(r, 3), &r->members);
    }
    answer_members(r, status, range.with);
}

static void zremrangebyrank(struct request *r)
{
    uint64_t removed = 0;

    done(r, larder_zremrangebyrank(KEY(r), word_integer(r, 2), word_integer(r, 3), &removed));
    reply_count(&r->reply, removed);
}

static void zpop(struct request *r)
{
    answer_members(r, r->verb->pop(KEY(r), optional_count(r), &r->members),
                   WITH_NAMES | WITH_SCORES);
}

const struct verb zset_verbs[] = {
    {"zadd", 3, MANY, "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]", zadd},
    {"zincrby", 3, 3, "key increment member", zincrby},
    {"zscore", 2, 2, "key member", zscore},
    {"zrem", 2, MANY, "key member [member ...]", run_change, .change = larder_zrem},
    {"zcard", 1, 1, "key", run_length, .length = larder_zcard},
    {"zcount", 3, 3, "key min max", by_scores, .by_scores = larder_zcount},
    {"zrank", 2, 2, "key member", rank, .rank = larder_zrank},
    {"zrevrank", 2, 2, "key member", rank, .rank = larder_zrevrank},
    {"zrange", 3, MANY, "key start stop [BYSCORE] [REV] " LIMIT_USAGE, zrange, .how = CHOOSABLE},
    {"zrevrange", 3, MANY, "key start stop [WITHSCORES]", zrange, .how = REVERSED},
    {"zrangebyscore", 3, MANY, "key min max " LIMIT_USAGE, zrange, .how = BY_SCORE},
    {"zrevrangebyscore", 3, MANY, "key max min " LIMIT_USAGE, zrange, .how = BY_SCORE | REVERSED},
    {"zremrangebyrank", 3, 3, "key start stop", zremrangebyrank},
    {"zremrangebyscore", 3, 3, "key min max", by_scores, .by_scores = larder_zremrangebyscore},
    {"zpopmin", 1, MANY, "key [count]", zpop, .pop = larder_zpopmin},
    {"zpopmax", 1, MANY, "key [count]", zpop, .pop = larder_zpopmax},
    {"zscan", 2, MANY, "key " SCAN_USAGE, run_zscan},
    {0},
};
