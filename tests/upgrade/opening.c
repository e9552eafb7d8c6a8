/* Opening a cache that 0.1.0 made. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/machine.h"
#include "support/workers.h"
#include "upgrade/files.h"

#define OPENERS 6

static const struct larder_options read_only = {.read_only = true};

/* Closes the last handle of 0.1.0, and tells what the cache held. */
static struct inventory leave(struct client old)
{
    struct inventory inventory = inventory_of(old);

    old.calls->close(old.cache);
    return inventory;
}

static struct larder *assert_opens_intact(struct inventory inventory,
                                          const struct larder_options *options)
{
    struct larder *cache = cache_open("test", options);

    ck_assert_uint_eq(info_of(cache).layout, 2);
    assert_holds(cache, inventory);
    ck_assert_uint_eq(files_in_folder(), 1);
    return cache;
}

TEST(every_item_setting_and_counter_arrives)
{
    const struct larder_options options = {.size = 6 * MIB,
                                           .policy = "allkeys-lfu",
                                           .events_size = 64 * KIB,
                                           .compress_above = 200,
                                           .mode = 0640};
    struct client old = client_open(old_release(), "test", &options);
    struct larder_item before, after;
    struct larder_stats stats;
    char value[8];

    fill_with_everything(old);
    OK(CALL(old, set_sampling, false));
    OK(CALL(old, set, S("timed"), S("old"), HOUR_MS));

    uint64_t start = now_ms();
    OK(CALL(old, read_token, S("timed"), value, sizeof value, &before));

    struct inventory inventory = inventory_of(old);
    OK(CALL(old, stats, &stats));
    old.calls->close(old.cache);

    struct larder *cache = cache_open("test", NULL);
    struct larder_stats carried = stats_of(cache);
    REQUIRE(carried.writes == stats.writes && carried.hits == stats.hits &&
            carried.deletes == stats.deletes && carried.items == stats.items);
    assert_holds(cache, inventory);

    struct larder_info info = info_of(cache);
    REQUIRE(info.layout == 2 && info.size == options.size && info.mode == options.mode);
    REQUIRE(info.events_size == options.events_size &&
            info.compress_above == options.compress_above && !info.sampling);
    ck_assert_str_eq(info.policy, options.policy);

    OK(larder_read_token(cache, S("timed"), value, sizeof value, &after));
    REQUIRE(after.token == before.token && after.ttl_ms <= before.ttl_ms &&
            before.ttl_ms - after.ttl_ms <= now_ms() - start + 2);
    OK(larder_cas(cache, S("timed"), S("new"), 0, before.token));
    OK(larder_read_token(cache, S("timed"), value, sizeof value, &after));
    ck_assert_uint_gt(after.token, before.token);
}

TEST(what_an_administrator_chose_outlasts_the_same_declaration)
{
    const struct larder_options options = {.size = 2 * MIB, .policy = "clock"};
    struct client old = client_open(old_release(), "test", &options);

    OK(CALL(old, resize, 5 * MIB));
    OK(CALL(old, set_policy, "noeviction"));
    fill_with_everything(old);

    struct larder_info info = info_of(assert_opens_intact(leave(old), &options));
    ck_assert_uint_eq(info.size, 5 * MIB);
    ck_assert_str_eq(info.policy, "noeviction");
}

TEST(a_declaration_that_changed_with_the_upgrade_applies)
{
    struct client old = old_cache(4 * MIB, "clock");

    fill_with_everything(old);

    struct larder_info info = info_of(assert_opens_intact(
        leave(old), &(struct larder_options){.size = 80 * MIB, .policy = "noeviction"}));
    ck_assert_uint_eq(info.size, 80 * MIB);
    ck_assert_str_eq(info.policy, "noeviction");
}

