/* A bad disk costs misses, and a slow one delays only the calls that use it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "disk/tiered.h"
#include "support/machine.h"

static struct larder *with_one_spilled(void)
{
    struct larder *cache = tiered_new(MIB, 4 * MIB, "clock");

    device_begin();
    OK(item_set(cache, 1, PAGE, 0));
    push_out(cache, KEY(1));
    return cache;
}

/* Every set succeeds, and whatever is read is right. Returns how many of the items are left. */
static uint64_t carry_on(struct larder *cache)
{
    items_set(cache, 1000, 1600, PAGE, 0);
    assert_sound(cache);
    return items_get(cache, 1000, 1600);
}

TEST(a_failed_read_is_a_miss_that_loses_nothing)
{
    struct larder *cache = with_one_spilled();

    device->reads.error = EIO;
    ck_assert(!item_get(cache, 1) && !items_peek(cache, 1, 2));

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.disk_errors == 1 && !stats.disk_damaged && stats.misses == 1 &&
              !stats.evictions);
    device->reads.error = 0;
    ck_assert(item_get(cache, 1));
}

TEST(an_interrupted_transfer_is_made_again)
{
    struct larder *cache = with_one_spilled();

    device->reads = device->writes = (struct direction){.error = EINTR, .one_in = 2};
    ck_assert(carry_on(cache) == 600 && !stats_of(cache).disk_errors);
}

static enum larder_status compute(void *arg, void *buf, size_t buf_size, size_t *length)
{
    (void)arg, (void)buf_size;
    memcpy(buf, "new", *length = 3);
    return LARDER_OK;
}

TEST_EACH(a_call_that_would_replace_an_unreadable_value_takes_it_as_absent, 2)
{
    struct larder *cache = with_one_spilled();
    char value[PAGE];

    device->reads.error = EIO;
    OK(_i ? larder_append(cache, KEY(1), S("new"), NULL)
          : larder_fetch(cache, KEY(1), value, sizeof value, NULL, compute, NULL, 0, NULL));
    ck_assert_str_eq(text_of(cache, item_key(1).text), "new");
    ck_assert(stats_of(cache).disk_evictions == 1 && stats_of(cache).disk_errors == 1);
}

TEST(a_damaged_value_is_a_miss_and_is_evicted_by_a_read_but_not_by_a_look)
{
    struct larder *cache = with_one_spilled();

    damage_values();
    ck_assert(!items_peek(cache, 1, 2) && is_on_disk(cache, KEY(1)));
    ck_assert(!stats_of(cache).disk_errors);
    ck_assert(!item_get(cache, 1) && !items_count(cache, 1, 2));

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.disk_errors == 1 && stats.disk_damaged == 1 && stats.evictions == 1);
    ck_assert_uint_eq(carry_on(cache), 600);
}

TEST_EACH(while_writes_fail_the_cache_evicts_and_then_it_spills_again, 2)
{
    struct larder *cache = with_one_spilled();

    device->writes.error = _i ? EIO : ENOSPC;
    ck_assert_uint_gt(carry_on(cache), 150);

    struct larder_stats stats = stats_of(cache);
    ck_assert(stats.disk_errors > 0 && stats.disk_overruns > 300 && stats.disk_items == 1);
    device->writes.error = 0;
    for (uint64_t n = 2000; stats_of(cache).disk_items == 1; n++)
        OK(item_set(cache, n, PAGE, 0));
}

enum mishap { REMOVED, SWAPPED, CUT_SHORT, MISHAPS };

static void open_and_miss(struct larder *unused, unsigned number)
{
    struct larder *cache = cache_open("test", NULL);

    (void)unused, (void)number;
    ck_assert(!item_get(cache, 1) && stats_of(cache).disk_errors > 0);
    ck_assert_uint_gt(carry_on(cache), 150);
}

