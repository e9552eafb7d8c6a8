/* A cache's file: made, removed, replaced, damaged, and left over from another boot. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/workers.h"

static void overwrite(const char *path, off_t offset, const void *bytes, size_t length)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0600);

    ck_assert_int_eq(pwrite(fd, bytes, length, offset), (ssize_t)length);
    close(fd);
}

static void open_and_sign(struct larder *unused, unsigned number)
{
    (void)unused;
    OK(item_set(cache_new(16 * MIB, NULL), number, 10, 0));
}

TEST(racing_creators_some_of_them_killed_make_one_arena)
{
    pid_t workers[64];

    for (unsigned number = 0; number < COUNT(workers); number++) {
        workers[number] = worker_start(open_and_sign, NULL, number);
        if (number % 4 == 1)
            worker_kill(workers[number - 1]);
    }
    for (unsigned number = 0; number < COUNT(workers); number++)
        if (number % 4)
            worker_wait(workers[number]);

    struct larder *cache = cache_open("test", NULL);
    for (unsigned number = 0; number < COUNT(workers); number++)
        REQUIRE(number % 4 == 0 || item_get(cache, number));
    ck_assert_uint_eq(files_in_folder(), 1);
}

TEST(creation_is_as_asked)
{
    struct larder *cache;

    EXPECT(LARDER_NO_CACHE, larder_open("test", NULL, &cache));
    SAYS(cache_path("test"));
    EXPECT(LARDER_NO_CACHE, larder_remove("test"));
    EXPECT(LARDER_NO_CACHE,
           larder_open("test", &(struct larder_options){.creation = LARDER_CREATE_NEVER}, &cache));
    ck_assert_uint_eq(files_in_folder(), 0);

    struct larder_options options = {.creation = LARDER_CREATE_NEW};
    struct larder_info info = info_of(cache_open("test", &options));
    ck_assert(info.size == LARDER_SIZE_DEFAULT && strcmp(info.policy, "adaptive") == 0);
    ck_assert_str_eq(info.path, cache_path("test"));
    EXPECT(LARDER_EXISTS, larder_open("test", &options, &cache));
    SAYS("--replace");
}

TEST(a_missing_folder_is_named_with_the_reason)
{
    struct larder *cache;

    EXPECT(LARDER_SYSTEM, larder_open("/nonexistent/cache", &(struct larder_options){0}, &cache));
    SAYS("/nonexistent/cache: No such file or directory");
}

TEST(a_relative_path_outlasts_a_change_of_folder)
{
    ck_assert_int_eq(chdir(larder_folder()), 0);

    struct larder *cache = cache_open("./larder.test", &(struct larder_options){.size = MIB});
    ck_assert_int_eq(chdir("/"), 0);
    OK(larder_remove("test"));
    OK(item_set(cache, 1, 10, 0));
    ck_assert(item_get(cache_open("test", NULL), 1));
}

TEST(a_limit_on_file_size_is_an_error_and_no_signal)
{
    struct larder *cache;

    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2 * MIB, 2 * MIB}), 0);
    EXPECT(LARDER_NO_MEMORY, larder_open("test", &(struct larder_options){0}, &cache));
    SAYS("ulimit -f");
    EXPECT(LARDER_NO_MEMORY, larder_resize(cache = cache_new(MIB, NULL), 4 * MIB));
    ck_assert_uint_eq(info_of(cache).size, MIB);
}

TEST(removing_frees_the_memory_and_users_go_on_in_a_new_cache)
{
    struct larder *creator = cache_new(8 * MIB, "clock"), *guest = cache_open("test", NULL);
    int fd = open(cache_path("test"), O_RDONLY);
    struct stat file;

    items_set(creator, 0, 100, 100, 0);
    OK(larder_remove("test"));
    ck_assert(fstat(fd, &file) == 0 && (size_t)file.st_blocks * 512 < 200 * KIB);
    EXPECT(LARDER_NO_CACHE, item_set(guest, 1, 10, 0));
    ck_assert(!item_get(creator, 1));
    ck_assert_uint_eq(files_in_folder(), 0);

    OK(item_set(creator, 2, 10, 0));
    OK(item_set(guest, 1, 10, 0));
    ck_assert(item_get(creator, 1));
    ck_assert(info_of(guest).size == 8 * MIB && strcmp(info_of(guest).policy, "clock") == 0);
}

/* By rm, as systemd's RemoveIPC does too, and by mv. */
TEST_EACH(a_file_taken_away_under_workers_is_followed_within_a_second, 2)
{
    struct larder *old = cache_new(MIB, NULL);
    char *path = strdup(cache_path("test"));

    OK(item_set(old, 1, 10, 0));
    ck_assert_int_eq(_i ? rename(path, cache_path("moved")) : unlink(path), 0);
    free(path);

    struct larder *new = cache_new(MIB, NULL);
    OK(item_set(new, 2, 10, 0));
    sleep_ms(1020);
    ck_assert(item_get(old, 2) && !item_get(old, 1));
    if (_i)
        ck_assert(item_get(cache_open("moved", NULL), 1));
}

