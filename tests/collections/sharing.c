/* Real processes on one collection. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collections/members.h"
#include "support/workers.h"

#define K cache, "key", 3
#define WORKERS 4
#define EACH 3000

static enum larder_type type;
static struct larder_members got;
static volatile uint64_t *shared;
static uint64_t strings;       /* How many strings a writer sets in each step. */
static uint64_t stalled_steps; /* How many of the writer's steps a reader's stall lasts. */

static void count_up(struct larder *cache, unsigned number)
{
    char name[16];

    (void)number;
    for (unsigned i = 0; i < EACH; i++) {
        snprintf(name, sizeof name, "%u", i % 300);
        OK(larder_hincrby(cache, S("hash"), S(name), 1, NULL));
        OK(larder_zincrby(cache, S("zset"), S(name), 1, 0, NULL));
    }
}

TEST(no_increment_is_lost)
{
    struct larder *cache = cache_new(2 * MIB, "noeviction");
    uint64_t count;

    workers_run(WORKERS, count_up, cache);
    OK(larder_hgetall(cache, S("hash"), &got));
    ck_assert_uint_eq(got.count, 300);
    for (size_t i = 0; i < got.count; i++)
        ck_assert_str_eq(got.at[i].value, "40");
    OK(larder_zcount(cache, S("zset"), &(struct larder_scores){.min = 40, .max = 40}, &count));
    ck_assert_uint_eq(count, 300);
    assert_sound(cache);
}

/* Even workers produce. The others consume, and see each producer's elements in order. */
static void use_queue(struct larder *cache, unsigned number)
{
    uint64_t next[WORKERS] = {0};

    for (uint64_t i = 0; i < EACH;) {
        uint64_t n = number * EACH + i;

        if (number % 2 == 0) {
            OK(members_add(cache, "key", type, n, n + 1, n % 40 ? 30 : 900));
            i++;
            continue;
        }
        REQUIRE((type == LARDER_LIST  ? larder_lpop
                 : type == LARDER_SET ? larder_spop
                                      : larder_zpopmin)(K, 1, &got) <= LARDER_MISS);
        if (got.count == 0) {
            sleep_ms(1);
            continue;
        }
        n = assert_consecutive(&got, type);
        REQUIRE(type == LARDER_SET || n >= next[n / EACH]);
        next[n / EACH] = n + 1;
        REQUIRE(__atomic_fetch_add(&shared[n], 1, __ATOMIC_RELAXED) == 0);
        i++;
    }
}

TEST_EACH(each_member_is_popped_exactly_once, TYPES - 1)
{
    struct larder *cache = cache_new(4 * MIB, "noeviction");

    type = LARDER_LIST + _i;
    shared = shared_memory(WORKERS * EACH * sizeof *shared);
    workers_run(WORKERS, use_queue, cache);
    EXPECT(LARDER_MISS, larder_exists(K));
    assert_sound(cache);
}

/* Keeps the members consecutive, and their number even. Resumes where a killed writer left off. */
static void slide(struct larder *cache, unsigned length)
{
    OK(members_read(cache, "key", type, &got));
    for (uint64_t first = assert_consecutive(&got, type), end = first + got.count;;
         first += 2, end += 2) {
        OK(members_add(cache, "key", type, end, end + 2, length));
        OK(members_remove(cache, "key", type, first, first + 2, length));
        for (uint64_t n = 0; n < strings; n++)
            OK(item_set(cache, n, 1000, 0));
        ++*shared;
    }
}

static pid_t start_sliding(struct larder *cache, unsigned length)
{
    uint64_t before = *shared;
    pid_t worker = worker_start(slide, cache, length);

    WAIT_UNTIL(*shared > before);
    return worker;
}

static struct larder *cache_with(int i, uint64_t size, uint64_t count, size_t length)
{
    struct larder *cache = cache_new(size, "noeviction");

    type = LARDER_HASH + i % TYPES;
    shared = shared_memory(sizeof *shared);
    members_fill(cache, "key", type, count, length);
    return cache;
}

static void assert_one_version(struct larder *cache, uint64_t least)
{
    OK(members_read(cache, "key", type, &got));
    REQUIRE(got.count >= least && got.count % 2 == 0);
    assert_consecutive(&got, type);
}

/* A signal handler, which is safe as it makes only system calls. */
static void stall(int number)
{
    (void)number;
    for (uint64_t until = *shared + stalled_steps; *shared < until;)
        sleep_ms(1);
    ualarm(300, 0);
}

/*
 * The reader is stopped every 0.3 ms, for long enough that the writer reuses all the free space. A
 * reader that can take a reader pin is stopped for longer, so it falls ever further behind.
 */
