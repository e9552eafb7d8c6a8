/* The tier's file: its ceiling, its owner, and which files are reused or removed. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "disk/tiered.h"
#include "support/machine.h"

static enum larder_status create(const char *name, const char *path, uint64_t disk_size)
{
    const struct larder_options options = {.size = MIB, .disk = path, .disk_size = disk_size};
    struct larder *cache;
    enum larder_status status = larder_open(name, &options, &cache);

    larder_close(cache);
    return status;
}

static size_t pages_cached(size_t size)
{
    static unsigned char resident[4 * MIB / 4096];
    int fd = open(disk_path("tier"), O_RDONLY);
    void *view = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    size_t count = 0;

    REQUIRE(view != MAP_FAILED && mincore(view, size, resident) == 0);
    for (size_t page = 0; page < size / (size_t)getpagesize(); page++)
        count += resident[page] & 1;
    return count;
}

TEST(the_file_is_allocated_at_once_never_grows_and_takes_no_page_cache)
{
    struct larder *cache = tiered_new(MIB, 4 * MIB + 100, NULL);

    ck_assert(disk_stat("tier").st_size == 4 * MIB && disk_stat("tier").st_blocks >= 4 * 2048);
    items_set(cache, 0, 3000, PAGE, 0);
    ck_assert_uint_gt(items_get(cache, 0, 3000), 500);
    ck_assert(disk_stat("tier").st_size == 4 * MIB && disk_stat("tier").st_blocks <= 4 * 2048 + 16);
    ck_assert_uint_eq(pages_cached(4 * MIB), 0);
    ck_assert(disk_of(cache).size == 4 * MIB && !disk_of(cache).problem);
    ck_assert_str_eq(disk_of(cache).path, disk_path("tier"));
}

TEST(a_file_system_in_memory_is_refused)
{
    EXPECT(LARDER_INVALID, create("test", cache_path("tier"), MIB));
    SAYS("is in memory");
    ck_assert_uint_eq(files_in_folder(), 0);
}

TEST(too_little_space_is_refused_with_both_figures)
{
    EXPECT(LARDER_NO_MEMORY, create("test", disk_path("tier"), LARDER_DISK_SIZE_MAX));
    SAYS("needs 8 TiB, but its file system has");
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2 * MIB, 2 * MIB}) == 0);
    EXPECT(LARDER_NO_MEMORY, create("test", disk_path("tier"), 4 * MIB));
    SAYS("ulimit -f");
    ck_assert(!files_in_folder() && !disk_stat("tier").st_ino);
}

TEST(a_cache_that_cannot_be_made_leaves_no_file_on_the_disk)
{
    struct larder *cache;

    NEEDS(small_shm(MIB));
    EXPECT(LARDER_NO_MEMORY,
           larder_open("test",
                       &(struct larder_options){
                           .size = 2 * MIB, .disk = disk_path("tier"), .disk_size = MIB},
                       &cache));
    ck_assert(!disk_stat("tier").st_ino);
}

TEST(bad_options_are_refused_with_the_remedy)
{
    char longest[LARDER_DISK_PATH_MAX + 2] = "";

    EXPECT(LARDER_INVALID, create("test", NULL, MIB));
    SAYS("give the option disk too");
    EXPECT(LARDER_INVALID, create("test", disk_path("tier"), 1000));
    SAYS("give a unit");
    EXPECT(LARDER_INVALID, create("test", disk_path("tier"), 2 * LARDER_DISK_SIZE_MAX));
    EXPECT(LARDER_INVALID, create("test", disk_path(""), MIB));
    SAYS("name a file in that folder");
    EXPECT(LARDER_INVALID, create("test", disk_path("."), MIB));
    SAYS("it is a folder");
    EXPECT(LARDER_SYSTEM, create("test", disk_path("absent/tier"), MIB));
    SAYS("its folder must exist");
    EXPECT(LARDER_INVALID, create("test", cache_path("test"), MIB));
    EXPECT(LARDER_INVALID, create("test", memset(longest, 'x', sizeof longest - 1), MIB));
    SAYS("shorten it");
    ck_assert_uint_eq(files_in_folder(), 0);
}

TEST(a_relative_path_is_kept_as_an_absolute_one)
{
    REQUIRE(chdir(disk_path("")) == 0);
    OK(create("test", "tier", MIB));
    REQUIRE(chdir("/") == 0);
    ck_assert_str_eq(disk_of(cache_open("test", NULL)).path, disk_path("tier"));
}

TEST(a_path_may_end_with_a_line_break_and_off_is_no_path)
{
    REQUIRE(chdir(disk_path("")) == 0);
    OK(create("test", "tier\r\n", MIB));
    ck_assert_uint_eq(disk_stat("tier").st_size, MIB);
    OK(create("test", "Off\r", MIB));
    ck_assert(!disk_stat("tier").st_ino && !disk_stat("Off").st_ino);
    ck_assert_uint_eq(disk_of(cache_open("test", NULL)).size, 0);
}

TEST(the_file_has_the_caches_mode_whatever_the_umask)
{
    umask(0);
    tiered_new(MIB, MIB, NULL);
    ck_assert_uint_eq(disk_stat("tier").st_mode & 07777, 0600);
    tiered_open((struct larder_options){.mode = 0640});
    ck_assert_uint_eq(disk_stat("tier").st_mode & 07777, 0640);
}

static void spill_as_web_user(struct larder *cache, unsigned opens)
{
    become(WEB_USER);
    cache = opens ? tiered_new(MIB, 4 * MIB, NULL) : cache;
    items_set(cache, 0, 600, PAGE, HOUR_MS);
    ck_assert_uint_eq(items_get(cache, 0, 600), 600);
    harness_pass_now();
}

TEST(a_worker_that_has_given_up_root_goes_on_with_roots_file)
{
    NEEDS(geteuid() == 0);
    worker_wait(worker_start(spill_as_web_user, tiered_new(MIB, 4 * MIB, NULL), false));
}

TEST(root_gives_the_file_to_the_owner_who_reuses_it_in_roots_folder)
{
    NEEDS(geteuid() == 0);
    REQUIRE(chmod(disk_path(""), 0755) == 0);
    tiered_open((struct larder_options){.size = MIB, .disk_size = MIB, .owner = "61001:61001"});
    ck_assert(disk_stat("tier").st_uid == WEB_USER && disk_stat("tier").st_gid == WEB_USER);
    REQUIRE(unlink(cache_path("test")) == 0);
    worker_wait(worker_start(spill_as_web_user, NULL, true));
}

TEST(after_a_reboot_the_file_is_reused_and_serves_nothing)
{
    struct larder *cache = tiered_new(MIB, 4 * MIB, NULL);

    items_set(cache, 0, 600, PAGE, HOUR_MS);
    larder_close(cache);
    REQUIRE(unlink(cache_path("test")) == 0);
    cache = cache_open("other", &(struct larder_options){
                                    .size = MIB, .disk = disk_path("tier"), .disk_size = 2 * MIB});
    ck_assert(!items_get(cache, 0, 600) && disk_stat("tier").st_size == 2 * MIB);
}

TEST(handles_make_the_tier_again_with_their_cache)
{
    struct larder *cache = tiered_new(MIB, 4 * MIB, NULL);

    items_set(cache, 0, 600, PAGE, HOUR_MS);
    OK(larder_remove("test"));
    ck_assert(!disk_stat("tier").st_ino && !items_get(cache, 0, 600));
    items_set(cache, 1000, 1600, PAGE, HOUR_MS);
    ck_assert_uint_eq(items_get(cache, 0, 1600), 600);
}

TEST(the_file_of_a_live_cache_is_refused_even_if_nobody_has_it_open)
{
    OK(create("first", disk_path("tier"), MIB));
    EXPECT(LARDER_INVALID, create("second", disk_path("tier"), MIB));
    SAYS(cache_path("first"));
    EXPECT(LARDER_INVALID, create(NULL, disk_path("tier"), MIB));
    ck_assert_uint_eq(files_in_folder(), 1);
}

TEST(the_file_of_an_anonymous_cache_is_free_once_that_has_ended)
{
    struct larder *cache = cache_open(
        NULL,
        &(struct larder_options){.size = MIB, .disk = disk_path("tier"), .disk_size = 4 * MIB});

    items_set(cache, 0, 600, PAGE, HOUR_MS);
    EXPECT(LARDER_INVALID, create(NULL, disk_path("tier"), MIB));
    SAYS("anonymous cache that is in use");
    ck_assert_uint_eq(items_get(cache, 0, 600), 600);
    larder_close(cache);
    OK(create(NULL, disk_path("tier"), MIB));
}

TEST(a_cache_of_the_same_name_in_another_container_keeps_its_file)
{
    tiered_new(MIB, MIB, NULL);
    NEEDS(small_shm(4 * MIB));
    EXPECT(LARDER_INVALID, create("test", disk_path("tier"), MIB));
}

enum stranger { TEXT, EMPTY, SYMBOLIC_LINK, HARD_LINK, ANOTHER_OWNERS, PIPE, STRANGERS };

/* Puts it at the tier's path, where there is a tier file at first. */
static void plant(enum stranger stranger)
{
    char tier[PATH_MAX];

    snprintf(tier, sizeof tier, "%s", disk_path("tier"));
    if (stranger == HARD_LINK) {
        REQUIRE(link(tier, disk_path("aside")) == 0);
    } else if (stranger == ANOTHER_OWNERS) {
        NEEDS(chown(tier, OTHER_USER, OTHER_USER) == 0);
    } else {
        REQUIRE(rename(tier, disk_path("aside")) == 0);
        REQUIRE(stranger == SYMBOLIC_LINK ? symlink(disk_path("aside"), tier) == 0
                : stranger == PIPE        ? mkfifo(tier, 0600) == 0
                                          : write_file(tier, stranger == TEXT ? "precious" : ""));
    }
}