static void work(struct larder *cache, unsigned number)
{
    for (uint64_t seed = number;;) {
        uint64_t n = draw(&seed) % 100;

        if (!item_get(cache, n) || n % 3 == 0)
            OK(item_set(cache, n, n * n * 10, 0));
    }
}

TEST(busy_workers_move_to_each_replacement)
{
    struct larder *cache = cache_new(MIB, NULL);
    pid_t workers[] = {worker_start(work, cache, 0), worker_start(work, cache, 1)};

    for (uint64_t round = 0; round < 40; round++) {
        struct larder_options options = {.size = MIB + round % 3 * MIB,
                                         .creation = LARDER_CREATE_REPLACE};
        struct larder *fresh;

        OK(larder_open("test", &options, &fresh));
        WAIT_UNTIL(stats_of(fresh).writes > 50);
        ck_assert_uint_eq(info_of(cache).size, options.size);
        larder_close(fresh);
    }
    worker_kill(workers[0]);
    worker_kill(workers[1]);
    ck_assert_uint_eq(files_in_folder(), 1);
}

static void close_all_and_go_on(struct larder *cache, unsigned number)
{
    int32_t pid;
    size_t count;

    /* The other descriptors are the test's own. */
    ck_assert_int_eq(dup2(STDERR_FILENO, (int)number), (int)number);
    OK(item_set(cache, 1, 10, 0));
    sleep_ms(1020);
    OK(larder_attached(cache, &pid, 1, &count));
    OK(item_set(cache, 2, 10, 0));
    larder_close(cache);
    ck_assert_int_ne(fcntl((int)number, F_GETFD), -1);
}

TEST(a_daemon_that_reuses_the_descriptor_gets_another)
{
    int next = dup(STDERR_FILENO);

    cache_new(MIB, NULL);
    close(next);

    struct larder *cache = cache_open("test", NULL);
    worker_wait(worker_start(close_all_and_go_on, cache, (unsigned)next));
    ck_assert_uint_eq(items_get(cache, 1, 3), 2);
}

TEST(a_closed_standard_stream_is_not_reused_for_the_cache)
{
    close(STDIN_FILENO);
    cache_new(MIB, NULL);
    cache_open("test", NULL);
    cache_open(NULL, &(struct larder_options){.size = MIB});
    ck_assert_int_eq(fcntl(STDIN_FILENO, F_GETFD), -1);
}

TEST_EACH(a_damaged_file_is_refused_and_can_be_removed_or_replaced, 8)
{
    static const char zeros[4 * KIB];
    struct larder *cache;
    char path[256];

    snprintf(path, sizeof path, "%s/by-path", larder_folder());
    OK(larder_open(path, &(struct larder_options){.size = MIB}, &cache));
    larder_close(cache);
    if (_i / 2 == 0)
        overwrite(path, 0, zeros, sizeof zeros);
    else if (_i / 2 == 1)
        overwrite(path, 100, S("noise in the secret"));
    else
        ck_assert_int_eq(truncate(path, _i / 2 == 2 ? 100 : MIB / 2), 0);

    EXPECT(LARDER_CORRUPT, larder_open(path, &(struct larder_options){0}, &cache));
    SAYS("damaged");
    SAYS("larder rm");
    if (_i % 2)
        OK(larder_remove(path));
    else
        assert_sound(cache_open(path, &(struct larder_options){.creation = LARDER_CREATE_REPLACE}));
    ck_assert_uint_eq(files_in_folder(), _i % 2 == 0);
}

