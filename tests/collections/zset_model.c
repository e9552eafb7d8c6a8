/* Sorted sets against a sorted array. */
#include <math.h>
#include <sys/param.h>

#include "collections/model.h"

static struct scored {
    double score;
    unsigned name;
} sorted[NAMES];
static uint64_t length;

static uint64_t zset_length(void)
{
    return length;
}

/* Draws a score, with many ties. */
static double some_score(void)
{
    static const double odd[] = {INFINITY, -INFINITY, -0.0, 1e308, -5e-324};

    return below(20) == 0 ? odd[below(COUNT(odd))]
           : below(2)     ? (double)below(3) - 1
                          : ((double)below(2000) - 1000) / 8;
}

/* Returns the set's length if the member is absent. */
static uint64_t rank_of(unsigned name)
{
    uint64_t rank = 0;

    while (rank < length && sorted[rank].name != name)
        rank++;
    return rank;
}

static void cut(uint64_t at, uint64_t count)
{
    length -= count;
    memmove(sorted + at, sorted + at + count, (length - at) * sizeof *sorted);
}

static void put(unsigned name, double score)
{
    uint64_t at = rank_of(name);

    cut(at, at < length);
    for (at = length++; at > 0 && (sorted[at - 1].score > score ||
                                   (sorted[at - 1].score == score && sorted[at - 1].name > name));
         at--)
        sorted[at] = sorted[at - 1];
    sorted[at] = (struct scored){score, name};
}

static unsigned some_flags(void)
{
    static const unsigned flags[] = {LARDER_ZADD_NX,
                                     LARDER_ZADD_XX,
                                     LARDER_ZADD_GT,
                                     LARDER_ZADD_LT,
                                     LARDER_ZADD_XX | LARDER_ZADD_GT,
                                     LARDER_ZADD_XX | LARDER_ZADD_LT};

    return (below(2) ? flags[below(COUNT(flags))] : 0) | (below(2) ? LARDER_ZADD_CH : 0);
}

static bool ruled_out(unsigned flags, uint64_t rank, double score)
{
    if (rank == length)
        return flags & LARDER_ZADD_XX;
    return flags & LARDER_ZADD_NX || (flags & LARDER_ZADD_GT && score <= sorted[rank].score) ||
           (flags & LARDER_ZADD_LT && score >= sorted[rank].score);
}

static void add(void)
{
    struct larder_member given[GIVEN_MAX];
    size_t count = some_count();
    unsigned flags = some_flags();
    uint64_t wanted = 0, answer;

    for (size_t i = 0; i < count; i++) {
        unsigned name = some_name();
        uint64_t rank = rank_of(name);

        given[i] = names[name];
        given[i].score = some_score();
        if (ruled_out(flags, rank, given[i].score))
            continue;
        wanted +=
            rank == length || (flags & LARDER_ZADD_CH && sorted[rank].score != given[i].score);
        put(name, given[i].score);
    }
    OK(larder_zadd(K, given, count, flags, &answer));
    REQUIRE(answer == wanted);
}

static void incr(unsigned name)
{
    unsigned flags = some_flags();
    uint64_t rank = rank_of(name);
    double delta = some_score(), sum = delta + (rank < length ? sorted[rank].score : 0), answer;
    enum larder_status wanted = ruled_out(flags, rank, sum) ? LARDER_MISS
                                : isnan(sum)                ? LARDER_INVALID
                                                            : LARDER_OK;

    EXPECT(wanted, larder_zincrby(K, names[name].bytes, names[name].length, delta, flags, &answer));
    if (wanted == LARDER_OK) {
        REQUIRE(answer == sum);
        put(name, sum);
    }
}

static void remove_some(void)
{
    struct larder_member given[GIVEN_MAX];
    size_t count = some_count();
    uint64_t before = length, answer;

    for (size_t i = 0; i < count; i++) {
        unsigned name = length && below(4) ? sorted[below(length)].name : some_name();
        uint64_t rank = rank_of(name);

        given[i] = names[name];
        cut(rank, rank < length);
    }
    OK(larder_zrem(K, given, count, &answer));
    REQUIRE(answer == before - length);
}