static void assert_untouched(const struct stat *before)
{
    struct stat now = disk_stat("tier");

    ck_assert(now.st_ino == before->st_ino && now.st_size == before->st_size &&
              memcmp(&now.st_mtim, &before->st_mtim, sizeof now.st_mtim) == 0);
}

TEST_EACH(any_other_file_is_neither_used_nor_removed_nor_reused, STRANGERS)
{
    OK(create("test", disk_path("tier"), 4 * MIB));
    plant((enum stranger)_i);

    struct stat before = disk_stat("tier");
    struct larder *cache = cache_open("test", NULL);
    items_set(cache, 0, 600, PAGE, HOUR_MS);
    ck_assert(!stats_of(cache).disk_spills && stats_of(cache).disk_errors > 0);
    larder_close(cache);
    OK(larder_remove("test"));
    ck_assert(create("test", disk_path("tier"), MIB) != LARDER_OK);
    SAYS("cannot be a disk tier");
    assert_untouched(&before);
}

TEST(inspection_shows_a_damaged_label_once_a_writer_has_met_it)
{
    OK(create("test", disk_path("tier"), MIB));

    struct larder *viewer = cache_open("test", &(struct larder_options){.read_only = true});
    int fd = open(disk_path("tier"), O_WRONLY);
    REQUIRE(pwrite(fd, "x", 1, 0) == 1);
    cache_open("test", NULL);
    ck_assert_pstr_eq(disk_of(viewer).problem,
                      "it is damaged, or another file has taken its place");
    REQUIRE(pwrite(fd, "l", 1, 0) == 1);
    cache_open("test", NULL);
    ck_assert_ptr_null(disk_of(viewer).problem);
}

