/* Works on strings of every kind in a full cache, and fails if the library allocates meanwhile. */
#include <err.h>
#include <larder.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's names for its own allocator. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

static unsigned allocations;

void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    allocations++;
    return __libc_calloc(count, size);
}

/* Its values go to the disk, and come back. */
static void use_a_disk(void)
{
    static char value[300000];
    char folder[] = "/var/tmp/larder-heap.XXXXXX", path[sizeof folder + 5];
    struct larder_options options = {.size = 2 << 20, .disk = path, .disk_size = 32 << 20};
    struct larder_stats stats;
    struct larder *cache;

    snprintf(path, sizeof path, "%s/tier", mkdtemp(folder) ? folder : "");
    if (larder_open(NULL, &options, &cache) != LARDER_OK)
        errx(1, "%s", larder_last_error());
    allocations = 0;
    for (uint32_t key = 0, old = -1000; key < 2000; key++, old++)
        if (larder_set(cache, &key, sizeof key, value, key % 100 ? 3000 : sizeof value, 60000) ||
            larder_read_range(cache, &old, sizeof old, 0, value, 64, NULL, NULL) > LARDER_MISS)
            errx(1, "key %u: %s", key, larder_last_error());
    if (allocations > 0 || larder_stats(cache, &stats) || stats.disk_hits < 500)
        errx(1, "%u allocations with a disk tier, or it went unused", allocations);
    larder_close(cache);
    if (unlink(path) || rmdir(folder))
        err(1, "cannot remove %s", folder);
}

int main(void)
{
    static char value[100000];
    struct larder_options options = {
        .size = 1 << 20, .policy = "allkeys-lru", .compress_above = 999};
    static char number[400];
    struct larder_buffer old = {.bytes = number, .size = sizeof number};
    struct larder_item item;
    struct larder *cache;

    if (larder_open(NULL, &options, &cache) != LARDER_OK || allocations == 0)
        errx(1, "opening failed, or its allocations went unseen: %s", larder_last_error());
    allocations = 0;
    for (uint32_t key = 0; key < 20000; key++) {
        size_t length = key % 50 ? key % 300 : key * 5;

        if (larder_set(cache, &key, sizeof key, value, length, key % 2 * 60000) ||
            larder_append(cache, &key, sizeof key, "x", 1, NULL) ||
            larder_read_token(cache, &key, sizeof key, value, sizeof value, &item) ||
            larder_touch(cache, &key, sizeof key, 60000) ||
            larder_incr(cache, &key, sizeof key, 1, 0, NULL) != LARDER_NOT_INTEGER ||
            larder_get(cache, &key, sizeof key, value, sizeof value, NULL) ||
            larder_read_range(cache, &key, sizeof key, -70, value, 64, NULL, NULL) ||
            larder_expire(cache, &key, sizeof key, 90000, LARDER_EXPIRE_XX) ||
            larder_del_if(cache, &key, sizeof key, item.token) ||
            larder_incr_float(cache, &key, sizeof key, key % 2 ? 1e-300 : 1e300, NULL, NULL) ||
            larder_incr_float(cache, &key, sizeof key, 0.1, NULL, NULL) ||
            larder_swap(cache, &key, sizeof key, value, length, NULL, &old, &item, &(bool){0}))
            errx(1, "key %u: %s", key, larder_last_error());
    }
    if (allocations > 0)
        errx(1, "%u allocations", allocations);
    larder_close(cache);
    use_a_disk();
}