static void look_up(unsigned name)
{
    const struct larder_member *member = &names[name];
    uint64_t rank = rank_of(name), up, down;
    enum larder_status wanted = rank < length ? LARDER_OK : LARDER_MISS;
    double score;

    EXPECT(wanted, larder_zscore(K, member->bytes, member->length, &score));
    EXPECT(wanted, larder_zrank(K, member->bytes, member->length, &up));
    EXPECT(wanted, larder_zrevrank(K, member->bytes, member->length, &down));
    REQUIRE(rank == length ||
            (score == sorted[rank].score && up == rank && down == length - 1 - rank));
}

/* If `reversed`, `first` counts from the highest rank. */
static void assert_got(uint64_t first, uint64_t count, bool reversed)
{
    REQUIRE(got.count == count);
    for (size_t i = 0; i < count; i++) {
        const struct scored *wanted = &sorted[reversed ? length - 1 - first - i : first + i];

        assert_bytes(got.at[i].bytes, got.at[i].length, wanted->name);
        REQUIRE(got.at[i].score == wanted->score);
    }
}

static void by_rank(int64_t start, int64_t stop, bool reversed, bool removes)
{
    uint64_t first, count = span(length, start, stop, &first), answer;

    OK((reversed ? larder_zrevrange : larder_zrange)(K, start, stop, &got));
    assert_got(first, count, reversed);
    if (removes) {
        OK(larder_zremrangebyrank(K, start, stop, &answer));
        REQUIRE(answer == count);
        cut(first, count);
    }
}

static void by_score(bool reversed, bool removes)
{
    struct larder_scores scores = {some_score(), some_score(), below(2), below(2), {0}};
    int64_t offset = (int64_t)below(6) - 1, limit = (int64_t)below(40) - 10;
    uint64_t lower = 0, count = 0, answer;

    for (uint64_t i = 0; i < length; i++)
        if (scores.min_open ? sorted[i].score <= scores.min : sorted[i].score < scores.min)
            lower++;
        else
            count += scores.max_open ? sorted[i].score < scores.max : sorted[i].score <= scores.max;
    OK(larder_zcount(K, &scores, &answer));
    REQUIRE(answer == count);

    uint64_t left = offset < 0 || (uint64_t)offset > count ? 0 : count - (uint64_t)offset;
    OK((reversed ? larder_zrevrangebyscore : larder_zrangebyscore)(K, &scores, offset, limit,
                                                                   &got));
    assert_got((reversed ? length - lower - count : lower) + (uint64_t)offset,
               limit < 0 ? left : MIN(left, (uint64_t)limit), reversed);
    if (removes) {
        OK(larder_zremrangebyscore(K, &scores, &answer));
        REQUIRE(answer == count);
        cut(lower, count);
    }
}

static void pop(bool highest)
{
    size_t count = growing ? 1 : some_count();

    OK((highest ? larder_zpopmax : larder_zpopmin)(K, count, &got));
    assert_got(0, MIN(count, length), highest);
    cut(highest ? length - got.count : 0, got.count);
}

static void step(void)
{
    bool reversed = below(2), removes = !growing && below(10) == 0;
    int64_t start = some_index(length);

    switch (below(14)) {
    case 0:
        look_up(some_name());
        break;
    case 1:
        by_rank(start, some_index(length), reversed, removes);
        break;
    case 2:
        by_score(reversed, removes);
        break;
    case 3:
        incr(some_name());
        break;
    case 4:
        pop(reversed);
        break;
    default:
        ((below(60) > 0) == growing ? add : remove_some)();
    }
}

static void compare(void)
{
    uint64_t answer;

    OK(larder_zcard(K, &answer));
    REQUIRE(answer == length);
    by_rank(0, -1, false, false);
}

TEST_EACH(a_sorted_set_matches_its_model, MODELS)
{
    model_run(&(struct model){step, zset_length, compare}, _i);
}
