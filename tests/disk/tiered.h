/* Short ways to make a cache with a disk tier, and to get values onto its disk. */
#ifndef DISK_TIERED_H
#define DISK_TIERED_H

#include <sys/stat.h>

#include "disk/device.h"
#include "support/cache.h"
#include "support/workers.h"

#define PAGE 4000 /* The length of most values here. */
#define HOUR_MS 3600000

/* Opens the cache "test", whose disk is the file "tier". A NULL policy is the default. */
struct larder *tiered_new(uint64_t size, uint64_t disk_size, const char *policy);

/* The same with any options. It fills in the disk's path. */
struct larder *tiered_open(struct larder_options options);

struct larder_disk disk_of(struct larder *cache);

/* The attributes of a file in the disk's folder, or zeros if there is none. */
struct stat disk_stat(const char *name);

bool is_on_disk(struct larder *cache, const void *key, size_t key_len);

/* Writes other values until the key's is on the disk, and then deletes them. */
void push_out(struct larder *cache, const void *key, size_t key_len);

/* Counts the items from first to end - 1 that are intact, without bringing any back. */
uint64_t items_peek(struct larder *cache, uint64_t first, uint64_t end);

/* Changes one byte in each KiB of the file, apart from its label. */
void damage_values(void);

#endif