static struct larder *open_lazily(const char *path)
{
    return cache_open("test", &(struct larder_options){.size = MIB,
                                                       .creation = LARDER_CREATE_ON_WRITE,
                                                       .disk = path,
                                                       .disk_size = MIB});
}

TEST_EACH(a_write_creates_the_cache_without_a_tier_that_cannot_be_made_yet, 2)
{
    const char *name = _i ? "folder/tier" : "tier";
    struct larder_info info;

    REQUIRE(write_file(disk_path("tier"), "damaged"));

    struct larder *cache = open_lazily(disk_path(name));
    items_set(cache, 0, 10, PAGE, HOUR_MS);
    OK(larder_info(cache, &info));
    ck_assert(info.pending_disk && !disk_of(cache).size && disk_stat("tier").st_size == 7);

    REQUIRE(unlink(disk_path("tier")) == 0 && mkdir(disk_path("folder"), 0700) == 0);
    OK(item_set(open_lazily(disk_path(name)), 10, PAGE, HOUR_MS));
    OK(larder_info(cache, &info));
    ck_assert(!info.pending_disk && !info.pending_disk_size && disk_of(cache).size == MIB);
    ck_assert_uint_eq(items_get(cache, 0, 11), 11);
}

TEST(but_it_refuses_a_file_system_that_could_never_do)
{
    EXPECT(LARDER_INVALID, item_set(open_lazily(cache_path("tier")), 0, PAGE, 0));
    SAYS("is in memory");
}

