/*
 * Boost's concurrent_flat_map in shared memory. It never evicts, and has no expiry or statistics.
 * It takes spinlocks, so a worker that dies or stops can block the others.
 *
 * Every call takes one of 128 table locks for reading. A counter that is private to the process
 * assigns them to threads, so forked workers all get the same lock and contend for its cache line.
 * Threads get one each, which shows the map at its best.
 */
#include <err.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "boost_map.h"
#include "harness/options.h"
#include "harness/util.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* New in Linux 6.1. */
#endif

enum { HUGE_PAGE = 2 * MIB };

static const char *left_out(void)
{
    if (!boost_map_create)
        return "the build found no C++ compiler with Boost 1.84 or later; see BOOST_INCLUDE in "
               "tools/bench/rules.mk";
    if (options.key_size > MAP_KEY_MAX || options.value_size > MAP_VALUE_MAX)
        return format("its elements hold keys of up to %d bytes and values of up to %d",
                      MAP_KEY_MAX, MAP_VALUE_MAX);
    return NULL;
}

/* On huge pages if the kernel gives them, as larder's arena is. It lasts as long as the process. */
static char *map_shared(size_t size)
{
    char *range = mmap(NULL, size + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range == MAP_FAILED)
        err(FAILED, "cannot find addresses for Boost's map");
    char *memory = mmap(range + -(uintptr_t)range % HUGE_PAGE, size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        err(FAILED, "cannot map memory for Boost's map");
    madvise(memory, size, MADV_COLLAPSE);
    return memory;
}

/* The size follows the keys. The table's load is 7/8 at most, and at least half of that. */
static void start(struct store *store)
{
    size_t size = roundup(MIB + 3 * options.keys * (MAP_KEY_MAX + MAP_VALUE_MAX), HUGE_PAGE);
    store->state = boost_map_create(map_shared(size), size, options.keys, options.key_size);
}

const struct peer boost_peer = {.name = "Boost",
                                .left_out = left_out,
                                .start = start,
                                .get = boost_map_get,
                                .set = boost_map_set,
                                .play = boost_map_play,
                                .count = boost_map_count};

const struct peer boost_threads_peer = {.name = "Boost, between threads",
                                        .threads_only = true,
                                        .left_out = left_out,
                                        .start = start,
                                        .get = boost_map_get,
                                        .set = boost_map_set,
                                        .play = boost_map_play,
                                        .count = boost_map_count};
