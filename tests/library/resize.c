/* A ceiling that changes while the cache is in use. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/workers.h"

static void assert_takes(struct larder *cache, uint64_t size)
{
    struct larder_info info = info_of(cache);

    ck_assert_uint_eq(info.size, size);
    ck_assert_uint_le(info.file_bytes, size);
    ck_assert_uint_ge(info.file_bytes, size * 9 / 10);
    assert_sound(cache);
}

/* With values that fill the log, and with those that need a large index. */
TEST_EACH(growing_keeps_every_item_and_holds_more, 2)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    size_t length = _i ? 10 : 200;
    uint64_t per_mib = items_fill(cache, 0, length, 0), count = per_mib;

    for (uint64_t size = MIB; size < 16 * MIB;) {
        size = size + size / 5 < 16 * MIB ? size + size / 5 : 16 * MIB;
        OK(larder_resize(cache, size));
        count += items_fill(cache, count, length, 0);
        ck_assert_uint_ge(count, per_mib * size / MIB * 9 / 10);
        assert_takes(cache, size);
    }
    ck_assert_uint_eq(items_get(cache, 0, count), count);
    ck_assert_uint_eq(stats_of(cache).items, count);
}

TEST_EACH(shrinking_evicts_by_the_policy_and_frees_the_pages, 4)
{
    struct larder *cache = cache_new(16 * MIB, larder_policy_name((size_t)_i));

    items_set(cache, 0, 12000, 1000, 0);
    for (int round = 0; round < 30; round++)
        items_get(cache, 2000, 2500);
    OK(larder_resize(cache, 4 * MIB));
    assert_takes(cache, 4 * MIB);
    ck_assert_uint_ge(items_get(cache, 2000, 2500), 450);
    ck_assert_uint_gt(stats_of(cache).items, 1400);
    OK(item_set(cache, 1, MIB, 0));
    ck_assert(item_get(cache, 1));

    OK(larder_resize(cache, 16 * MIB));
    assert_takes(cache, 16 * MIB);
    ck_assert_uint_gt(items_fill(cache, 20000, 1000, 0), 10000);
}

TEST(reading_the_last_record_of_a_segment_allocates_nothing_after_it)
{
    struct larder *cache = cache_new(4 * MIB, "allkeys-random");

    items_set(cache, 0, 30000, 104, 0); /* These fill each segment exactly. */
    OK(larder_resize(cache, MIB));

    uint64_t bytes = info_of(cache).file_bytes;
    ck_assert_uint_gt(items_get(cache, 0, 30000), 2000);
    ck_assert_uint_eq(info_of(cache).file_bytes, bytes);
}

TEST(a_cache_that_grew_to_the_top_shrinks_to_the_bottom)
{
    struct larder *cache = cache_new(2 * MIB, NULL);

    for (int round = 0; round < 2; round++) {
        OK(larder_resize(cache, 32 * MIB));
        for (uint64_t n = 0; n < 300000; n++)
            OK(item_set(cache, n, n % 1000 ? 30 : 20000, 0));
        ck_assert_uint_eq(stats_of(cache).items, 300000);

        uint64_t least = info_of(cache).size_min;
        ck_assert_uint_le(least, MIB + MIB / 8);
        OK(larder_resize(cache, least));
        assert_takes(cache, least);
        ck_assert_uint_eq(items_get(cache, 0, 300000), stats_of(cache).items);
        OK(item_set(cache, 1, least / 4, 0));
        OK(larder_clear(cache));
    }
}

/* How many small items a cache holds once it has turned over. */
static uint64_t capacity_of(struct larder *cache, size_t length)
{
    uint64_t count = 3 * info_of(cache).size / (length + ITEM_KEY_LEN),
             first = stats_of(cache).writes;

    items_set(cache, 10000000 + first, 10000000 + first + count, length, 3600000);
    return stats_of(cache).items;
}

