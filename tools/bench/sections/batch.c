/* Gets in batches against gets one by one, where nearly every one misses the CPU's caches. */
#include <err.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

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

/* As the kernel sees it. On AMD, sysconf() adds up caches that no one core can reach. */
static uint64_t last_level_cache(void)
{
    glob_t levels;
    uint64_t kib = 0;
    if (glob("/sys/devices/system/cpu/cpu0/cache/index?/size", 0, NULL, &levels) == 0) {
        FILE *file = fopen(levels.gl_pathv[levels.gl_pathc - 1], "re");
        if (!file || fscanf(file, "%" SCNu64 "K", &kib) != 1)
            err(FAILED, "cannot read the size of the CPU's cache");
        fclose(file);
        globfree(&levels);
    }
    if (kib)
        return kib * KIB;
    report_note("The size of the CPU's last-level cache is unknown; assuming 32 MiB.");
    return 32 * MIB;
}

void bench_batch(void)
{
    uint64_t last_level = last_level_cache();
    uint64_t size = MIN(MAX(10 * last_level, options.size), options.large),
             keys = items_that_fit(size);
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
