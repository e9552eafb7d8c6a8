/* The memory and the addresses of a cache that grows, or is replaced again and again. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/machine.h"
#include "support/workers.h"

/* What this process has mapped of caches' files. */
static uint64_t mapped(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    uint64_t bytes = 0;
    char line[512], *end;

    REQUIRE(maps);
    while (fgets(line, sizeof line, maps)) {
        uint64_t start = strtoull(line, &end, 16);

        if (strstr(line, larder_folder()))
            bytes += strtoull(end + 1, NULL, 16) - start;
    }
    fclose(maps);
    return bytes;
}

static void replace_with(uint64_t size)
{
    struct larder *cache;

    OK(larder_open(
        "test", &(struct larder_options){.size = size, .creation = LARDER_CREATE_REPLACE}, &cache));
    larder_close(cache);
}

/* It also maps the hole that the segment table can grow into: 12 MiB, and then 6. */
TEST(a_process_maps_little_more_than_the_present_size)
{
    struct larder *cache = cache_new(16 * MIB, NULL);

    ck_assert_uint_le(mapped(), 29 * MIB);
    items_set(cache, 0, 1000, 1000, 0);
    for (uint64_t size = 24 * MIB; size <= 64 * MIB; size += 8 * MIB)
        OK(larder_resize(cache, size));
    while (mapped() > (64 + 2 * 13) * MIB) {
        ck_assert_uint_eq(items_get(cache, 0, 1000), 1000);
        sleep_ms(10);
    }
    items_set(cache, 0, 50000, 1000, 0);
    assert_sound(cache);

    for (unsigned round = 0; round < 5; round++) {
        replace_with(4 * MIB);
        OK(item_set(cache, 1, 10, 0));
        ck_assert_uint_le(mapped(), 11 * MIB);
    }
    OK(larder_remove("test"));
    ck_assert(!item_get(cache, 1) && mapped() == 0);
}

static int stopping;

static void *read_and_write(void *cache)
{
    char value[3000];

    for (uint64_t seed = (uintptr_t)value; !__atomic_load_n(&stopping, __ATOMIC_RELAXED);) {
        uint64_t n = draw(&seed) % 5000;
        enum larder_status status = larder_get(cache, KEY(n), value, sizeof value, NULL);

        if (status == LARDER_MISS) {
            pattern_fill(value, sizeof value, n);
            status = larder_set(cache, KEY(n), value, sizeof value, 0);
        }
        OK(status);
        REQUIRE(pattern_matches(value, sizeof value, n));
    }
    return NULL;
}

/* With a few threads, and with more than have a slot of their own for grace periods. */
TEST_EACH(busy_threads_go_on_while_old_mappings_are_unmapped, 2)
{
    struct larder *cache = cache_new(2 * MIB, NULL);
    pthread_t threads[80];
    size_t count = _i ? COUNT(threads) : 3;

    for (size_t i = 0; i < count; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, read_and_write, cache), 0);
    for (unsigned round = 0; round < (_i ? 2 : 20); round++) {
        replace_with(2 * MIB);
        for (uint64_t size = 3 * MIB; size <= 6 * MIB; size += MIB)
            WAIT_UNTIL(larder_resize(cache, size) == LARDER_OK);
    }
    __atomic_store_n(&stopping, 1, __ATOMIC_RELAXED);
    for (size_t i = 0; i < count; i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
    WAIT_UNTIL((assert_sound(cache), mapped() <= (6 + 2 * 7) * MIB));
}

static void limit_addresses(uint64_t more)
{
    FILE *statm = fopen("/proc/self/statm", "r");
    char line[128];
    struct rlimit limit;

    REQUIRE(statm && fgets(line, sizeof line, statm) && !fclose(statm));
    REQUIRE(getrlimit(RLIMIT_AS, &limit) == 0);
    limit.rlim_cur = strtoull(line, NULL, 10) * (uint64_t)getpagesize() + more;
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
}

