/* Gets of large values, which larder keeps in chunks, against memcpy() of the same values. */
#include "harness/keys.h"
#include "harness/report.h"
#include "peers/peer.h"
#include "sections.h"

struct reader {
    struct larder *cache;
    char *values; /* The same ones, end to end in private memory. */
    size_t count, next;
    char *key, *buffer;
};

static void *begin(void *arg, unsigned worker)
{
    struct reader *reader = arg;
    reader->next = worker * reader->count / options.processes;
    reader->buffer = allocate(1, MIB);
    return reader;
}

static uint64_t get(void *state)
{
    struct reader *reader = state;
    key_encode(reader->key, reader->next++ % reader->count);
    must(larder_get(reader->cache, reader->key, options.key_size, reader->buffer, MIB, NULL));
    return 1;
}

static uint64_t copy(void *state)
{
    struct reader *reader = state;
    memcpy(reader->buffer, reader->values + reader->next++ % reader->count * MIB, MIB);
    return 1;
}

void bench_big(void)
{
    struct reader reader = {.cache = store_start(&larder_peer, options.size, NULL)->state,
                            .count = options.size / 2 / MIB,
                            .key = keys_allocate(1)};
    reader.values = allocate(reader.count, MIB);
    for (size_t i = 0; i < reader.count; i++) {
        char *value = memset(reader.values + i * MIB, 'v', MIB);
        key_encode(reader.key, i);
        must(larder_set(reader.cache, reader.key, options.key_size, value, MIB, 0));
    }
    struct job jobs[] = {
        {.name = "larder", .arg = &reader, .begin = begin, .step = get},
        {.name = "memcpy", .arg = &reader, .begin = begin, .step = copy},
    };
    race(jobs, COUNT(jobs));
    report_ratio(&jobs[0], &jobs[1], AT_LEAST(0.8));
}