TEST_EACH(a_full_read_finishes_while_another_keeps_changing_it, TYPES * 2)
{
    struct larder *cache = cache_with(_i, 8 * MIB, 30000, MEMBER_LEN);
    struct larder *reader = cache_open("test", &(struct larder_options){.read_only = _i >= TYPES});
    uint64_t items = items_fill(cache, 0, 1000, 0);

    strings = _i < TYPES ? 0 : 300;
    stalled_steps = _i < TYPES ? 300 : 10;
    for (uint64_t n = 0; n < items / 3; n++)
        OK(larder_del(cache, KEY(n)));

    pid_t writer = start_sliding(cache, MEMBER_LEN);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = stall}, NULL);
    ualarm(300, 0);
    OK(members_read(reader, "key", type, &got));
    signal(SIGALRM, SIG_IGN);
    ck_assert(got.count == 30000 || got.count == 30002);
    assert_consecutive(&got, type);
    for (int i = 0; i < 3; i++)
        assert_one_version(reader, 30000);
    OK(larder_check(reader, NULL, NULL));
    worker_kill(writer);
}

static void keep_changing(struct larder *cache, unsigned number)
{
    for (;; ++*shared) {
        OK(members_add(cache, "key", type, number, number + 1, MEMBER_LEN));
        OK(members_remove(cache, "key", type, number, number + 1, MEMBER_LEN));
    }
}

TEST_EACH(a_long_change_is_not_starved_by_short_ones, TYPES)
{
    struct larder *cache = cache_with(_i, 32 * MIB, 10, MEMBER_LEN);
    pid_t writer = worker_start(keep_changing, cache, 1000000);

    WAIT_UNTIL(*shared > 0);
    OK(members_add(cache, "key", type, 10, 50000, MEMBER_LEN));

    uint64_t before = *shared;
    WAIT_UNTIL(*shared > before + 10);
    worker_kill(writer);
    ck_assert_uint_le(item_of(cache, "key").length - 50000, 1);
}

TEST_EACH(killed_writers_leave_it_intact_and_lose_no_space, TYPES)
{
    unsigned length = _i % 2 ? 400 : MEMBER_LEN, count = _i % 2 ? 300 : 2000;
    struct larder *cache = cache_with(_i, 2 * MIB, count, length);
    struct larder *fresh =
        cache_open("fresh", &(struct larder_options){.size = 2 * MIB, .policy = "noeviction"});

    for (int round = 0; round < 40; round++) {
        worker_kill(start_sliding(cache, length));
        assert_one_version(cache, count);
        OK(larder_check(cache, NULL, NULL));
    }

    /*
     * Filling up finds the killed writers' orphan bytes, so deleting then leaves only the strings.
     */
    uint64_t items = items_fill(cache, 0, 100, 0);
    OK(larder_del(K));
    ck_assert_uint_eq(stats_of(cache).payload_bytes, items * (ITEM_KEY_LEN + 100));
    ck_assert_uint_ge(items + items_fill(cache, items, 100, 0),
                      items_fill(fresh, 0, 100, 0) * 97 / 100);
    assert_sound(cache);
}

TEST_EACH(a_stopped_writer_blocks_no_one, TYPES)
{
    struct larder *cache = cache_with(_i, 4 * MIB, 2000, MEMBER_LEN);
    pid_t writer = worker_start(keep_changing, cache, 1000000);

    for (uint64_t n = 2000; n < 6000; n++) {
        if (n % 400 == 0) {
            uint64_t before = *shared;

            kill(writer, SIGCONT);
            WAIT_UNTIL(*shared > before);
            kill(writer, SIGSTOP);
            REQUIRE(waitpid(writer, NULL, WUNTRACED) == writer);
        }
        OK(members_add(cache, "key", type, n, n + 1, MEMBER_LEN));
    }
    ck_assert_uint_le(item_of(cache, "key").length - 6000, 1);
    OK(larder_check(cache, NULL, NULL));
    worker_kill(writer);
}

static void churn(struct larder *cache, unsigned number)
{
    uint64_t seed = number + 1;

    for (unsigned step = 0; step < 2500; step++) {
        uint64_t which = draw(&seed) % 8, first = draw(&seed) % 300, choice = draw(&seed) % 100;
        enum larder_type its = LARDER_HASH + which % TYPES;
        size_t length = which < TYPES ? 30 : 400;
        struct item_key key = item_key(1000000 + which);
        enum larder_status status =
            choice < 45   ? members_add(cache, key.text, its, first, first + choice % 20, length)
            : choice < 70 ? members_remove(cache, key.text, its, first, first + 25, length)
            : choice < 95 ? members_read(cache, key.text, its, &got)
            : choice < 99 ? larder_touch(cache, S(key.text), first % 8)
            : first < 30  ? larder_clear(cache)
                          : larder_del(cache, S(key.text));

        if (status != LARDER_MISS && status != LARDER_TOO_BIG)
            OK(status);
        for (size_t i = 0; i < got.count; i++)
            assert_consecutive(&(struct larder_members){.at = got.at + i, .count = 1}, its);
        got.count = 0;
        OK(item_set(cache, draw(&seed) % 5000, 1000, 0));
    }
}

TEST_EACH(eviction_expiry_and_clearing_never_show_as_damage, 3)
{
    struct larder *cache =
        cache_new(MIB, (const char *[]){"adaptive", "allkeys-lfu", "allkeys-random"}[_i]);

    workers_run(WORKERS, churn, cache);
    ck_assert_uint_gt(stats_of(cache).evictions, 0);
    assert_sound(cache);
}
