/*
 * Other users, containers and file systems. Setting these up takes root, and each test undoes its
 * own: the mounts are in a private namespace. Where the machine does not allow one, it is skipped.
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/machine.h"
#include "support/workers.h"

TEST(the_mode_is_private_whatever_the_umask)
{
    umask(0);
    ck_assert_uint_eq(info_of(cache_new(MIB, NULL)).mode, 0600);
    ck_assert_uint_eq(info_of(cache_open(NULL, &(struct larder_options){.size = MIB})).mode, 0600);
    umask(0777);
    ck_assert_uint_eq(info_of(cache_open("test", &(struct larder_options){.mode = 0660})).mode,
                      0660);
}

TEST(a_symbolic_link_is_refused)
{
    struct larder *cache;

    cache_new(MIB, NULL);
    ck_assert_int_eq(symlink("larder.test", cache_path("link")), 0);
    EXPECT(LARDER_DENIED, larder_open("link", &(struct larder_options){.owner = "*"}, &cache));
    SAYS("symbolic link");
    OK(larder_remove("link"));
    cache_open("test", NULL);
}

TEST(the_web_user_is_told_who_owns_the_file_and_what_to_do)
{
    struct larder *cache;

    NEEDS(geteuid() == 0);
    cache_new(MIB, NULL);
    cache_open("given", &(struct larder_options){.size = MIB, .owner = "61001:61001"});
    cache_open("public", &(struct larder_options){.size = MIB, .mode = 0644});
    become(WEB_USER);

    EXPECT(LARDER_DENIED, larder_open("test", &(struct larder_options){0}, &cache));
    SAYS("belongs to user root and has mode 0600");
    SAYS("--owner 61001");
    EXPECT(LARDER_DENIED, larder_remove("test"));
    OK(item_set(cache_open("given", NULL), 1, 10, 0));
    assert_sound(cache_open("public", &(struct larder_options){.read_only = true}));
    EXPECT(LARDER_DENIED, larder_open("mine", &(struct larder_options){.owner = "root"}, &cache));
    EXPECT(LARDER_DENIED, larder_open("/usr/cache", &(struct larder_options){0}, &cache));
    SAYS("/usr/cache: Permission denied");
}

TEST(another_users_file_is_refused_unless_asked_for)
{
    struct larder *cache;

    NEEDS(geteuid() == 0);
    cache_open("test", &(struct larder_options){.size = MIB, .owner = "61002:61002", .mode = 0666});
    EXPECT(LARDER_DENIED, larder_open("test", NULL, &cache));
    become(WEB_USER);
    EXPECT(LARDER_DENIED, larder_open("test", &(struct larder_options){0}, &cache));
    SAYS("belongs to user 61002");
    EXPECT(LARDER_DENIED, larder_open("test", &(struct larder_options){.owner = "61003"}, &cache));
    cache_open("test", &(struct larder_options){.owner = "61002"});
    cache_open("test", &(struct larder_options){.owner = ":61002"});
}

static void hold_a_lease(struct larder *cache, unsigned number)
{
    struct larder_item item;

    EXPECT(LARDER_MISS, larder_lease(cache, KEY(number), NULL, 0, NULL, &item));
    OK(larder_incr(cache, S("holders"), 1, 0, NULL));
    for (;;)
        pause();
}

/* Whether a lease's holder is taken to be alive shows whether its process is. */
static bool seems_alive(struct larder *cache, unsigned number)
{
    struct larder_lease_options options = {.no_wait = true};
    struct larder_item item;

    return larder_lease(cache, KEY(number), NULL, 0, &options, &item) == LARDER_EXISTS;
}

TEST(workers_forked_after_dropping_privileges_live_and_die_visibly)
{
    NEEDS(geteuid() == 0);

    struct larder *cache = cache_new(MIB, NULL);
    become(OTHER_USER);

    pid_t workers[] = {worker_start(hold_a_lease, cache, 0), worker_start(hold_a_lease, cache, 1)};
    WAIT_UNTIL(strcmp(text_of(cache, "holders"), "2") == 0);
    worker_kill(workers[0]);
    ck_assert(!seems_alive(cache, 0) && seems_alive(cache, 1));
    worker_kill(workers[1]);
}

static pid_t *inits;

/* Each container's worker is its process 1. */
static void run_container(struct larder *cache, unsigned number)
{
    ck_assert_int_eq(unshare(CLONE_NEWPID), 0);
    inits[number] = worker_start(hold_a_lease, cache, number);
    waitpid(inits[number], NULL, 0);
}

