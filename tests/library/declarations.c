/* Options that are edited, and that disagree, while a cache is in use. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/machine.h"
#include "support/workers.h"

#define FAR (260 * MIB) /* Out of reach of a cache that was made with 1 MiB. */

#define DECLARING(...) open_declaring((struct larder_options){__VA_ARGS__})
#define LAZY .creation = LARDER_CREATE_ON_WRITE

/* Unlike cache_open(), for handles that the test closes. */
static struct larder *open_declaring(struct larder_options options)
{
    struct larder *cache;

    OK(larder_open("test", &options, &cache));
    return cache;
}

static struct larder_info seen(void)
{
    struct larder *looker = DECLARING(.read_only = true);
    struct larder_info info = info_of(looker);

    larder_close(looker);
    return info;
}

#define ASSERT_SIZE(wanted, pending)                                                               \
    do {                                                                                           \
        ck_assert_uint_eq(seen().size, wanted);                                                    \
        ck_assert_uint_eq(seen().pending_size, pending);                                           \
        ck_assert_uint_le(seen().file_bytes, wanted);                                              \
    } while (0)

/* Leaves a cache that nobody is attached to, with items 0 to count - 1. */
static void stock(struct larder_options options, uint64_t count)
{
    struct larder *cache = open_declaring(options);

    items_set(cache, 0, count, 1000, 0);
    larder_close(cache);
}

static void write_a_while(struct larder *cache)
{
    for (unsigned write = 0; write < 2000; write++)
        OK(larder_set(cache, S("busy"), S("yes"), 0));
}

TEST(an_unchanged_restart_does_not_undo_an_administrators_change)
{
    struct larder *old = cache_new(4 * MIB, "clock");

    OK(item_set(old, 1, 10, 0));
    OK(larder_resize(old, 3 * MIB));
    OK(larder_set_policy(old, "noeviction"));
    write_a_while(cache_new(4 * MIB, "clock"));
    cache_new(0, NULL);
    ck_assert(seen().size == 3 * MIB && strcmp(seen().policy, "noeviction") == 0);

    struct larder *reloaded = cache_new(20 * MIB, NULL);
    ck_assert(seen().size == 20 * MIB && strcmp(seen().policy, "noeviction") == 0);
    items_set(reloaded, 2, 100000, 100, 0);
    ck_assert_uint_eq(items_get(old, 1, 100000), 99999);
}

static void declare_and_sign(struct larder *unused, unsigned number)
{
    (void)unused;
    OK(item_set(cache_new(number % 2 ? 40 * MIB : 8 * MIB, NULL), 1000 + number, 10, 0));
}

TEST_EACH(many_workers_declare_new_sizes_at_once, 2)
{
    stock((struct larder_options){.size = 2 * MIB}, 1000);

    struct larder *bystander = _i ? DECLARING(0) : NULL;
    workers_run(24, declare_and_sign, NULL);
    larder_close(bystander);

    struct larder *cache = cache_open("test", NULL);
    ck_assert_uint_eq(items_get(cache, 0, 1024), 1024);
    ck_assert_uint_ge(seen().size, 8 * MIB);
    ck_assert_uint_eq(files_in_folder(), 1);
    assert_sound(cache);
}

static void open_large_and_stay(struct larder *unused, unsigned number)
{
    struct larder *cache = cache_new(FAR, NULL);

    (void)unused;
    ck_assert_uint_eq(info_of(cache).size, FAR);
    OK(item_set(cache, 500 + number, 10, 0));
    WAIT_UNTIL(items_count(cache, 500, 516) == 16);
}

TEST(workers_that_start_together_with_a_size_out_of_reach_rebuild_once)
{
    stock((struct larder_options){.size = MIB}, 500);
    workers_run(16, open_large_and_stay, NULL);
    ck_assert_uint_eq(items_get(cache_open("test", NULL), 0, 516), 516);
}