/* Just grown, a cache has more of its size in the index than a new one has. */
TEST_EACH(a_full_cache_opens_intact_and_takes_writes, 3 * FILLER_COUNT)
{
    bool evicts = _i / FILLER_COUNT == 1, grown = _i / FILLER_COUNT == 2;
    const struct larder_options options = {.size = 2 * MIB,
                                           .policy = evicts ? "adaptive" : "noeviction"};
    struct client old = client_open(old_release(), "test", &options);

    if (grown)
        OK(CALL(old, resize, 3 * MIB));
    fill_to_the_brim(old, _i % FILLER_COUNT);

    struct inventory inventory = leave(old);
    larder_close(assert_opens_intact(inventory, &options));

    struct larder *cache = assert_opens_intact(inventory, &options);
    if (!grown)
        ck_assert_uint_le(info_of(cache).size, options.size + options.size / 8);
    if (!evicts)
        OK(larder_del_prefix(cache, "", 0, NULL));
    items_set(cache, 1000000, 1002000, 500, 0);
    assert_sound(cache);
}

/* Nobody has vouched for its copies since the old follower ended. */
TEST(a_followed_cache_stays_followed_and_serves_nothing)
{
    const struct larder_upstream upstream = {
        .name = "redis://db", .prefix_count = 1, .prefixes = {"k"}, .bound_ms = HOUR_MS};
    struct client old = old_cache(MIB, NULL);
    struct larder_ticket ticket;
    struct larder_link link;

    OK(CALL(old, follow, &upstream));
    OK(CALL(old, link_renew, old.calls->link_clock()));
    EXPECT(LARDER_MISS, CALL(old, near_get, 0, S("key"), NULL, 0, &(size_t){0}, &ticket));
    OK(CALL(old, near_fill, S("key"), S("value"), -1, &ticket));
    ck_assert_uint_eq(leave(old).items, 1);

    struct larder *cache = assert_opens_intact((struct inventory){0}, NULL);
    OK(larder_link(cache, &link));
    REQUIRE(link.state == LARDER_LINK_DOWN && link.follower == 0);
    ck_assert_mem_eq(&link.upstream, &upstream, sizeof upstream);
    OK(larder_follow(cache, &upstream));
    OK(larder_link_renew(cache, larder_link_clock()));
    ck_assert_str_eq(text_of(cache, "key"), "(miss)");
}

static void write_for_ever(struct larder *unused, unsigned number)
{
    struct client old = client_open(old_release(), "test", NULL);
    static char value[100000];

    (void)unused;
    for (uint64_t seed = number;;) {
        uint64_t n = draw(&seed) % 50;

        OK(CALL(old, set, KEY(n), value, draw(&seed) % sizeof value, 0));
        OK(add_members(old, LARDER_ZSET, "ranking", draw(&seed) % 2000, 50, 20));
    }
}

/* A read-only handle of 0.1.0 recovers nothing, so the upgrade meets what the writer left. */
TEST_EACH(a_cache_whose_writer_was_killed_opens_intact, 8)
{
    struct larder_stats stats = {0};

    leave(old_cache(4 * MIB, NULL));

    pid_t writer = worker_start(write_for_ever, NULL, (unsigned)_i + 1);
    struct client old = client_open(old_release(), "test", &read_only);
    WAIT_UNTIL(CALL(old, stats, &stats) == LARDER_OK && stats.writes > 200);
    worker_kill(writer);
    assert_opens_intact(leave(old), NULL);
}

static void attach_and_wait(struct larder *unused, unsigned number)
{
    (void)unused;
    OK(CALL(client_open(old_release(), "test", NULL), set, KEY(number), "", 0, 0));
    pause();
}