TEST(containers_whose_workers_share_an_id_are_told_apart)
{
    NEEDS(can_unshare(CLONE_NEWPID));

    struct larder *cache = cache_new(MIB, NULL);
    inits = shared_memory(2 * sizeof *inits);

    pid_t hosts[] = {worker_start(run_container, cache, 0), worker_start(run_container, cache, 1)};
    WAIT_UNTIL(strcmp(text_of(cache, "holders"), "2") == 0 && inits[0] && inits[1]);
    for (unsigned number = 0; number < 2; number++) {
        ck_assert(seems_alive(cache, number));
        ck_assert_int_eq(kill(inits[number], SIGKILL), 0);
        worker_wait(hosts[number]);
        ck_assert(!seems_alive(cache, number));
    }
}

static void compare_lifetimes(struct larder *cache, unsigned number)
{
    uint64_t left;

    OK(larder_ttl(cache, KEY(0), &left));
    ck_assert(left > 30000 && left <= 60000);
    OK(item_set(cache, number, 10, 60000));
}

TEST(a_container_with_its_own_clock_agrees_on_lifetimes)
{
    NEEDS(can_unshare(CLONE_NEWTIME));

    struct larder *cache = cache_new(MIB, NULL);
    uint64_t left;

    OK(item_set(cache, 0, 10, 60000));
    ck_assert(unshare(CLONE_NEWTIME) == 0 &&
              write_file("/proc/self/timens_offsets", "boottime 86400 500000000"));
    worker_wait(worker_start(compare_lifetimes, cache, 1));
    OK(larder_ttl(cache, KEY(1), &left));
    ck_assert(left > 30000 && left <= 60000);
}

TEST(a_small_file_system_is_named_with_both_figures)
{
    struct larder *cache;

    NEEDS(small_shm(8 * MIB));
    EXPECT(LARDER_NO_MEMORY, larder_open("test", &(struct larder_options){0}, &cache));
    SAYS("needs 32 MiB, but its file system has 8 MiB free");
    SAYS("--shm-size");
    EXPECT(LARDER_NO_CACHE, larder_open("test", NULL, &cache));

    cache = cache_new(6 * MIB, NULL);
    OK(item_set(cache, 1, 10, 0));
    EXPECT(LARDER_NO_MEMORY, larder_resize(cache, 12 * MIB));

    /* The old cache goes first only if that lets the new one fit. */
    struct larder_options options = {.size = 12 * MIB, .creation = LARDER_CREATE_REPLACE};
    EXPECT(LARDER_NO_MEMORY, larder_open("test", &options, &(struct larder *){NULL}));
    ck_assert(item_get(cache, 1) && info_of(cache).file_bytes == 6 * MIB);
    options.size = 7 * MIB;
    cache_open("test", &options);
    ck_assert_uint_eq(info_of(cache).size, 7 * MIB);
}

static void open_most_of_the_space(struct larder *unused, unsigned number)
{
    (void)unused;
    OK(item_set(cache_new(6 * MIB, NULL), number, 10, 0));
}

TEST(racing_creators_need_space_for_only_one)
{
    NEEDS(small_shm(8 * MIB));
    workers_run(32, open_most_of_the_space, NULL);
    ck_assert_uint_eq(items_get(cache_open("test", NULL), 0, 32), 32);
}

/* With a new cache, a grown one and a shrunk one. */
TEST_EACH(filling_the_file_system_under_a_cache_raises_no_sigbus, 3)
{
    static const uint64_t sizes[] = {2 * MIB, 7 * MIB, MIB};
    static const char block[4096] = {1};

    NEEDS(small_shm(8 * MIB));

    struct larder *cache = cache_new(2 * MIB, NULL);
    OK(larder_resize(cache, sizes[_i]));
    for (int fd = creat(cache_path("filler"), 0600); write(fd, block, sizeof block) > 0;)
        continue;
    items_set(cache, 0, 200000, 30, 60000);
    ck_assert_uint_gt(items_get(cache, 0, 200000), 1000);
    assert_sound(cache);
}

TEST(a_read_only_file_system_is_named_with_the_reason)
{
    struct larder *cache;

    NEEDS(private_mounts() && mount("tmpfs", larder_folder(), "tmpfs", MS_RDONLY, "") == 0);
    EXPECT(LARDER_SYSTEM, larder_open("test", &(struct larder_options){0}, &cache));
    SAYS(cache_path("test"));
    SAYS("Read-only file system");
}