TEST(a_file_that_is_no_cache_is_left_alone)
{
    struct larder *cache;
    struct stat file;
    char path[256];

    snprintf(path, sizeof path, "%s/notes.txt", larder_folder());
    overwrite(path, 0, S("precious"));
    EXPECT(LARDER_CORRUPT, larder_open(path, &(struct larder_options){0}, &cache));
    SAYS("not a larder cache");
    EXPECT(LARDER_CORRUPT, larder_remove(path));
    EXPECT(LARDER_CORRUPT,
           larder_open(path, &(struct larder_options){.creation = LARDER_CREATE_REPLACE}, &cache));
    ck_assert(stat(path, &file) == 0 && file.st_size == 8);

    ck_assert_int_eq(mkfifo(cache_path("pipe"), 0600), 0);
    EXPECT(LARDER_CORRUPT,
           larder_open("pipe", &(struct larder_options){.read_only = true}, &cache));
    SAYS("not a regular file");
}

TEST(another_layout_is_left_untouched)
{
    struct larder *cache = cache_new(MIB, NULL), *other;
    uint64_t layout = info_of(cache).layout;

    OK(item_set(cache, 1, 10, 0));
    overwrite(cache_path("test"), 8, &(uint64_t){layout + 1}, 8);
    EXPECT(LARDER_INCOMPATIBLE,
           larder_open("test", &(struct larder_options){.size = 2 * MIB}, &other));
    SAYS("larder dump");
    overwrite(cache_path("test"), 8, &layout, 8);
    ck_assert(item_get(cache_open("test", NULL), 1) && info_of(cache).size == MIB);
}

/* What a reboot does to a file on disk: the boot id is another, and the contents may be torn. */
static void pretend_a_reboot(const char *path)
{
    static char bytes[2 * MIB];
    char boot[36];
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY), file = open(path, O_RDONLY);

    ck_assert(read(fd, boot, sizeof boot) == sizeof boot && read(file, bytes, sizeof bytes) > 0);
    close(fd);
    close(file);

    char *at = memmem(bytes, sizeof bytes, boot, sizeof boot);
    ck_assert(at);
    overwrite(path, at - bytes, "x", 1);
    pattern_fill(bytes, 100 * KIB, 1);
    overwrite(path, MIB / 2, bytes, 100 * KIB);
}

static void find_nothing_old(struct larder *unused, unsigned number)
{
    struct larder *cache = cache_open("test", NULL);

    (void)unused;
    ck_assert(!item_get(cache, 100));
    OK(item_set(cache, number, 10, 0));
}

TEST(workers_that_start_together_after_a_reboot_all_get_the_new_cache)
{
    struct larder *cache;

    OK(larder_open("test", &(struct larder_options){.size = 64 * MIB}, &cache));
    OK(item_set(cache, 100, 10, 0));
    larder_close(cache);
    pretend_a_reboot(cache_path("test"));
    workers_run(16, find_nothing_old, NULL);
    ck_assert_uint_eq(items_get(cache_open("test", NULL), 0, 16), 16);
}

TEST(a_file_of_an_earlier_boot_opens_empty_with_its_settings)
{
    struct larder_options options = {.size = 2 * MIB, .policy = "clock", .mode = 0640};
    struct larder *cache;

    OK(larder_open("test", &options, &cache));
    items_set(cache, 0, 5000, 100, 3600000);
    larder_close(cache);
    pretend_a_reboot(cache_path("test"));

    for (int writable = 0; writable < 2; writable++) {
        cache = cache_open("test", writable ? NULL : &(struct larder_options){.read_only = true});
        ck_assert(items_get(cache, 0, 5000) == 0 && stats_of(cache).items == 0);
        assert_sound(cache);

        struct larder_info info = info_of(cache);
        ck_assert(info.size == 2 * MIB && info.mode == 0640 && strcmp(info.policy, "clock") == 0);
    }
    ck_assert_uint_gt(items_fill(cache, 0, 100, 0), 12000);
}
