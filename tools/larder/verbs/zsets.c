/* The verbs on sorted sets. */
#include "cli/command.h"
#include "verbs/floats.h"
#include "verbs/members.h"
#include "verbs/scans.h"

#define LIMIT_USAGE "[LIMIT offset count]"
#define RANGE_USAGE LIMIT_USAGE " [WITHSCORES]"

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
        reply_score(r->reply, *score);
    else
        reply_nil(r->reply);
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
    reply_count(r->reply, added);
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

static void zmscore(struct request *r)
{
    double score = 0;

    reply_begin(r->reply, REPLY_ARRAY, r->words.count - 2);
    for (size_t n = 2; n < r->words.count; n++)
        answer_score(r, larder_zscore(KEY(r), WORD(r, n), &score), &score);
}

static void zrandmember(struct request *r)
{
    answer_random(r, larder_zrandmember, "withscores", WITH_SCORES);
}

/* Reads [name or (name. For - and +, it leaves the bytes NULL and gives the sign. */
static char word_name(struct request *r, size_t n, const void **bytes, size_t *length, bool *open)
{
    const char *text = word_text(r, n);

    if (word_is(r, n, "-") || word_is(r, n, "+"))
        return *text;
    if (*text != '[' && *text != '(')
        refuse(r, "ERR min or max not valid string range item");
    *bytes = text + 1;
    *length = r->words.at[n].length - 1;
    *open = *text == '(';
    return 0;
}

static struct larder_names word_names(struct request *r, size_t min, size_t max)
{
    static const struct larder_names none = {.max = "", .max_open = true};
    struct larder_names names = {0};
    char low = word_name(r, min, &names.min, &names.min_len, &names.min_open);
    char high = word_name(r, max, &names.max, &names.max_len, &names.max_open);

    return low == '+' || high == '-' ? none : names;
}

static void by_names(struct request *r)
{
    struct larder_names names = word_names(r, 2, 3);
    uint64_t count = 0;

    done(r, r->verb->by_names(KEY(r), &names, &count));
    reply_count(r->reply, count);
}

static void by_scores(struct request *r)
{
    struct larder_scores scores = word_scores(r, 2, 3);
    uint64_t count = 0;

    done(r, r->verb->by_scores(KEY(r), &scores, &count));
    reply_count(r->reply, count);
}

static void rank(struct request *r)
{
    uint64_t index = 0;

    if (done(r, r->verb->rank(KEY(r), WORD(r, 2), &index)))
        reply_count(r->reply, index);
    else
        reply_nil(r->reply);
}

/* How a range is read. CHOOSABLE is for ZRANGE, whose options select the others. */
enum { REVERSED = 1, BY_SCORE = 2, BY_NAME = 4, CHOOSABLE = 8 };

struct range {
    int64_t how, offset, limit;
    unsigned with;
};

static struct range read_range(struct request *r)
{
    struct range range = {.how = r->verb->how, .limit = -1, .with = WITH_NAMES | NESTED_IN_RESP3};

    for (size_t n = 4; n < r->words.count; n++) {
        int choice = word_is(r, n, "rev") * REVERSED + word_is(r, n, "byscore") * BY_SCORE +
                     word_is(r, n, "bylex") * BY_NAME;
        int rivals = choice == REVERSED ? REVERSED : BY_SCORE | BY_NAME;

        if (word_is(r, n, "withscores")) {
            range.with |= WITH_SCORES;
        } else if (word_is(r, n, "limit") && n + 2 < r->words.count) {
            range.offset = word_integer(r, ++n);
            range.limit = word_integer(r, ++n);
        } else if (choice && (range.how & (CHOOSABLE | rivals)) == CHOOSABLE) {
            range.how |= choice;
        } else {
            refuse_syntax(r);
        }
    }
    if (range.limit != -1 && !(range.how & (BY_SCORE | BY_NAME)))
        refuse(r, "ERR syntax error, LIMIT is only supported in combination with either BYSCORE "
                  "or BYLEX");
    if (range.with & WITH_SCORES && range.how & BY_NAME)
        refuse(r, "ERR syntax error, WITHSCORES not supported in combination with BYLEX");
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
    } else if (range.how & BY_NAME) {
        struct larder_names names = reversed ? word_names(r, 3, 2) : word_names(r, 2, 3);

        status = (reversed ? larder_zrevrangebylex : larder_zrangebylex)(
            KEY(r), &names, range.offset, range.limit, &r->members);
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
    reply_count(r->reply, removed);
}

