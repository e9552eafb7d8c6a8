/* Spilling and cleaning in the writers' place. */
#include "disk/tiered.h"

/* One handle keeps up with another, a few writes at a time. */
static void write_while_maintaining(struct larder *writer, struct larder *maintainer, size_t length)
{
    for (uint64_t n = 0; n < 2000; n += 10) {
        uint64_t writes = device_own_writes, cleanings = stats_of(writer).cleanings;

        items_set(writer, n, n + 10, length, HOUR_MS);
        REQUIRE(device_own_writes == writes && stats_of(writer).cleanings == cleanings);
        while (larder_maintain(maintainer, 0, NULL) == LARDER_OK)
            continue;
    }
}

TEST(writers_neither_spill_nor_clean_while_the_work_is_done_ahead)
{
    struct larder *cache = tiered_new(2 * MIB, 16 * MIB, NULL);

    device_begin();
    write_while_maintaining(cache, cache, PAGE);
    ck_assert_uint_eq(items_peek(cache, 0, 2000), 2000);
    ck_assert_uint_gt(stats_of(cache).free_bytes, 2 * MIB / 16);
}

TEST(it_cleans_ahead_without_a_tier_too)
{
    struct larder *cache = cache_new(MIB, NULL);

    write_while_maintaining(cache, cache, 1000);
    ck_assert(stats_of(cache).evictions > 1000 && stats_of(cache).items > 700);
}

TEST(it_ends_in_a_full_cache_that_may_evict_nothing)
{
    struct larder *cache = tiered_new(MIB, MIB, "noeviction");
    uint64_t count = items_fill(cache, 0, PAGE, 0);

    while (larder_maintain(cache, MIB, NULL) == LARDER_OK)
        continue;
    ck_assert_uint_eq(items_count(cache, 0, count), count);
}

TEST(a_budget_bounds_one_call)
{
    struct larder *cache = tiered_open((struct larder_options){
        .size = 32 * MIB, .disk_size = 16 * MIB, .flags = LARDER_OPEN_NEVER_SPILL});

    device_begin();
    items_set(cache, 0, 9000, PAGE, HOUR_MS);
    ck_assert(!device->writes.begun && stats_of(cache).disk_overruns > 500);
    OK(larder_maintain(cache, 1, NULL));
    ck_assert_uint_le(stats_of(cache).disk_sent_bytes, 300 * KIB);
    OK(larder_maintain(cache, MIB, NULL));
    ck_assert(stats_of(cache).disk_sent_bytes > MIB &&
              stats_of(cache).disk_sent_bytes < 3 * MIB / 2);
}

TEST(a_read_only_handle_cannot_maintain)
{
    cache_new(MIB, NULL);
    EXPECT(
        LARDER_READ_ONLY,
        larder_maintain(cache_open("test", &(struct larder_options){.read_only = true}), 0, NULL));
}

static void maintain(struct larder *cache, unsigned unused)
{
    (void)unused;
    for (struct larder_wait wait = {0};;)
        if (larder_maintain(cache, 0, &wait) != LARDER_OK)
            larder_sleep(cache, &wait, UINT64_MAX);
}

TEST(writers_leave_even_a_hung_disk_to_the_maintainer_until_it_dies)
{
    struct larder *cache = tiered_new(2 * MIB, 32 * MIB, NULL);
    uint64_t end = 0;

    device_begin();
    device->writes.hangs = true;

    pid_t maintainer = worker_start(maintain, cache, 0);
    WAIT_UNTIL(disk_of(cache).maintained);
    while (!device->writes.waiting) {
        OK(item_set(cache, end++, PAGE, HOUR_MS));
        sleep_ms(1);
    }
    for (uint64_t until = now_ms() + 1200; now_ms() < until; sleep_ms(1))
        OK(item_set(cache, end++, PAGE, HOUR_MS));
    ck_assert(!device_own_writes && disk_of(cache).maintained);

    worker_kill(maintainer);
    device->writes.hangs = false;
    ck_assert(!disk_of(cache).maintained);
    while (!stats_of(cache).disk_items)
        OK(item_set(cache, end++, PAGE, HOUR_MS));
}