TEST(while_old_processes_are_attached_an_open_names_them_and_changes_nothing)
{
    struct larder_stats stats;
    struct larder *cache;
    pid_t workers[2];
    char id[16];

    leave(old_cache(MIB, NULL));
    for (unsigned i = 0; i < COUNT(workers); i++)
        workers[i] = worker_start(attach_and_wait, NULL, i);

    struct client old = client_open(old_release(), "test", &read_only);
    WAIT_UNTIL(CALL(old, stats, &stats) == LARDER_OK && stats.writes == 2);
    sleep_ms(20); /* Each gives back its lane. */

    struct inventory inventory = leave(old);
    struct image image = image_take();
    for (unsigned first = 0; first < COUNT(workers); first++) {
        EXPECT(LARDER_INCOMPATIBLE,
               larder_open("test", &(struct larder_options){.size = 2 * MIB}, &cache));
        for (unsigned i = first; i < COUNT(workers); i++) {
            snprintf(id, sizeof id, "%d", workers[i]);
            SAYS(id);
        }
        assert_untouched(image);
        worker_kill(workers[first]);
    }
    assert_opens_intact(inventory, NULL);
}

TEST(with_no_space_for_both_files_an_open_gives_the_remedy_which_works)
{
    struct larder *cache;

    NEEDS(small_shm(6 * MIB));

    struct client old = old_cache(4 * MIB, "noeviction");
    fill_with_everything(old);

    struct inventory inventory = leave(old);
    struct image image = image_take();
    EXPECT(LARDER_INCOMPATIBLE, larder_open("test", NULL, &cache));
    SAYS("make room");
    SAYS("larder dump");
    assert_untouched(image);

    run_tool(NEW_TOOL, 0, "dump test dump");
    run_tool(NEW_TOOL, 0, "rm test");
    run_tool(NEW_TOOL, 0, "restore test dump --create");
    ck_assert_str_eq(info_of(assert_opens_intact(inventory, NULL)).policy, "noeviction");
}

TEST(root_keeps_the_owner)
{
    NEEDS(geteuid() == 0);

    const struct larder_options options = {.size = MIB, .owner = "61001:61002", .mode = 0660};
    struct client old = client_open(old_release(), "test", &options);
    OK(CALL(old, set, S("key"), S("value"), 0));

    struct larder_info info =
        info_of(assert_opens_intact(leave(old), &(struct larder_options){.owner = "61001"}));
    REQUIRE(info.uid == WEB_USER && info.gid == OTHER_USER && info.mode == 0660);
}

TEST(a_user_who_could_not_keep_the_owner_changes_nothing)
{
    struct larder *cache;

    NEEDS(geteuid() == 0);
    leave(client_open(old_release(), "test", &(struct larder_options){.size = MIB, .mode = 0666}));

    struct image image = image_take();
    become(WEB_USER);
    EXPECT(LARDER_INCOMPATIBLE, larder_open("test", NULL, &cache));
    SAYS("owner");
    assert_untouched(image);
}

TEST(a_read_only_handle_changes_nothing_and_follows_the_upgrade)
{
    struct client old = old_cache(4 * MIB, NULL);

    fill_with_everything(old);

    struct inventory inventory = leave(old);
    struct image image = image_take();
    struct larder *reader = cache_open("test", &read_only);
    ck_assert_uint_eq(info_of(reader).layout, 1);
    assert_holds(reader, inventory);
    assert_untouched(image);

    OK(larder_set(assert_opens_intact(inventory, NULL), S("key"), S("new"), 0));
    WAIT_UNTIL(info_of(reader).layout == 2);
    ck_assert_str_eq(text_of(reader, "key"), "new");
}

static void open_and_count(struct larder *unused, unsigned number)
{
    int64_t count;

    (void)unused, (void)number;
    OK(larder_incr(cache_open("test", NULL), S("counter"), 1, 0, &count));
}

TEST_EACH(workers_that_start_together_share_one_upgrade, 5)
{
    struct client old = old_cache(4 * MIB, NULL);
    int64_t count;

    fill_with_everything(old);

    struct inventory inventory = leave(old);
    workers_run(OPENERS, open_and_count, NULL);

    struct larder *cache = cache_open("test", NULL);
    OK(larder_incr(cache, S("counter"), -OPENERS, 0, &count));
    assert_opens_intact(inventory, NULL);
}