static void zpop(struct request *r)
{
    answer_members(r, r->verb->pop(KEY(r), optional_count(r), &r->members),
                   WITH_NAMES | WITH_SCORES | (r->words.count > 2 ? NESTED_IN_RESP3 : 0));
}

const struct verb zset_verbs[] = {
    {"zadd", 3, MANY, WRITES, ONE_KEY,
     "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]", zadd},
    {"zincrby", 3, 3, WRITES, ONE_KEY, "key increment member", zincrby},
    {"zscore", 2, 2, READS, ONE_KEY, "key member", zscore},
    {"zmscore", 2, MANY, READS | STEPS, ONE_KEY, "key member [member ...]", zmscore},
    {"zrem", 2, MANY, WRITES, ONE_KEY, "key member [member ...]", run_change,
     .change = larder_zrem},
    {"zcard", 1, 1, READS, ONE_KEY, "key", run_length, .length = larder_zcard},
    {"zcount", 3, 3, READS, ONE_KEY, "key min max", by_scores, .by_scores = larder_zcount},
    {"zlexcount", 3, 3, READS, ONE_KEY, "key min max", by_names, .by_names = larder_zlexcount},
    {"zrank", 2, 2, READS, ONE_KEY, "key member", rank, .rank = larder_zrank},
    {"zrevrank", 2, 2, READS, ONE_KEY, "key member", rank, .rank = larder_zrevrank},
    {"zrange", 3, MANY, READS, ONE_KEY, "key start stop [BYSCORE | BYLEX] [REV] " RANGE_USAGE,
     zrange, .how = CHOOSABLE},
    {"zrevrange", 3, MANY, READS, ONE_KEY, "key start stop [WITHSCORES]", zrange, .how = REVERSED},
    {"zrangebyscore", 3, MANY, READS, ONE_KEY, "key min max " RANGE_USAGE, zrange, .how = BY_SCORE},
    {"zrevrangebyscore", 3, MANY, READS, ONE_KEY, "key max min " RANGE_USAGE, zrange,
     .how = BY_SCORE | REVERSED},
    {"zrangebylex", 3, MANY, READS, ONE_KEY, "key min max " LIMIT_USAGE, zrange, .how = BY_NAME},
    {"zrevrangebylex", 3, MANY, READS, ONE_KEY, "key max min " LIMIT_USAGE, zrange,
     .how = BY_NAME | REVERSED},
    {"zremrangebyrank", 3, 3, WRITES, ONE_KEY, "key start stop", zremrangebyrank},
    {"zremrangebyscore", 3, 3, WRITES, ONE_KEY, "key min max", by_scores,
     .by_scores = larder_zremrangebyscore},
    {"zremrangebylex", 3, 3, WRITES, ONE_KEY, "key min max", by_names,
     .by_names = larder_zremrangebylex},
    {"zpopmin", 1, MANY, WRITES, ONE_KEY, "key [count]", zpop, .pop = larder_zpopmin},
    {"zpopmax", 1, MANY, WRITES, ONE_KEY, "key [count]", zpop, .pop = larder_zpopmax},
    {"zrandmember", 1, MANY, READS, ONE_KEY, "key [count [WITHSCORES]]", zrandmember},
    {"zscan", 2, MANY, READS, ONE_KEY, "key " SCAN_USAGE, run_zscan},
    {0},
};