TEST(a_size_out_of_reach_is_pending_until_nobody_else_is_attached)
{
    struct larder *old = DECLARING(.size = MIB, .mode = 0640, .compress_above = 5000);
    struct larder *looker = cache_open("test", &(struct larder_options){.read_only = true});
    struct larder_item before, after;

    items_set(old, 0, 500, 1000, 0);
    OK(larder_set_policy(old, "allkeys-lfu"));
    OK(larder_set_sampling(old, false));
    OK(larder_read_token(old, KEY(1), (char[1000]){0}, 1000, &before));
    larder_close(DECLARING(.size = FAR));
    ASSERT_SIZE(256 * MIB, FAR);

    larder_close(old);
    struct larder *cache = cache_new(FAR, NULL);
    ASSERT_SIZE(FAR, 0);
    ck_assert(seen().mode == 0640 && seen().compress_above == 5000 && !seen().sampling);
    ck_assert_str_eq(seen().policy, "allkeys-lfu");
    ck_assert_uint_eq(stats_of(cache).writes, 500);
    OK(larder_read_token(cache, KEY(2), (char[1000]){0}, 1000, &after));
    ck_assert_uint_gt(after.token, before.token);
    OK(item_set(cache, 500, 1000, 0));
    ck_assert_uint_eq(items_get(looker, 0, 501), 501);
    assert_sound(cache);
}

TEST(another_ring_is_pending_until_nobody_else_is_attached)
{
    struct larder *old = DECLARING(.size = 2 * MIB);

    items_set(old, 0, 500, 1000, 0);
    larder_close(DECLARING(.events_size = 64 * KIB));
    ck_assert(seen().events_size == 0 && seen().pending_events_size == 64 * KIB);
    larder_close(old);

    larder_close(DECLARING(.events_size = 64 * KIB));
    ck_assert(seen().events_size == 64 * KIB && seen().pending_events_size == 0);

    struct larder *cache = cache_open("test", &(struct larder_options){.events_size = UINT64_MAX});
    ck_assert(seen().events_size == 0 && items_get(cache, 0, 500) == 500);
}

TEST(a_rebuild_to_a_lower_size_keeps_the_hot_items)
{
    struct larder *cache = DECLARING(.size = 32 * MIB);

    items_set(cache, 0, 20000, 1000, 0);
    for (int round = 0; round < 3; round++)
        items_get(cache, 1000, 1500);
    larder_close(cache);

    cache = cache_new(2 * MIB, NULL);
    ASSERT_SIZE(2 * MIB, 0);
    ck_assert_uint_eq(items_get(cache, 1000, 1500), 500);
    ck_assert_uint_gt(stats_of(cache).items, 1200);
}

TEST_EACH(a_size_that_would_lose_protected_items_stays_pending, 2)
{
    uint64_t size = _i ? MIB : 4 * MIB;

    stock((struct larder_options){.size = 8 * MIB, .policy = "noeviction"}, 5000);

    struct larder *cache = cache_new(size, NULL);
    write_a_while(cache);
    ASSERT_SIZE(8 * MIB, size);
    ck_assert_uint_eq(items_get(cache, 0, 5000), 5000);

    for (uint64_t n = 100; n < 5000; n++)
        OK(larder_del(cache, KEY(n)));
    while (seen().size > size)
        write_a_while(cache);
    ASSERT_SIZE(size, 0);
    ck_assert_uint_eq(items_get(cache, 0, 100), 100);
}

/* With a size in range, and with one that needs a rebuild. */
TEST_EACH(a_size_that_there_is_no_space_for_stays_pending, 2)
{
    uint64_t size = _i ? FAR : 12 * MIB;

    NEEDS(small_shm(8 * MIB));
    stock((struct larder_options){.size = MIB}, 500);

    struct larder *cache = cache_new(size, NULL);
    write_a_while(cache);
    ASSERT_SIZE(MIB, size);
    ck_assert(items_get(cache, 0, 500) == 500 && files_in_folder() == 1);
}

TEST(a_user_who_cannot_keep_the_owner_neither_rebuilds_nor_fails)
{
    NEEDS(geteuid() == 0);
    stock((struct larder_options){.size = MIB, .owner = "61002:61001", .mode = 0660}, 500);
    become(WEB_USER);

    struct larder *cache =
        cache_open("test", &(struct larder_options){.size = FAR, .owner = "61002", .mode = 0666});
    struct larder_info info = info_of(cache);
    ck_assert(info.uid == OTHER_USER && info.mode == 0660 && info.size == 256 * MIB);
    ck_assert(info.pending_size == FAR && items_get(cache, 0, 500) == 500);
    ck_assert(strstr(info.pending_reason, "same owner"));
}

static bool readable_by(unsigned user)
{
    pid_t child = fork();
    int status;

    if (child == 0) {
        become(user);
        _exit(access(cache_path("test"), R_OK) != 0);
    }
    return waitpid(child, &status, 0) == child && status == 0;
}