TEST_EACH(a_cache_that_grew_256_times_and_back_keeps_its_hot_keys_and_its_capacity, 2)
{
    struct larder *cache = cache_new(MIB, _i ? "allkeys-lru" : NULL);
    uint64_t before = capacity_of(cache, 200);

    OK(larder_resize(cache, 256 * MIB));
    assert_takes(cache, 256 * MIB);
    for (uint64_t n = 0; n < 400000; n += 20000) {
        items_set(cache, 1000 + n, 21000 + n, 200, 3600000);
        if (n == 300000)
            items_set(cache, 0, 500, 200, 3600000);
        for (int read = 0; read < 3; read++)
            items_get(cache, 0, 500);
    }
    ck_assert_uint_eq(items_count(cache, 1000, 401000), 400000);
    for (uint64_t size = 64 * MIB; size >= MIB; size /= 2) {
        OK(larder_resize(cache, size));
        assert_takes(cache, size);
        items_set(cache, size, size + size / 4000, 200, 3600000);
        ck_assert_uint_eq(items_get(cache, 0, 500), 500);
    }
    ck_assert_uint_ge(capacity_of(cache, 200), before * 97 / 100);
}

TEST(a_cache_that_evicts_nothing_shrinks_back_with_keys_from_all_over_its_growth)
{
    struct larder *cache = cache_new(2 * MIB, "noeviction");

    OK(larder_resize(cache, 64 * MIB));

    uint64_t count = items_fill(cache, 0, 100, 0);
    for (uint64_t n = 0; n < count; n++)
        if (n % 50)
            OK(larder_del(cache, KEY(n)));
    OK(larder_resize(cache, 2 * MIB));
    assert_takes(cache, 2 * MIB);
    ck_assert_uint_eq(items_get(cache, 0, count), (count + 49) / 50);
}

TEST_EACH(a_full_cache_shrinks_to_a_thirty_second_and_still_takes_a_quarter_of_that, 2)
{
    uint64_t least = MIB << _i;
    struct larder *cache = cache_new(32 * least, NULL);

    items_set(cache, 0, 600000 << _i, 30, 0);
    OK(larder_resize(cache, least));
    assert_takes(cache, least);
    ck_assert_uint_gt(stats_of(cache).payload_bytes, least / 3);
    OK(item_set(cache, 1, least / 4, 0));
    ck_assert(item_get(cache, 1));
}

TEST_EACH(a_shrink_that_the_policy_forbids_changes_nothing, 2)
{
    struct larder *cache = cache_new(8 * MIB, _i ? "volatile-lru" : "noeviction");

    items_set(cache, 0, 4000, 1000, 0);
    items_set(cache, 4000, 4500, 1000, 3600000);
    EXPECT(LARDER_FULL, larder_resize(cache, 4 * MIB));
    SAYS(info_of(cache).policy);
    assert_takes(cache, 8 * MIB);
    ck_assert_uint_eq(items_get(cache, 0, 4500), 4500);

    for (uint64_t n = 0; n < 4000; n++)
        if (n % 4)
            OK(larder_del(cache, KEY(n)));
    OK(larder_resize(cache, 4 * MIB));
    assert_takes(cache, 4 * MIB);
    ck_assert_uint_eq(items_get(cache, 0, 4000), 1000);
}

TEST(a_size_out_of_reach_is_refused_with_the_range)
{
    struct larder *cache = cache_new(64 * MIB, NULL);

    EXPECT(LARDER_INVALID, larder_resize(cache, 2 * MIB - 1));
    EXPECT(LARDER_INVALID, larder_resize(cache, 16385 * MIB));
    SAYS("from 2 MiB to 16 GiB");
    SAYS("create --replace");
    assert_takes(cache, 64 * MIB);
}

static void work(struct larder *cache, unsigned number)
{
    for (uint64_t seed = number;;) {
        uint64_t n = draw(&seed) % 200000;

        if (!item_get(cache, n))
            OK(item_set(cache, n, n % 500 ? 20 : 30000, 0));
    }
}

static void resize_for_ever(struct larder *cache, unsigned number)
{
    for (uint64_t seed = number;;) {
        enum larder_status status = larder_resize(cache, MIB * (2 + draw(&seed) % 24));

        REQUIRE(status == LARDER_OK || status == LARDER_BUSY);
    }
}

