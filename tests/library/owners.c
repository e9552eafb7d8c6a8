/* Telling who owns a file: ids that a user namespace hides, and names with long entries. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/machine.h"

#define NOBODY 65534

static void create_for(const char *name, const char *owner)
{
    larder_close(
        cache_open(name, &(struct larder_options){.size = MIB, .owner = owner, .mode = 0666}));
}

static enum larder_status open_trusting(const char *name, const char *owner)
{
    struct larder_options options = {.owner = owner, .creation = LARDER_CREATE_NEVER};
    struct larder *cache;
    enum larder_status status = larder_open(name, &options, &cache);

    if (status == LARDER_OK)
        larder_close(cache);
    return status;
}

/* Only `nobody` is mapped there, to itself. */
static void enter_namespace_as_nobody(void)
{
    become(NOBODY);
    ck_assert_int_eq(prctl(PR_SET_DUMPABLE, 1), 0); /* Or our files in /proc stay root's. */
    NEEDS(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0);
    ck_assert(write_file("/proc/self/uid_map", "65534 65534 1") &&
              write_file("/proc/self/setgroups", "deny") &&
              write_file("/proc/self/gid_map", "65534 65534 1"));
}

static void hide_proc(void)
{
    NEEDS(private_mounts() && mount("tmpfs", "/proc", "tmpfs", 0, "") == 0);
}

/* With /proc, and without. */
TEST_EACH(an_unmapped_owner_is_not_taken_for_nobody, 2)
{
    NEEDS(geteuid() == 0);
    create_for("strangers", "61002:61002");
    create_for("ours", "65534:65534");
    enter_namespace_as_nobody();
    if (_i)
        hide_proc();

    EXPECT(LARDER_DENIED, open_trusting("strangers", NULL));
    SAYS("user namespace");
    EXPECT(LARDER_DENIED, open_trusting("strangers", "65534"));
    EXPECT(LARDER_DENIED, open_trusting("strangers", ":65534"));
    OK(open_trusting("strangers", "*"));
    OK(open_trusting("ours", NULL));
    if (_i)
        harness_pass_now();
}

TEST(nobody_opens_its_own_cache_with_no_proc)
{
    NEEDS(geteuid() == 0);
    create_for("test", "65534:65534");
    hide_proc();
    OK(open_trusting("test", "65534"));
    become(NOBODY);
    OK(open_trusting("test", NULL));
    harness_pass_now();
}

TEST(outside_a_namespace_nobody_is_an_ordinary_user)
{
    NEEDS(geteuid() == 0);
    create_for("test", "65534:65534");
    become(WEB_USER);
    EXPECT(LARDER_DENIED, open_trusting("test", NULL));
    SAYS("belongs to user nobody");
    OK(open_trusting("test", "65534"));
    OK(open_trusting("test", ":65534"));
}

static void cover_with_long_entry(const char *path, const char *start, const char *end)
{
    char *entry;

    ck_assert_int_gt(asprintf(&entry, "%s%01000000d%s\n", start, 0, end), 0);
    NEEDS(cover_file(path, entry));
    free(entry);
}

TEST(a_user_and_a_group_are_found_however_long_their_entries)
{
    struct stat file;

    NEEDS(private_mounts());
    cover_with_long_entry("/etc/passwd", "web:x:61001:61001:", ":/:/bin/false");
    cover_with_long_entry("/etc/group", "staff:x:61002:member", "");
    create_for("test", "web:staff");
    ck_assert(stat(cache_path("test"), &file) == 0 && file.st_uid == 61001 && file.st_gid == 61002);
    EXPECT(LARDER_DENIED, open_trusting("test", NULL));
    SAYS("belongs to user web,");
}