static void rebuild_or_replace_twice(struct larder *unused, unsigned replace)
{
    (void)unused;
    become(WEB_USER);
    for (uint64_t ring = 16 * KIB; ring <= 32 * KIB; ring *= 2) {
        larder_close(
            DECLARING(.events_size = ring, .creation = replace ? LARDER_CREATE_REPLACE : 0));
        ck_assert_uint_eq(seen().events_size, ring);
    }
}

TEST_EACH(an_owner_who_is_not_in_the_files_group_keeps_that_groups_rights, 2)
{
    NEEDS(geteuid() == 0);
    stock((struct larder_options){.size = MIB, .owner = "61001:61002", .mode = 0640}, 500);
    NEEDS(getxattr(cache_path("test"), "system.posix_acl_access", NULL, 0) < 0 && errno == ENODATA);
    worker_wait(worker_start(rebuild_or_replace_twice, NULL, _i));

    ck_assert(readable_by(WEB_USER) && readable_by(OTHER_USER) && !readable_by(OTHER_USER + 1));
    /* The owner's own group gains no rights. */
    REQUIRE(chown(cache_path("test"), 0, WEB_USER) == 0);
    ck_assert(!readable_by(WEB_USER));
    REQUIRE(chmod(cache_path("test"), 0600) == 0);
    ck_assert(!readable_by(OTHER_USER));
}

TEST(an_owner_with_the_files_group_among_others_gives_it_to_the_rebuilt_file)
{
    NEEDS(geteuid() == 0);
    stock((struct larder_options){.size = MIB, .owner = "61001:61002", .mode = 0640}, 500);
    REQUIRE(setgroups(3, (gid_t[]){61000, OTHER_USER, 61003}) == 0);
    REQUIRE(setgid(WEB_USER) == 0 && setuid(WEB_USER) == 0);

    larder_close(DECLARING(.events_size = 16 * KIB));
    ck_assert(seen().events_size == 16 * KIB && seen().gid == OTHER_USER);
}

TEST_EACH(a_lower_size_alone_takes_the_ring_down_to_its_quarter, 2)
{
    stock((struct larder_options){.size = 8 * MIB, .events_size = MIB}, 100);

    struct larder *cache =
        DECLARING(.size = MIB, .events_size = MIB, .creation = _i ? LARDER_CREATE_ON_WRITE : 0);
    OK(item_set(cache, 100, 10, 0));
    ck_assert_uint_eq(items_get(cache, 0, 101), 101);
    ck_assert(seen().size == MIB && seen().events_size == MIB / 4 && !seen().pending_reason);

    OK(larder_remove("test"));
    OK(item_set(cache, 1, 10, 0));
    ck_assert_uint_eq(seen().events_size, MIB / 4);
    larder_close(cache);
}

/* Every attempt at a rebuild makes a draft, which changes the folder. */
static bool open_tries_a_rebuild(struct larder_options options)
{
    struct stat folder;

    REQUIRE(utimensat(AT_FDCWD, larder_folder(), (struct timespec[2]){0}, 0) == 0);
    larder_close(open_declaring(options));
    REQUIRE(stat(larder_folder(), &folder) == 0);
    return folder.st_mtime != 0;
}

TEST(requests_do_not_repeat_a_rebuild_that_has_failed)
{
    struct larder *cache = DECLARING(.size = 4 * MIB, .policy = "noeviction");
    uint64_t count = items_fill(cache, 0, 1000, 0);

    larder_close(cache);
    ck_assert(open_tries_a_rebuild((struct larder_options){.events_size = MIB, LAZY}));
    ck_assert(strstr(seen().pending_reason, "may not evict"));
    ck_assert(!open_tries_a_rebuild((struct larder_options){.events_size = MIB, LAZY}));
    ck_assert(open_tries_a_rebuild((struct larder_options){.events_size = MIB}));

    cache = DECLARING(.size = 8 * MIB, .events_size = MIB, LAZY);
    ck_assert(seen().events_size == MIB && !seen().pending_reason);
    ck_assert_uint_eq(items_count(cache, 0, count), count);
    larder_close(cache);
}

TEST(root_keeps_the_owner_when_it_rebuilds)
{
    NEEDS(geteuid() == 0);
    stock((struct larder_options){.size = MIB, .owner = "61002:61001", .mode = 0660}, 500);

    struct larder_info info =
        info_of(cache_open("test", &(struct larder_options){.size = 64 * MIB, .owner = "*"}));
    ck_assert(info.size == 64 * MIB && info.uid == OTHER_USER && info.gid == WEB_USER);
}

