/*
 * Values of 4 KiB, in half of the usual memory and a disk of 32 times that. Each cache first takes
 * a burst of ten times its memory. extstore also uses the page cache, beyond that memory.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/keys.h"
#include "harness/report.h"
#include "harness/traffic.h"
#include "peers/tiered.h"
#include "sections.h"

enum { DISK_TIMES = 32, BLOCK = 4096, READS = 16 };

/* Where a cache's pages lie can change its speed for as long as it lives, so several compete. */
enum { PAIRS = 4 };

struct burst {
    struct store *store;
    uint64_t first, count;
    double set_us;
};

static struct burst take_burst(const struct peer *peer)
{
    struct burst burst = {store_start(peer, options.size / 2, NULL), unused_keys(),
                          .count = options.size / 2 / MIB * 10000000 / TIERED_VALUE};
    void *client = store_connect(burst.store);
    char *key = keys_allocate(1);
    uint64_t began = now_ns();
    for (uint64_t i = 0; i < burst.count; i++) {
        key_encode(key, burst.first + i);
        peer->set(client, key, options.key_size, request_value, TIERED_VALUE);
    }
    burst.set_us = (double)(now_ns() - began) / 1000 / (double)burst.count;
    store_disconnect(burst.store, client);
    free(key);
    return burst;
}

static void report_kept(const struct burst *burst, struct target target)
{
    const struct peer *peer = burst->store->peer;
    void *client = store_connect(burst->store);
    char *key = keys_allocate(1), value[TIERED_VALUE];
    uint64_t kept = 0;
    for (uint64_t i = 0; i < burst->count; i++) {
        key_encode(key, burst->first + i);
        kept += peer->get(client, key, options.key_size, value, sizeof value);
    }

    char *measure = format("Of a burst, %s keeps", peer->name);
    report(measure, 100.0 * (double)kept / (double)burst->count, "%", target,
           "%" PRIu64 " of %" PRIu64 " values read back; a set took %.1f us", kept, burst->count,
           burst->set_us);
    store_disconnect(burst->store, client);
    free(measure);
    free(key);
}

static bool is_on_disk(struct larder *cache, const char *key)
{
    struct larder_item item;
    return larder_peek(cache, key, options.key_size, NULL, 0, &item) == LARDER_OK &&
           item.disk_bytes;
}

static struct larder_stats stats_of(const struct store *store)
{
    struct larder_stats stats;
    must(larder_stats(store->state, &stats));
    return stats;
}

/* What stays in use once the values in memory are deleted, with the index's empty slots. */
static void report_memory(const struct peer *peer)
{
    struct store *empty = store_start(peer, options.size / 2, NULL);
    uint64_t fixed = stats_of(empty).overhead_bytes;
    store_stop(empty);

    struct burst burst = take_burst(peer);
    char *key = keys_allocate(1);
    for (uint64_t i = 0; i < burst.count; i++) {
        key_encode(key, burst.first + i);
        if (!is_on_disk(burst.store->state, key))
            larder_del(burst.store->state, key, options.key_size);
    }

    struct larder_stats stats = stats_of(burst.store);
    uint64_t used = stats.payload_bytes + stats.overhead_bytes - fixed;
    report("Memory for each value on the disk", (double)used / (double)stats.items, "B",
           AT_MOST(76.0 + (double)options.key_size), "%s for %" PRIu64 " values, keys included",
           size_text(used).text, stats.items);
    store_stop(burst.store);
    free(key);
}

/* ---- Reading from the disk, at random ---- */

struct reader {
    const struct burst *burst;
    char *key, *block;
    int fd;
};

static void *reader_begin(void *burst, unsigned worker)
{
    struct reader *reader = allocate(1, sizeof *reader);
    *reader = (struct reader){burst, keys_allocate(1), aligned_alloc(BLOCK, TIERED_VALUE),
                              open(((struct burst *)burst)->store->path, O_RDONLY | O_DIRECT)};
    if (reader->fd < 0 || !reader->block)
        err(FAILED, "cannot read %s", reader->burst->store->path);
    srandom(worker + 1);
    return reader;
}