static void copy_tier_to(const char *path)
{
    int from = open(disk_path("aside"), O_RDONLY), to = open(path, O_WRONLY | O_CREAT, 0600);

    REQUIRE(sendfile(to, from, NULL, 4 * MIB) == 4 * MIB);
}

TEST(a_copy_of_the_file_is_adopted_on_a_disk_and_leaves_the_page_cache)
{
    char tier[PATH_MAX];
    struct larder *cache = tiered_new(MIB, 4 * MIB, NULL);

    items_set(cache, 0, 600, PAGE, HOUR_MS);
    OK(larder_set_disk(cache, disk_path("aside"), 0));
    copy_tier_to(cache_path("tier"));
    EXPECT(LARDER_INVALID, larder_set_disk(cache, cache_path("tier"), 0));
    SAYS("is in memory");

    snprintf(tier, sizeof tier, "%s", disk_path("tier"));
    copy_tier_to(tier);
    OK(larder_set_disk(cache, tier, 0));
    ck_assert_uint_eq(pages_cached(4 * MIB), 0);
    ck_assert_uint_eq(items_peek(cache_open("test", NULL), 0, 600), 600);
}

TEST(a_cache_leaves_alone_the_file_that_another_has_made_in_its_place)
{
    OK(create("first", disk_path("tier"), MIB));
    REQUIRE(unlink(disk_path("tier")) == 0);
    OK(create("second", disk_path("tier"), MIB));

    struct stat before = disk_stat("tier");
    items_set(cache_open("first", NULL), 0, 600, PAGE, HOUR_MS);
    OK(larder_remove("first"));
    assert_untouched(&before);
}

TEST(no_file_is_made_at_the_word_of_the_cache_alone)
{
    OK(create("test", disk_path("tier"), MIB));
    REQUIRE(unlink(disk_path("tier")) == 0);

    struct larder *cache =
        cache_open("test", &(struct larder_options){.creation = LARDER_CREATE_REPLACE});
    EXPECT(LARDER_INVALID, larder_set_disk(cache, NULL, 2 * MIB));
    ck_assert(!disk_stat("tier").st_ino && disk_of(cache).problem);
}

static void create_and_spill(struct larder *unused, unsigned number)
{
    (void)unused;
    items_set(tiered_new(4 * MIB, 32 * MIB, NULL), number * 400, (number + 1) * 400, PAGE, HOUR_MS);
}

TEST(many_creators_at_once_get_one_file)
{
    workers_run(8, create_and_spill, NULL);

    struct larder *cache = cache_open("test", NULL);
    ck_assert(items_peek(cache, 0, 3200) == stats_of(cache).items && !stats_of(cache).disk_errors);
    ck_assert_uint_gt(stats_of(cache).disk_items, 0);
}

