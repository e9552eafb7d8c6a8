#include "disk/tiered.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define PUSHERS (UINT64_C(1) << 40)

struct larder *tiered_open(struct larder_options options)
{
    options.disk = disk_path("tier");
    return cache_open("test", &options);
}

struct larder *tiered_new(uint64_t size, uint64_t disk_size, const char *policy)
{
    return tiered_open(
        (struct larder_options){.size = size, .policy = policy, .disk_size = disk_size});
}

struct larder_disk disk_of(struct larder *cache)
{
    struct larder_disk disk;

    OK(larder_disk_info(cache, &disk));
    return disk;
}

struct stat disk_stat(const char *name)
{
    struct stat file;

    return lstat(disk_path(name), &file) ? (struct stat){0} : file;
}

bool is_on_disk(struct larder *cache, const void *key, size_t key_len)
{
    struct larder_item item;

    OK(larder_peek(cache, key, key_len, NULL, 0, &item));
    return item.disk_bytes;
}

void push_out(struct larder *cache, const void *key, size_t key_len)
{
    uint64_t end = PUSHERS;

    while (!is_on_disk(cache, key, key_len))
        OK(item_set(cache, end++, PAGE, HOUR_MS));
    while (end-- > PUSHERS)
        larder_del(cache, KEY(end));
}

uint64_t items_peek(struct larder *cache, uint64_t first, uint64_t end)
{
    static unsigned char value[MIB];
    struct larder_item item;
    uint64_t count = 0;

    for (uint64_t n = first; n < end; n++) {
        enum larder_status status = larder_peek(cache, KEY(n), value, sizeof value, &item);

        if (status != LARDER_MISS) {
            OK(status);
            REQUIRE(pattern_matches(value, item.length, n));
            count++;
        }
    }
    return count;
}

void damage_values(void)
{
    size_t size = (size_t)disk_stat("tier").st_size;
    int fd = open(disk_path("tier"), O_RDWR);
    unsigned char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    REQUIRE(bytes != MAP_FAILED);
    for (size_t at = 4096 + 500; at < size; at += 1024)
        bytes[at] ^= 0x10;
    REQUIRE(msync(bytes, size, MS_SYNC) == 0 && munmap(bytes, size) == 0 && close(fd) == 0);
}