/* Each get brings its value back, and so bears the cost of spilling another. */
static uint64_t get_spilled(void *state)
{
    const struct reader *reader = state;
    struct larder *cache = reader->burst->store->state;
    uint64_t hits = 0;
    for (unsigned i = 0; i < READS; i++) {
        key_encode(reader->key, reader->burst->first + (uint64_t)random() % reader->burst->count);
        hits += is_on_disk(cache, reader->key) &&
                larder_peer.get(cache, reader->key, options.key_size, reader->block, TIERED_VALUE);
    }
    return hits;
}

/* Only blocks that have been written, since the others need no I/O. */
static uint64_t read_blocks(void *state)
{
    const struct reader *reader = state;
    for (unsigned i = 0; i < READS; i++) {
        off_t offset = (off_t)((uint64_t)random() % (reader->burst->count / 4 * 3) * TIERED_VALUE);
        if (pread(reader->fd, reader->block, TIERED_VALUE, offset) != TIERED_VALUE)
            err(FAILED, "cannot read %s", reader->burst->store->path);
    }
    return READS;
}

static void report_reads(struct burst *burst)
{
    struct job jobs[] = {
        {.workers = 1, .arg = burst, .begin = reader_begin, .step = read_blocks},
        {.workers = 1, .arg = burst, .begin = reader_begin, .step = get_spilled},
    };
    race(jobs, COUNT(jobs));

    double ratios[ROUNDS_MAX];
    for (size_t round = 0; round < options.rounds; round++)
        ratios[round] = job_ns(&jobs[1], round) / job_ns(&jobs[0], round);
    size_t round = median_round(ratios);
    report("A get from the disk / a direct read", ratios[round], "x", AT_MOST(1.2),
           "%.1f us against %.1f us", job_ns(&jobs[1], round) / 1000,
           job_ns(&jobs[0], round) / 1000);
}

/* ---- Reading from memory ---- */

static void report_hits(const struct peer *tiered)
{
    uint64_t keys = options.size / 8 / TIERED_VALUE;
    struct script *script = script_draw(keys, options.zipf, 0);
    struct job jobs[2 * PAIRS], totals[2] = {{.workers = 0}};

    for (size_t i = 0; i < COUNT(jobs); i++) {
        struct store *store = take_burst((i ^ i / 2) % 2 ? &larder_peer : tiered).store;
        char *key = keys_allocate(1);
        /* Until the policy has let them all stay. */
        for (uint64_t n = 0; n < 4 * keys; n++) {
            key_encode(key, n % keys);
            store_serve(store, store->state, &(struct request){key, options.key_size, TIERED_VALUE},
                        1);
        }
        jobs[i] = script_job(store, script);
        free(key);
    }
    race(jobs, COUNT(jobs));
    for (size_t i = 0; i < COUNT(jobs); i++) {
        struct job *total = &totals[(i ^ i / 2) % 2];
        total->workers += jobs[i].workers;
        for (size_t round = 0; round < options.rounds; round++)
            total->rate[round] += jobs[i].rate[round];
    }
    report_ratio_as("Hits in memory / with no disk", &totals[0], &totals[1], AT_LEAST(0.95));
    script_free(script);
}

void bench_disk(void)
{
    const struct tiered larder = tiered_larder(DISK_TIMES), extstore = tiered_memcached(DISK_TIMES);
    const struct peer *tiered = &larder.peer;
    options.value_size = TIERED_VALUE;
    report_note("Values of %s, with %s of memory and %s of disk.", size_text(TIERED_VALUE).text,
                size_text(options.size / 2).text, size_text(options.size / 2 * DISK_TIMES).text);

    struct burst ours = take_burst(tiered);
    report_kept(&ours, AT_LEAST(99));
    report_reads(&ours);
    store_stop(ours.store);
    report_memory(tiered);
    report_hits(tiered);

    /* Last, as the kernel writes its pages out afterwards. */
    struct burst theirs = take_burst(&extstore.peer);
    report_kept(&theirs, NO_TARGET);
}