TEST(workers_run_through_resizes_that_are_killed_halfway)
{
    struct larder *cache = cache_new(2 * MIB, NULL);
    pid_t workers[] = {worker_start(work, cache, 0), worker_start(work, cache, 1)};

    for (unsigned round = 0; round < 25; round++) {
        pid_t resizer = worker_start(resize_for_ever, cache, round);

        sleep_ms(10 + round * 3);
        worker_kill(resizer);
        OK(larder_check(cache, NULL, NULL));
        /* A worker may be finishing what the dead one left. */
        WAIT_UNTIL(larder_resize(cache, info_of(cache).size) != LARDER_BUSY);
    }
    worker_kill(workers[0]);
    worker_kill(workers[1]);
    OK(larder_resize(cache, 8 * MIB));
    assert_takes(cache, 8 * MIB);
}

/* Goes on until the cache is removed, or replaced by a small one. */
static void *resize_while_possible(void *cache)
{
    for (unsigned round = 0; larder_resize(cache, round % 2 ? 64 * MIB : 17 * MIB) == LARDER_OK &&
                             info_of(cache).size_max > 256 * MIB;)
        round++;
    return NULL;
}

TEST(a_resize_that_outlasts_its_cache_keeps_no_memory_and_harms_no_other_file)
{
    for (unsigned round = 0; round < 6; round++) {
        struct larder *cache = cache_new(32 * MIB, NULL);
        int old = open(cache_path("test"), O_RDONLY), own[8];
        struct stat file;
        pthread_t resizer;

        larder_close(cache);
        OK(larder_open("test", NULL, &cache));
        ck_assert_int_eq(pthread_create(&resizer, NULL, resize_while_possible, cache), 0);
        WAIT_UNTIL(info_of(cache).size == 17 * MIB);
        sleep_ms(round * 5);
        cache_open("test",
                   &(struct larder_options){.size = MIB, .creation = LARDER_CREATE_REPLACE});
        ck_assert(!item_get(cache, 1));
        for (size_t i = 0; i < COUNT(own); i++) {
            own[i] = memfd_create("own", 0);
            ck_assert_int_eq(pwrite(own[i], "x", 1, 20 * MIB), 1);
        }
        ck_assert_int_eq(pthread_join(resizer, NULL), 0);

        for (size_t i = 0; i < COUNT(own); i++) {
            char byte = 0;

            ck_assert(pread(own[i], &byte, 1, 20 * MIB) == 1 && byte == 'x');
            ck_assert(fstat(own[i], &file) == 0 && file.st_size == 20 * MIB + 1);
            close(own[i]);
        }
        ck_assert(fstat(old, &file) == 0 && (size_t)file.st_blocks * 512 < 8 * MIB);
        close(old);
        larder_close(cache);
        OK(larder_remove("test"));
    }
}

#define BIG_VALUE (16 * MIB)

static char *big_value;

static void stop_and_go_on(int signal_number)
{
    (void)signal_number;
    raise(SIGSTOP);
    mprotect(big_value, BIG_VALUE, PROT_READ);
}

/* The worker stops when the library first reads the value. */
static void set_after_a_stop(struct larder *cache, unsigned number)
{
    big_value = mmap(NULL, BIG_VALUE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = stop_and_go_on}, NULL);
    EXPECT(LARDER_TOO_BIG, larder_set(cache, KEY(number), big_value, BIG_VALUE, 0));
    SAYS("shrunk");
}

TEST(a_write_that_a_shrink_has_made_too_big_evicts_nothing)
{
    struct larder *cache = cache_new(64 * MIB, NULL);
    pid_t writer = worker_start(set_after_a_stop, cache, 0);

    ck_assert_int_eq(waitpid(writer, NULL, WUNTRACED), writer);
    OK(larder_resize(cache, 16 * MIB));
    items_set(cache, 1, 10001, 200, 0);
    kill(writer, SIGCONT);
    worker_wait(writer);
    ck_assert_uint_eq(items_count(cache, 0, 10001), 10000);
    assert_sound(cache);
}
