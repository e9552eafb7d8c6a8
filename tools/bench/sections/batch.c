/* Gets in batches against gets one by one, where nearly every one misses the CPU's caches. */
#include <sys/param.h>
#include <unistd.h>

#include "harness/report.h"
#include "harness/traffic.h"
#include "sections.h"

enum { BATCH = 32 };

struct reader {
    struct larder *cache;
    const struct script *script;
    size_t next;
    struct larder_entry entries[BATCH];
};

static void *begin(void *arg, unsigned worker)
{
    struct reader *reader = arg;
    reader->next = script_start(reader->script, worker);
    for (size_t i = 0; i < BATCH; i++)
        reader->entries[i] = (struct larder_entry){.key_len = options.key_size,
                                                   .value = allocate(1, options.value_size),
                                                   .value_size = options.value_size};
    return reader;
}

static uint64_t step(void *state)
{
    struct reader *reader = state;
    const char *key = reader->script->keys + reader->next * options.key_size;
    for (size_t done = 0; done < STEP; done += BATCH) {
        for (size_t i = 0; i < BATCH; i++, key += options.key_size)
            reader->entries[i].key = key;
        must(larder_get_many(reader->cache, reader->entries, BATCH));
        for (size_t i = 0; i < BATCH; i++)
            if (reader->entries[i].status != LARDER_OK)
                must(reader->entries[i].status);
    }
    reader->next = (reader->next + STEP) % reader->script->length;
    return STEP;
}

void bench_batch(void)
{
    long last_level = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (last_level <= 0) {
        last_level = 32 * MIB;
        report_note("The size of the CPU's last-level cache is unknown; assuming 32 MiB.");
    }
    uint64_t size = MIN(10 * (uint64_t)last_level, options.large), keys = items_that_fit(size);
    report_note("Uniform over a cache of %s. The CPU's last-level cache has %s.",
                size_text(size).text, size_text(last_level).text);

    struct store *store = store_start(&larder_peer, size, NULL);
    store_load(store, 0, keys);
    struct reader reader = {.cache = store->state, .script = script_draw(keys, 0, 0)};
    struct job jobs[] = {
        {.name = "batches of 32", .arg = &reader, .begin = begin, .step = step},
        script_job(store, reader.script),
    };
    jobs[1].name = "single gets";
    race(jobs, COUNT(jobs));
    report_ratio(&jobs[0], &jobs[1], AT_LEAST(2));
}