static enum larder_status replace(struct larder_options options)
{
    struct larder *cache;

    options.creation = LARDER_CREATE_REPLACE;
    return larder_open("test", &options, &cache);
}

TEST(a_replacement_that_fails_leaves_the_files_owner_mode_and_values)
{
    NEEDS(small_shm(4 * MIB));

    struct larder *cache = tiered_new(MIB, 4 * MIB, NULL);
    items_set(cache, 0, 600, PAGE, HOUR_MS);
    EXPECT(LARDER_NO_MEMORY,
           replace((struct larder_options){.size = 8 * MIB, .mode = 0666, .owner = "61001"}));
    ck_assert(disk_stat("tier").st_uid == geteuid() && (disk_stat("tier").st_mode & 0777) == 0600);
    ck_assert_uint_eq(items_peek(cache, 0, 600), 600);
}

static void replace_as_member(struct larder *unused, unsigned number)
{
    (void)unused, (void)number;
    become(WEB_USER);
    EXPECT(LARDER_DENIED, replace((struct larder_options){0}));
    harness_pass_now();
}

TEST(so_does_one_by_a_member_of_its_group_who_cannot_take_the_file_over)
{
    NEEDS(geteuid() == 0);
    REQUIRE(chmod(disk_path(""), 0755) == 0);

    struct larder *cache = tiered_open((struct larder_options){
        .size = MIB, .disk_size = 4 * MIB, .mode = 0660, .owner = "0:61001"});
    items_set(cache, 0, 600, PAGE, HOUR_MS);
    worker_wait(worker_start(replace_as_member, NULL, 0));
    ck_assert_uint_eq(items_peek(cache, 0, 600), 600);
}

/* Counts the file's bytes, after its label, that have this value. */
static size_t bytes_of(unsigned char wanted)
{
    FILE *file = fopen(disk_path("tier"), "r");
    size_t count = 0;

    REQUIRE(file && fseek(file, 4096, SEEK_SET) == 0);
    for (int byte; (byte = getc_unlocked(file)) != EOF;)
        count += byte == wanted;
    fclose(file);
    return count;
}

static void spill_copies_of(struct larder *cache, unsigned char byte, size_t length)
{
    static unsigned char value[100000];

    for (uint64_t n = 0; n < 2 * MIB / length; n++)
        OK(larder_set(cache, KEY(n), memset(value, byte, length), length, HOUR_MS));
    ck_assert_uint_gt(stats_of(cache).disk_spills, 0);
}

TEST(a_new_owner_gets_none_of_the_old_owners_bytes)
{
    NEEDS(geteuid() == 0);
    spill_copies_of(tiered_new(MIB, 2 * MIB, NULL), 's', PAGE);
    ck_assert_uint_gt(bytes_of('s'), 0);
    OK(replace((struct larder_options){.owner = "61001"}));
    ck_assert(disk_stat("tier").st_uid == WEB_USER && disk_stat("tier").st_size == 2 * MIB);
    ck_assert_uint_eq(bytes_of('s'), 0);
}

TEST(a_replacement_takes_no_file_at_the_word_of_an_untrusted_owner)
{
    NEEDS(geteuid() == 0);
    tiered_open((struct larder_options){.size = MIB, .disk_size = MIB, .owner = "61001"});

    struct stat before = disk_stat("tier");
    OK(replace((struct larder_options){0}));
    ck_assert(!disk_of(cache_open("test", NULL)).size && disk_stat("tier").st_uid == WEB_USER);
    assert_untouched(&before);
}

TEST(no_byte_of_one_cache_reaches_the_file_of_another)
{
    spill_copies_of(cache_open("other", &(struct larder_options){.size = MIB,
                                                                 .disk = disk_path("other"),
                                                                 .disk_size = MIB}),
                    's', 100000);
    spill_copies_of(tiered_new(MIB, 4 * MIB, NULL), 'p', 3000);
    ck_assert_uint_eq(bytes_of('s'), 0);
}
