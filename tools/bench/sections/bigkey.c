/* What a very large collection costs to delete, and what it costs everyone else. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "harness/keys.h"
#include "harness/members.h"
#include "harness/process.h"
#include "harness/report.h"
#include "harness/traffic.h"
#include "sections.h"

enum { HOUR_MS = 3600000 };

static uint64_t members;

static enum larder_status set_new(struct store *store, char *key, uint64_t number, uint64_t ttl_ms)
{
    key_encode(key, number);
    return larder_set(store->state, key, options.key_size, request_value, options.value_size,
                      ttl_ms);
}

static uint64_t fill(struct store *store)
{
    char *key = keys_allocate(1);
    uint64_t count = 0;
    while (set_new(store, key, count, 0) == LARDER_OK)
        count++;
    free(key);
    return count;
}

static void report_deletion(void)
{
    struct store *store = store_start(&larder_peer, size_for_members(members), "noeviction");
    double slowest = 0;
    for (enum larder_type type = LARDER_HASH; type <= LARDER_ZSET; type++) {
        members_load(store, type, members);
        uint64_t began = now_ns();
        must(larder_del(store->state, THE_COLLECTION));
        slowest = MAX(slowest, (double)(now_ns() - began));
    }
    report("Deleting it", slowest / 1000, "us", AT_MOST(1000), "the slowest of the four types");

    uint64_t after = fill(store);
    store_stop(store);
    store = store_start(&larder_peer, size_for_members(members), "noeviction");
    uint64_t fresh = fill(store);
    report("Capacity afterwards", 100.0 * (double)after / (double)fresh, "%", AT_LEAST(99),
           "%" PRIu64 " strings fit, against %" PRIu64 " in a new cache", after, fresh);
    store_stop(store);
}

/* Sets new keys, which evict each other, and gets each. Gives the 99.9th percentile of both. */
static double others_tail(struct store *store, size_t sets)
{
    char *key = keys_allocate(1), *value = allocate(1, options.value_size);
    double *ns = allocate(2 * sets, sizeof *ns);
    uint64_t first = unused_keys();
    memset(ns, 1, 2 * sets * sizeof *ns);
    for (size_t i = 0; i < sets; i++) {
        uint64_t began = now_ns();
        must(set_new(store, key, first + i, HOUR_MS));
        uint64_t between = now_ns();
        must(larder_get(store->state, key, options.key_size, value, options.value_size, NULL));
        ns[2 * i] = (double)(between - began);
        ns[2 * i + 1] = (double)(now_ns() - between);
    }
    double tail = percentile(ns, 2 * sets, 0.999);
    free(ns);
    free(value);
    free(key);
    return tail;
}

static void keep_reading(struct larder *cache)
{
    for (struct larder_members all = {0};;)
        must(larder_hgetall(cache, THE_COLLECTION, &all));
}

static void delete_it(struct larder *cache)
{
    must(larder_del(cache, THE_COLLECTION));
}

static void expire_it(struct larder *cache)
{
    must(larder_touch(cache, THE_COLLECTION, 1));
    while (larder_exists(cache, THE_COLLECTION) == LARDER_OK)
        continue;
}

/* Each timing writes more than the hash takes, so it includes reclaiming that space. */
static void report_others(struct store *store, const char *doing, void (*act)(struct larder *))
{
    size_t sets = items_in(store->size / 2);
    members_load(store, LARDER_HASH, members);
    others_tail(store, sets / 2);
    double before = others_tail(store, sets);
    pid_t actor = child_fork();
    if (actor == 0) {
        act(store->state);
        _exit(0);
    }
    double during = others_tail(store, sets);
    (act == keep_reading ? child_kill : child_wait)(actor);

    char *measure = format("Others' 99.9th percentile, %s", doing);
    report(measure, during / before, "x", AT_MOST(2), "%.0f ns against %.0f ns before", during,
           before);
    free(measure);
}

void bench_bigkey(void)
{
    members = options.keys * 10;
    report_note("A collection of %" PRIu64 " members. The others set and get strings in a full "
                "cache, where only strings are evicted, while one process works on a hash.",
                members);
    report_deletion();

    struct store *store = store_start(&larder_peer, size_for_members(members), "volatile-lru");
    others_tail(store, items_in(store->size));
    report_others(store, "reading it", keep_reading);
    report_others(store, "deleting it", delete_it);
    report_others(store, "expiring it", expire_it);
}