TEST_EACH(a_file_that_is_removed_swapped_or_cut_short_gives_misses, MISHAPS)
{
    struct larder *cache = with_one_spilled();

    if (_i == CUT_SHORT)
        REQUIRE(truncate(disk_path("tier"), 4096) == 0);
    else
        REQUIRE(unlink(disk_path("tier")) == 0);
    if (_i == SWAPPED)
        REQUIRE(write_file(disk_path("tier"), "precious") && !truncate(disk_path("tier"), 4 * MIB));
    ck_assert(_i == SWAPPED || disk_of(cache).problem);

    struct stat before = disk_stat("tier");
    workers_run(1, open_and_miss, NULL);
    ck_assert_uint_gt(carry_on(cache), 150);
    ck_assert(!items_count(cache, 1, 2) && !stats_of(cache).disk_damaged);
    ck_assert(disk_stat("tier").st_size == before.st_size &&
              disk_stat("tier").st_blocks == before.st_blocks);
}

TEST_EACH(an_opener_that_names_the_file_makes_it_again, 2)
{
    struct larder *cache = with_one_spilled();

    REQUIRE((_i ? truncate(disk_path("tier"), 4096) : unlink(disk_path("tier"))) == 0);
    tiered_new(MIB, 4 * MIB, "clock");
    ck_assert(!disk_of(cache).problem && disk_stat("tier").st_size == 4 * MIB);
    ck_assert(!items_count(cache, 1, 2) && stats_of(cache).disk_errors == 1);
    ck_assert_uint_eq(carry_on(cache), 600);
}

static int descriptor_of_tier(void)
{
    struct stat file;

    for (int fd = 3; fd < 256; fd++)
        if (fstat(fd, &file) == 0 && file.st_ino == disk_stat("tier").st_ino &&
            file.st_dev == disk_stat("tier").st_dev)
            return fd;
    return -1;
}

TEST_EACH(a_descriptor_that_the_program_has_reused_is_left_alone, 2)
{
    struct larder *cache = with_one_spilled();
    int number = descriptor_of_tier(), own = open(disk_path("own"), O_RDWR | O_CREAT, 0600);

    REQUIRE(ftruncate(own, 4 * MIB) == 0 && dup2(own, number) == number);
    ck_assert(_i || item_get(cache, 1));
    ck_assert(carry_on(cache) == 600 && !stats_of(cache).disk_errors);
    ck_assert(disk_stat("own").st_blocks == 0 && fcntl(number, F_GETFD) >= 0);
}

TEST(a_limit_on_the_size_of_files_kills_no_writer)
{
    struct larder *cache = with_one_spilled();

    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, MIB}) == 0);
    ck_assert(carry_on(cache) > 150 && stats_of(cache).disk_errors > 0);
}

static void read_one(struct larder *cache, unsigned number)
{
    (void)number;
    ck_assert(item_get(cache, 1));
}

TEST(readers_that_hang_hold_nobody_up)
{
    struct larder *cache = with_one_spilled();
    pid_t readers[12]; /* More than the lanes. */

    device->reads.hangs = true;
    for (unsigned i = 0; i < COUNT(readers); i++)
        readers[i] = worker_start(read_one, cache, i);
    WAIT_UNTIL(device->reads.waiting == COUNT(readers));
    items_set(cache, 1000, 1500, PAGE, 0);
    sleep_ms(11);
    device->reads.hangs = false;
    for (unsigned i = 0; i < COUNT(readers); i++)
        worker_wait(readers[i]);
    ck_assert(stats_of(cache).disk_over_1ms >= 12 && stats_of(cache).disk_over_10ms >= 12);
}

static void write_until_a_spill(struct larder *cache, unsigned number)
{
    (void)number;
    for (uint64_t n = 5000; !device_own_writes; n++)
        OK(item_set(cache, n, PAGE, 0));
}

TEST(a_write_that_lands_a_lap_late_costs_only_misses)
{
    struct larder *cache = tiered_new(MIB, MIB, "clock");

    device_begin();
    device->writes.hangs = true;

    pid_t writer = worker_start(write_until_a_spill, cache, 0);
    WAIT_UNTIL(device->writes.waiting);
    kill(writer, SIGSTOP);
    device->writes.hangs = false;

    uint64_t end = 0;
    while (stats_of(cache).disk_sent_bytes < 3 * MIB / 2)
        OK(item_set(cache, end++, PAGE, 0));
    kill(writer, SIGCONT);
    worker_wait(writer);
    ck_assert_uint_gt(items_peek(cache, 0, end), 300);
    ck_assert_uint_lt(items_peek(cache, 0, end), items_count(cache, 0, end));
}
