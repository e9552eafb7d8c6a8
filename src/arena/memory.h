/* Taking pages from the kernel before they are needed, and giving them back. */
#ifndef ARENA_MEMORY_H
#define ARENA_MEMORY_H

#include <larder.h>

#define HUGE_PAGE (UINT64_C(2) << 20)

/*
 * Can `more` bytes be allocated, in a file that will end at `end`? Check before allocating: passing
 * a cgroup's limit invokes the OOM killer, and passing RLIMIT_FSIZE raises SIGXFSZ.
 */
enum larder_status memory_check(int fd, const char *path, uint64_t more, uint64_t end);

/* Reserves address space, aligned to a huge page. `bytes` is in whole pages. NULL on failure. */
unsigned char *memory_addresses(uint64_t bytes);

/* Allocates a range, so that touching it cannot raise SIGBUS. Uses huge pages if it can. */
enum larder_status memory_reserve(int fd, const char *path, uint64_t offset, uint64_t bytes);

/*
 * Frees a range, which then reads as zeros. Touching it allocates it again. Where the file system
 * cannot punch holes, the range is only zeroed, and its memory is freed with the file.
 */
void memory_release(int fd, uint64_t offset, uint64_t bytes);

/* Could this process map a cache of that size, within its `ulimit -v`? */
bool memory_has_addresses(uint64_t size);

#endif