TEST_EACH(while_handles_disagree_the_larger_size_holds, 2)
{
    struct larder *first = cache_new(_i ? 4 * MIB : 16 * MIB, NULL);
    struct larder *second = cache_new(_i ? 16 * MIB : 4 * MIB, NULL);

    items_set(first, 0, 10000, 1000, 0);
    for (int round = 0; round < 3; round++) {
        larder_close(DECLARING(.size = 4 * MIB));
        write_a_while(first);
        write_a_while(second);
        larder_close(DECLARING(.size = 16 * MIB));
    }
    ck_assert(seen().size == 16 * MIB && items_get(second, 0, 10000) == 10000);
}

TEST(the_larger_size_holds_also_when_the_smaller_handle_makes_the_cache_again)
{
    struct larder *large = cache_new(16 * MIB, NULL), *small = cache_new(4 * MIB, NULL);

    OK(larder_remove("test"));
    OK(item_set(small, 1, 10, 0));
    ck_assert(item_get(large, 1) && seen().size == 16 * MIB);
}

TEST(while_handles_disagree_the_policy_that_protects_most_holds)
{
    struct larder *strict = DECLARING(.size = MIB, .policy = "noeviction");
    struct larder *middle = DECLARING(.policy = "volatile-ttl"), *loose = cache_new(0, "clock");

    write_a_while(loose);
    write_a_while(middle);
    ck_assert_str_eq(seen().policy, "noeviction");
    ck_assert_str_eq(seen().pending_policy, "volatile-ttl");

    larder_close(strict);
    write_a_while(loose);
    write_a_while(middle);
    ck_assert_str_eq(seen().policy, "volatile-ttl");

    larder_close(middle);
    write_a_while(loose);
    ck_assert(strcmp(seen().policy, "clock") == 0 && !seen().pending_policy);
}

/* With a cache at its first size, and with one that has grown. */
TEST_EACH(a_reload_lowers_the_size_in_slices_once_the_old_workers_have_gone, 2)
{
    stock((struct larder_options){.size = _i ? 4 * MIB : 16 * MIB}, 1);

    struct larder *old = DECLARING(.size = 16 * MIB), *new = cache_new(5 * MIB, NULL);
    items_set(old, 0, 12000, 1000, 0);
    for (int round = 0; round < 3; round++)
        items_get(old, 1000, 1500);
    write_a_while(new);
    ASSERT_SIZE(16 * MIB, 5 * MIB);

    larder_close(old);
    for (uint64_t before = 16 * MIB, writes = 0; before > 5 * MIB; writes++) {
        uint64_t evictions = stats_of(new).evictions;

        REQUIRE(writes < 2000 && item_get(new, 1000 + writes % 500));
        OK(larder_set(new, S("busy"), S("yes"), 0));
        REQUIRE(before - info_of(new).size <= MIB / 8 && stats_of(new).evictions - evictions < 300);
        before = info_of(new).size;
        REQUIRE(info_of(new).file_bytes <= before);
    }
    ASSERT_SIZE(5 * MIB, 0);
    ck_assert_uint_eq(items_get(new, 1000, 1500), 500);
    assert_sound(new);
}

TEST(an_edit_that_is_taken_back_halfway_restores_the_size)
{
    struct larder *old = DECLARING(.size = 16 * MIB), *new = DECLARING(.size = 4 * MIB);

    larder_close(old);
    while (seen().size == 16 * MIB)
        OK(larder_set(new, S("busy"), S("yes"), 0));
    larder_close(new);
    cache_new(16 * MIB, NULL);
    ASSERT_SIZE(16 * MIB, 0);
}

TEST(a_lower_size_does_not_drop_the_index_of_keys_that_would_fit)
{
    struct larder *bystander = DECLARING(.size = MIB);

    OK(larder_resize(bystander, 16 * MIB));
    items_set(bystander, 0, 150000, 10, 0);
    for (uint64_t n = 0; n < 147000; n++)
        OK(larder_del(bystander, KEY(n)));
    larder_close(bystander);

    bystander = DECLARING(0);
    struct larder *cache = DECLARING(.size = 2 * MIB);
    write_a_while(cache);
    ck_assert(seen().size < 8 * MIB && items_get(cache, 147000, 150000) == 3000);
    larder_close(cache);
    larder_close(bystander);

    cache = cache_new(2 * MIB, NULL);
    ASSERT_SIZE(2 * MIB, 0);
    ck_assert_uint_eq(items_get(cache, 147000, 150000), 3000);
}

