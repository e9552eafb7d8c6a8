/* Taking pages from the kernel before they are needed, and giving them back. */
#ifndef ARENA_MEMORY_H
#define ARENA_MEMORY_H

#include <larder.h>

#define HUGE_PAGE (UINT64_C(2) << 20)

/*
 * Is there room for so many more bytes in a file that will end at `end`? Ask first: allocating
 * past a cgroup's limit calls the OOM killer, and past the process's raises SIGXFSZ.
 */
enum larder_status memory_check(int fd, const char *path, uint64_t more, uint64_t end);

/* Reserves whole pages of addresses, starting where a huge page can. NULL on failure. */
unsigned char *memory_addresses(uint64_t bytes);

/* Allocates a range, so that touching it cannot raise SIGBUS. In huge pages, if there are any. */
enum larder_status memory_reserve(int fd, const char *path, uint64_t offset, uint64_t bytes);

/*
 * Frees a range, which then reads as zeros. Touching it allocates it again. Where the file system
 * cannot punch holes, the range is only zeroed, and its memory comes back with the file's.
 */
void memory_release(int fd, uint64_t offset, uint64_t bytes);

#endif

/* Could this process map a cache of that size, within its `ulimit -v`? */
bool memory_has_addresses(uint64_t size);
