/* larder with a disk tier, and memcached with extstore. Their clients are the usual ones. */
#include "tiered.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "harness/options.h"
#include "harness/process.h"
#include "harness/sandbox.h"
#include "harness/util.h"

static uint64_t disk_size_of(const struct store *store)
{
    return store->size * ((const struct tiered *)store->peer)->times;
}

/* The file takes the place of the store's path, and so is removed with it. */
static void start_larder(struct store *store)
{
    struct larder *cache;
    free(store->path);
    store->path = scratch_path_on_disk("tier");
    must(larder_open(NULL,
                     &(struct larder_options){.size = store->size,
                                              .policy = options.policy,
                                              .disk = store->path,
                                              .disk_size = disk_size_of(store)},
                     &cache));
    store->state = cache;
}

/* It needs several pages, so they are smaller than its default in a file under 1 GiB. */
static void start_memcached(struct store *store)
{
    uint64_t disk = disk_size_of(store) / MIB;
    char *file = scratch_path_on_disk("extstore"), *memory = format("%" PRIu64, store->size / MIB);
    char *extstore = format("ext_page_size=%" PRIu64 ",ext_path=%s:%" PRIu64 "m",
                            MIN(MAX(disk / 64, 1) * 4, 64), file, disk);
    store->server =
        server_start((const char *[]){"memcached", "--unix-socket", store->path, "--memory-limit",
                                      memory, "--user", "root", "--extended", extstore, NULL},
                     store->path);
    free(extstore);
    free(memory);
    free(file);
}

struct tiered tiered_larder(unsigned times)
{
    struct tiered larder = {larder_peer, times};
    larder.peer.start = start_larder;
    return larder;
}

struct tiered tiered_memcached(unsigned times)
{
    struct tiered memcached = {memcached_peer, times};
    memcached.peer.name = "extstore";
    memcached.peer.start = start_memcached;
    return memcached;
}