TEST(a_reader_with_a_lower_size_does_not_undo_a_replacement)
{
    struct larder *writer = cache_new(8 * MIB, NULL);
    struct larder *reader = cache_open("test", &(struct larder_options){LAZY, .size = 4 * MIB});

    larder_close(DECLARING(.size = 2 * MIB, .creation = LARDER_CREATE_REPLACE));
    ck_assert(!item_get(reader, 1));
    write_a_while(writer);
    write_a_while(reader);
    ck_assert_uint_eq(seen().size, 2 * MIB);
}

TEST(a_later_open_lowers_the_size_at_once)
{
    stock((struct larder_options){.size = 16 * MIB}, 10000);
    cache_new(5 * MIB, NULL);
    ASSERT_SIZE(5 * MIB, 0);
}

TEST(an_administrators_change_also_settles_what_was_pending)
{
    struct larder *old = DECLARING(.size = 16 * MIB), *new = cache_new(4 * MIB, NULL);

    OK(larder_resize(old, 8 * MIB));
    larder_close(old);
    write_a_while(new);
    cache_new(16 * MIB, NULL);
    ASSERT_SIZE(8 * MIB, 0);
}

/* To a size in range, and to one that takes a rebuild. */
TEST_EACH(a_handle_that_creates_on_writing_lowers_nothing_until_it_writes, 2)
{
    uint64_t size = _i ? MIB : 8 * MIB;

    stock((struct larder_options){.size = 16 * MIB, .policy = "volatile-lru"}, 100);

    struct larder *cache =
        cache_open("test", &(struct larder_options){LAZY, .size = size, .policy = "clock"});
    ck_assert_uint_eq(items_get(cache, 0, 100), 100);
    OK(larder_del(cache, KEY(0)));
    ck_assert(seen().size == 16 * MIB && strcmp(seen().policy, "volatile-lru") == 0);

    write_a_while(cache);
    ASSERT_SIZE(size, 0);
    ck_assert(strcmp(seen().policy, "clock") == 0 && items_get(cache, 1, 100) == 99);
}

TEST(a_handle_that_never_shrinks_still_grows)
{
    stock((struct larder_options){.size = 16 * MIB, .policy = "noeviction"}, 100);
    for (uint64_t size = MIB; size <= 8 * MIB; size *= 8) {
        struct larder *cache =
            DECLARING(.size = size, .policy = "clock", .flags = LARDER_OPEN_NEVER_SHRINK);

        write_a_while(cache);
        larder_close(cache);
    }
    ASSERT_SIZE(16 * MIB, 0);
    ck_assert_str_eq(seen().policy, "noeviction");
    larder_close(DECLARING(.size = 20 * MIB, .flags = LARDER_OPEN_NEVER_SHRINK));
    ASSERT_SIZE(20 * MIB, 0);
}

TEST(a_replacement_keeps_what_it_is_not_given_and_is_not_undone)
{
    const struct larder_options application = {.size = 2 * MIB,
                                               .policy = "noeviction",
                                               .events_size = 64 * KIB,
                                               .compress_above = 900,
                                               .mode = 0640};
    struct larder *running = open_declaring(application);

    OK(item_set(running, 1, 10, 0));
    OK(larder_set_sampling(running, false));
    larder_close(DECLARING(.size = 64 * MIB, .creation = LARDER_CREATE_REPLACE));
    write_a_while(running);
    ck_assert(!item_get(running, 1));
    larder_close(running);
    write_a_while(running = open_declaring(application));

    struct larder_info info = seen();
    ck_assert(info.size == 64 * MIB && !info.pending_size && info.events_size == 64 * KIB);
    ck_assert(info.compress_above == 900 && info.mode == 0640 && !info.sampling);
    ck_assert_str_eq(info.policy, "noeviction");

    larder_close(DECLARING(.events_size = UINT64_MAX, .creation = LARDER_CREATE_REPLACE));
    larder_close(running);
    larder_close(open_declaring(application));
    ck_assert(seen().size == 64 * MIB && seen().events_size == 0);
}

TEST(a_replacement_does_not_go_to_a_stranger_who_put_the_old_file_there)
{
    NEEDS(geteuid() == 0);
    stock((struct larder_options){.size = MIB, .owner = "61002:61002", .mode = 0666}, 1);
    larder_close(DECLARING(.creation = LARDER_CREATE_REPLACE));
    ck_assert(seen().uid == 0 && seen().mode == 0600);
}
