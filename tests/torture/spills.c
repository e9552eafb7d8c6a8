#include "torture/spills.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "disk/device.h"
#include "support/workers.h"
#include "torture/load.h"

#define FIRST_TIERED 1 /* The first cache evicts nothing. */
#define FIRST_KEY 5000000
#define KEYS_EACH 60
#define LONGEST 9000
#define DISK_SIZE MIB

/*
 * A key has the version `latest`, or nothing. If its worker dies in a call, it may still have
 * `previous`. Version 0 is a delete.
 */
static volatile struct versions {
    uint64_t previous, latest;
} (*versions)[WORKERS][KEYS_EACH];

void spills_begin(struct larder *const *caches)
{
    versions = shared_memory(CACHES * sizeof *versions);
    device_begin();
    device->reads = (struct direction){.error = EIO, .one_in = 40};
    device->writes = (struct direction){.error = ENOSPC, .one_in = 400};
    device->garbles_one_in = 10;
    for (unsigned i = FIRST_TIERED; i < CACHES; i++)
        OK(larder_set_disk(caches[i], disk_path(info_of(caches[i]).policy), DISK_SIZE));
}

static size_t length_of(uint64_t version)
{
    return 1024 + version % (LONGEST - 1024);
}

static void change(struct larder *cache, uint64_t key, volatile struct versions *known,
                   uint64_t version)
{
    unsigned char value[LONGEST];

    known->latest = version;
    pattern_fill(value, length_of(version), version);
    if (version)
        OK(larder_set(cache, KEY(key), value, length_of(version), 3600000));
    else
        REQUIRE(larder_del(cache, KEY(key)) <= LARDER_MISS);
    known->previous = version;
}

static void verify(struct larder *cache, uint64_t key, uint64_t version)
{
    unsigned char value[LONGEST];
    size_t length;
    enum larder_status status = larder_get(cache, KEY(key), value, sizeof value, &length);

    if (status == LARDER_MISS)
        return;
    OK(status);
    if (!version || length != length_of(version) || !pattern_matches(value, length, version))
        ck_abort_msg("key %" PRIu64 " has a value that has gone, or a wrong one", key);
}

void spills_step(struct larder *const *caches, unsigned worker, uint64_t *seed)
{
    unsigned i = FIRST_TIERED + (unsigned)(draw(seed) % (CACHES - FIRST_TIERED));
    uint64_t number = draw(seed) % KEYS_EACH, choice = draw(seed) % 200;
    uint64_t key = FIRST_KEY + worker * KEYS_EACH + number;
    volatile struct versions *known = &versions[i][worker][number];

    if (known->previous != known->latest)
        change(caches[i], key, known, known->latest);
    else if (choice < 80)
        change(caches[i], key, known, choice < 15 ? 0 : draw(seed) | 1);
    else if (choice == 80)
        REQUIRE(larder_maintain(caches[i], 0, NULL) <= LARDER_MISS);
    else
        verify(caches[i], key, known->latest);
}

void spills_report(struct larder *const *caches)
{
    uint64_t spills = 0, hits = 0, errors = 0, damaged = 0;
    struct stat file;

    for (unsigned i = FIRST_TIERED; i < CACHES; i++) {
        struct larder_stats stats = stats_of(caches[i]);

        spills += stats.disk_spills;
        hits += stats.disk_hits;
        errors += stats.disk_errors;
        damaged += stats.disk_damaged;
        REQUIRE(stat(disk_path(info_of(caches[i]).policy), &file) == 0 &&
                file.st_size == DISK_SIZE);
    }
    printf("%" PRIu64 " values spilled and %" PRIu64 " read back; %" PRIu64 " disk errors, %" PRIu64
           " of them damage\n",
           spills, hits, errors, damaged);
    ck_assert(hits > 0 && damaged > 0 && errors > damaged);
}
