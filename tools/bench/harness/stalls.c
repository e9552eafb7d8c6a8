#include "stalls.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "keys.h"
#include "report.h"
#include "traffic.h"

enum { LARGE_VALUE_MAX = 256 * MIB, LARGE_VALUES_PERCENT = 60 };
enum { FIELDS = 10000, FIELD_VALUE_SIZE = 36, DELETED_ONE_IN = 50 };

struct trial {
    struct store *store;
    struct larder *cache;
    char *key, *buffer;
    uint64_t small_keys; /* Numbered from 0. */
    uint64_t first_large_key, large_keys, large_size;

    uint64_t sets, slowest_ns, slowest_control_ns, page_faults;
};

/* Filling stops short of evicting where it can, so that the timed sets find the state intact. */
static bool full(const struct trial *trial, unsigned percent_free)
{
    struct larder_stats stats;
    must(larder_stats(trial->cache, &stats));
    return stats.free_bytes <= stats.size_bytes / 100 * percent_free || stats.evictions ||
           stats.refused_full;
}

/* The states. */

static void fill(struct trial *trial)
{
    uint64_t batch = items_in(trial->store->size) / 100 + 1;
    for (; !full(trial, 5); trial->small_keys += batch)
        store_load(trial->store, trial->small_keys, batch);
}

static void fill_beside_large_values(struct trial *trial)
{
    trial->large_size = MIN(trial->store->size / 5, LARGE_VALUE_MAX);
    trial->large_keys = (trial->store->size * LARGE_VALUES_PERCENT / 100 + trial->large_size / 2) /
                        trial->large_size;
    for (uint64_t i = 0; i < trial->large_keys; i++) {
        key_encode(trial->key, trial->first_large_key + i);
        must(larder_set(trial->cache, trial->key, options.key_size, trial->buffer,
                        trial->large_size, 0));
    }
    fill(trial);
}

/* The newest go, since their space is the last that the cleaner would reach. */
static void fill_with_hashes_and_delete_some(struct trial *trial)
{
    static uint64_t names[FIELDS];
    static struct larder_member fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++) {
        names[i] = i;
        fields[i] = (struct larder_member){.bytes = &names[i],
                                           .length = sizeof names[i],
                                           .value = request_value,
                                           .value_len = FIELD_VALUE_SIZE};
    }
    uint64_t hashes = 0;
    while (!full(trial, 10)) {
        key_encode(trial->key, trial->first_large_key + hashes++);
        must(larder_hset(trial->cache, trial->key, options.key_size, fields, FIELDS, NULL));
    }
    for (uint64_t i = 0; i <= hashes / DELETED_ONE_IN; i++) {
        key_encode(trial->key, trial->first_large_key + hashes - 1 - i);
        must(larder_del(trial->cache, trial->key, options.key_size));
    }
}

static void fill_and_clear(struct trial *trial)
{
    fill(trial);
    must(larder_clear(trial->cache));
}

/* What keeps items warm. */

static void read_keys(struct trial *trial, uint64_t first, uint64_t count, size_t size)
{
    for (uint64_t i = 0; i < count; i++) {
        key_encode(trial->key, first + i);
        larder_peer.get(trial->cache, trial->key, options.key_size, trial->buffer, size);
    }
}

static void read_small_values(struct trial *trial)
{
    read_keys(trial, 0, trial->small_keys, options.value_size);
}

static void read_large_values(struct trial *trial)
{
    read_keys(trial, trial->first_large_key, trial->large_keys, trial->large_size);
}

static const struct {
    const char *name;
    void (*prepare)(struct trial *trial);
    void (*warm)(struct trial *trial); /* Optional. It runs before each quarter. */
} states[STALLS] = {
    [ALL_COLD] = {"all cold", fill, NULL},
    [ALL_WARM] = {"all warm", fill, read_small_values},
    [WARM_LARGE_VALUES] = {"warm large values", fill_beside_large_values, read_large_values},
    [HASHES_DELETED] = {"hashes deleted", fill_with_hashes_and_delete_some, NULL},
    [CLEARED] = {"after a clear", fill_and_clear, NULL},
};

static void time_sets(struct trial *trial, uint64_t count)
{
    uint64_t faults_before = page_faults(), ended = cpu_ns();
    for (uint64_t i = 0; i < count; i++) {
        key_encode(trial->key, trial->small_keys++);
        uint64_t began = cpu_ns();
        enum larder_status status = larder_set(trial->cache, trial->key, options.key_size,
                                               request_value, options.value_size, 0);
        trial->slowest_control_ns = MAX(trial->slowest_control_ns, began - ended);
        ended = cpu_ns();
        trial->slowest_ns = MAX(trial->slowest_ns, ended - began);
        must(status);
    }
    trial->sets += count;
    trial->page_faults += page_faults() - faults_before;
}

/* A cache could keep every set short by evicting these, so the report says how many it kept. */
static char *large_values_kept(struct trial *trial)
{
    uint64_t kept = 0;
    for (uint64_t i = 0; i < trial->large_keys; i++) {
        key_encode(trial->key, trial->first_large_key + i);
        kept += larder_exists(trial->cache, trial->key, options.key_size) == LARDER_OK;
    }
    return format("; %" PRIu64 " of %" PRIu64 " large values kept", kept, trial->large_keys);
}

static void measure(const char *name, enum stall stall, uint64_t size, unsigned quarters)
{
    struct trial trial = {.store = store_start(&larder_peer, size, NULL),
                          .key = keys_allocate(1),
                          .buffer = allocate(1, LARGE_VALUE_MAX),
                          .first_large_key = unused_keys()};
    trial.cache = trial.store->state;
    states[stall].prepare(&trial);
    for (unsigned i = 0; i < quarters; i++) {
        if (states[stall].warm)
            states[stall].warm(&trial);
        time_sets(&trial, items_in(size / 4));
    }

    char *kept = trial.large_keys ? large_values_kept(&trial) : NULL;
    report(name, (double)trial.slowest_ns / 1e6, "ms", AT_MOST(2),
           "control %.3f ms; %" PRIu64 " sets, %" PRIu64 " page faults%s",
           (double)trial.slowest_control_ns / 1e6, trial.sets, trial.page_faults, kept ? kept : "");
    store_stop(trial.store);
    free(kept);
    free(trial.key);
    free(trial.buffer);
}

void stall_report(enum stall stall, uint64_t size, unsigned quarters)
{
    char *name = format("%s, %s", size_text(size).text, states[stall].name);
    if (memory_available(size + LARGE_VALUE_MAX))
        measure(name, stall, size, quarters);
    else
        report_skipped(name, "too little memory");
    free(name);
}

void stall_explain(void)
{
    report_note("One process sets values of %" PRIu64 " bytes. CPU time includes page faults and, "
                "on a virtual machine, time that the host took. The control is the slowest of as "
                "many timings of no call.",
                options.value_size);
}
