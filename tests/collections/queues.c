/* Blocking pops. */
#include "collections/members.h"
#include "support/workers.h"

#define JOBS 4000
#define WORKERS 4

static const struct larder_member keys[] = {{.bytes = "high", .length = 4},
                                            {.bytes = "low", .length = 3}};

TEST_EACH(a_pop_takes_from_the_first_key_that_has_members, 4)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_pop_options options = {.from = (enum larder_pop)_i, .count = 2, .timeout_ms = 10};
    enum larder_type type = _i < LARDER_POP_MIN ? LARDER_LIST : LARDER_ZSET;
    struct larder_members popped = {0};
    size_t which;

    EXPECT(LARDER_MISS, larder_bpop(cache, keys, 2, &options, &which, &popped));
    members_fill(cache, "low", type, 5, MEMBER_LEN);
    members_fill(cache, "high", type, 1, MEMBER_LEN);
    OK(larder_bpop(cache, keys, 2, &options, &which, &popped));
    ck_assert(which == 0 && popped.count == 1);
    OK(larder_bpop(cache, keys, 2, &options, &which, &popped));
    ck_assert(which == 1 && popped.count == 2);
    ck_assert_uint_eq(member_number(popped.at), _i % 2 ? 4 : 0);
    OK(larder_set(cache, S("high"), S("text"), 0));
    EXPECT(LARDER_WRONG_TYPE, larder_bpop(cache, keys, 2, &options, &which, &popped));
    EXPECT(LARDER_INVALID, larder_bpop(cache, keys, 0, &options, &which, &popped));
    larder_members_free(&popped);
}

static unsigned char *seen;
static enum larder_type queue_type;

/* The first worker pushes the jobs, and then a last one for each of the others. */
static void push_or_pop(struct larder *cache, unsigned number)
{
    struct larder_pop_options options = {.from = queue_type == LARDER_LIST ? LARDER_POP_LEFT
                                                                           : LARDER_POP_MIN,
                                         .timeout_ms = UINT64_MAX};
    struct larder_members popped = {0};

    for (uint64_t n = 0; number == 0 && n < JOBS + WORKERS; n++)
        OK(members_add(cache, n < JOBS && n % 3 ? "high" : "low", queue_type, n, n + 1,
                       MEMBER_LEN));
    for (uint64_t n = 0; number > 0 && n < JOBS;) {
        OK(larder_bpop(cache, keys, 2, &options, NULL, &popped));
        n = member_number(popped.at);
        seen[(size_t)number * (JOBS + WORKERS) + n]++;
    }
    larder_members_free(&popped);
}

TEST_EACH(each_job_goes_to_one_waiter, 2)
{
    struct larder *cache = cache_new(4 * MIB, "noeviction");

    queue_type = _i ? LARDER_ZSET : LARDER_LIST;
    seen = shared_memory((size_t)(WORKERS + 1) * (JOBS + WORKERS));
    workers_run(WORKERS + 1, push_or_pop, cache);

    /* A waiter may have met the last job in one queue just after it found the other empty. */
    struct larder_members left = {0};
    OK(members_read(cache, "high", queue_type, &left));
    for (size_t i = 0; i < left.count; i++)
        seen[member_number(&left.at[i])]++;
    larder_members_free(&left);
    for (size_t n = 0; n < JOBS + WORKERS; n++) {
        unsigned takers = 0;

        for (size_t worker = 0; worker <= WORKERS; worker++)
            takers += seen[worker * (JOBS + WORKERS) + n];
        REQUIRE(takers == 1);
    }
}