#define MANY 200000

static void write_under_a_limit(struct larder *cache, unsigned number)
{
    enum larder_status status;

    (void)number;
    OK(item_set(cache, 0, 10, 0));
    limit_addresses(16 * MIB);
    raise(SIGSTOP);

    /* A key in the unmapped part must not be reported as a miss, or stored a second time. */
    for (uint64_t n = MANY - 1000; n < MANY; n++) {
        status = larder_exists(cache, KEY(n));
        REQUIRE(status == LARDER_OK || status == LARDER_NO_MEMORY);
        status = item_set(cache, n, 10, 0);
        REQUIRE(status == LARDER_OK || status == LARDER_NO_MEMORY);
    }
    EXPECT(LARDER_NO_MEMORY, status);
    SAYS("ulimit -v");

    limit_addresses(200 * MIB);
    WAIT_UNTIL(larder_exists(cache, KEY(0)) == LARDER_OK);
    ck_assert_uint_eq(items_get(cache, 0, MANY), MANY);
}

TEST_EACH(a_worker_that_cannot_map_the_growth_is_told_so_and_harms_no_one, 2)
{
    struct larder *cache =
        cache_open(_i ? "test" : NULL, &(struct larder_options){.size = 4 * MIB});

    /*
     * Start on a new second, so that the worker's timed check is unlikely to find the growth first.
     */
    for (time_t second = time(NULL); time(NULL) == second;)
        sleep_ms(1);

    pid_t worker = worker_start(write_under_a_limit, cache, 0);
    ck_assert_int_eq(waitpid(worker, NULL, WUNTRACED), worker);
    OK(larder_resize(cache, 64 * MIB));
    items_set(cache, 0, MANY, 10, 0);
    kill(worker, SIGCONT);
    worker_wait(worker);
    ck_assert_uint_eq(stats_of(cache).items, MANY);
    assert_sound(cache);
}

static void read_under_a_limit(struct larder *cache, unsigned number)
{
    limit_addresses(16 * MIB);
    raise(SIGSTOP);
    ck_assert_uint_eq(items_get(cache, 0, number), number);
}

TEST(a_worker_needs_no_addresses_for_the_old_mapping_beside_the_new)
{
    struct larder *cache = cache_new(32 * MIB, NULL);
    pid_t worker = worker_start(read_under_a_limit, cache, 30000);

    ck_assert_int_eq(waitpid(worker, NULL, WUNTRACED), worker);
    OK(larder_resize(cache, 40 * MIB));
    items_set(cache, 0, 30000, 1000, 0);
    kill(worker, SIGCONT);
    worker_wait(worker);
}

static uint64_t folder_bytes(void)
{
    struct statvfs folder;

    REQUIRE(statvfs(larder_folder(), &folder) == 0);
    return (folder.f_blocks - folder.f_bfree) * folder.f_bsize;
}

static void write_big_values(struct larder *cache, unsigned number)
{
    for (uint64_t n = number;; n += 4)
        OK(item_set(cache, n, MIB, 0));
}

/* With space for both files, and with space for only one. */
TEST_EACH(replacements_under_load_leave_one_cache_and_no_other_memory, 2)
{
    pid_t workers[3];

    NEEDS(small_shm(_i ? 10 * MIB : 64 * MIB));

    struct larder *cache = cache_new(8 * MIB, NULL);
    for (unsigned i = 0; i < COUNT(workers); i++)
        workers[i] = worker_start(write_big_values, cache, i);
    for (unsigned round = 0; round < 20; round++) {
        WAIT_UNTIL(stats_of(cache).writes > 3);
        replace_with(8 * MIB);
    }
    WAIT_UNTIL((stats_of(cache), folder_bytes() <= 8 * MIB));
    for (unsigned i = 0; i < COUNT(workers); i++)
        worker_kill(workers[i]);
}
