/* A made-up tree stands in for the kernel's, so that both versions are tested on any machine. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/machine.h"

static const struct version {
    const char *membership, *folder, *limit, *usage, *cached_files;
} versions[] = {
    {"5:cpu:/\n4:memory:/site/web\n", "/sys/fs/cgroup/memory", "memory.limit_in_bytes",
     "memory.usage_in_bytes", "inactive_file 0\ntotal_inactive_file 8388608\n"},
    {"0::/site/web\n", "/sys/fs/cgroup", "memory.max", "memory.current",
     "anon 1\ninactive_file 8388608\n"},
};

/* Our cgroup's parent uses 24 MiB of its 40. Its folder becomes the current one. */
static void enter_cgroup(const struct version *version, const char *membership, const char *stat)
{
    NEEDS(private_mounts() && mount("tmpfs", "/sys/fs/cgroup", "tmpfs", 0, "") == 0);
    NEEDS(cover_file("/proc/self/cgroup", membership));
    mkdir(version->folder, 0755);
    ck_assert(chdir(version->folder) == 0 && mkdir("site", 0755) == 0 && chdir("site") == 0);
    ck_assert(write_file(version->limit, "41943040\n") &&
              write_file(version->usage, "25165824\n") && write_file("memory.stat", stat));
}

static void assert_leaves(const char *figure)
{
    struct larder_options options = {.size = 64 * MIB};

    EXPECT(LARDER_NO_MEMORY, larder_open("test", &options, &(struct larder *){NULL}));
    SAYS(figure);
}

TEST_EACH(an_ancestor_cgroups_limit_is_named_with_both_figures, COUNT(versions))
{
    struct larder *cache;

    enter_cgroup(&versions[_i], versions[_i].membership, versions[_i].cached_files);
    EXPECT(LARDER_NO_MEMORY, larder_open("test", &(struct larder_options){0}, &cache));
    SAYS("needs 32 MiB, but the cgroup's memory limit of 40 MiB leaves 24 MiB");
    EXPECT(LARDER_NO_MEMORY, larder_open(NULL, NULL, &cache));
    EXPECT(LARDER_NO_CACHE, larder_open("test", NULL, &cache));
    EXPECT(LARDER_NO_MEMORY, larder_resize(cache_new(20 * MIB, NULL), 64 * MIB));
}

/* The text after one line of this many bytes. */
static char *after_a_line(int bytes, const char *text)
{
    char *whole;

    ck_assert_int_gt(asprintf(&whole, "%0*d\n%s", bytes, 0, text), 0);
    return whole;
}

TEST_EACH(long_files_are_read_in_full_wherever_a_read_ends, COUNT(versions))
{
    char *membership = after_a_line(20000, versions[_i].membership);

    enter_cgroup(&versions[_i], membership, "");
    free(membership);
    for (int bytes = 9000; bytes < 10100; bytes += 3) {
        char *stat = after_a_line(bytes, versions[_i].cached_files);

        REQUIRE(write_file("memory.stat", stat));
        free(stat);
        assert_leaves("leaves 24 MiB");
    }
}

TEST(reclaimable_slab_is_free_in_version_2)
{
    enter_cgroup(&versions[1], versions[1].membership,
                 "slab_unreclaimable 1048576\nslab_reclaimable 20971520\nslab 22020096");
    assert_leaves("leaves 36 MiB");
    cache_new(32 * MIB, NULL);
}

TEST(version_1_frees_the_kernel_memory_that_can_only_be_reclaimable_slab)
{
    enter_cgroup(&versions[0], versions[0].membership, "");
    NEEDS(cover_file("/proc/meminfo", "SReclaimable: 900000 kB\nSUnreclaim: 1024 kB\n"
                                      "KernelStack: 512 kB\nPageTables: 512 kB\n"));
    ck_assert(write_file("memory.kmem.usage_in_bytes", "1048576\n"));
    assert_leaves("leaves 16 MiB");
    ck_assert(write_file("memory.kmem.usage_in_bytes", "23068672\n"));
    assert_leaves("leaves 36 MiB");
}
