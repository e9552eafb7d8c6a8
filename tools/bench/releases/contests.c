/* To add a contest, write a function that loads the cache and gives a job, and add its row. */
#include "contests.h"

#include "harness/keys.h"
#include "harness/util.h"

static struct script *gets(void)
{
    return script_draw(options.keys, options.zipf, 0);
}

static struct script *sets(void)
{
    return script_draw(options.keys, options.zipf, 1);
}

static struct job loaded(struct store *store, const struct script *script)
{
    store_load(store, 0, options.keys);
    return script_job(store, script);
}

/* The log has come round, so that sets already pay for cleaning. */
static struct job rewritten(struct store *store, const struct script *script)
{
    for (uint64_t stored = 0; stored < items_in(store->size); stored += options.keys)
        store_load(store, 0, options.keys);
    return script_job(store, script);
}

/* With no script, the job sets new keys. */
static struct job full(struct store *store, const struct script *script)
{
    store_fill(store);
    return script ? script_job(store, script) : new_keys_job(store);
}

struct counter {
    struct larder *cache;
    const char *key;
};

static uint64_t increment(void *state)
{
    const struct counter *counter = state;
    for (size_t i = 0; i < STEP; i++) {
        int64_t result;
        enum larder_status status =
            larder_incr(counter->cache, counter->key, options.key_size, 1, 0, &result);
        if (status != LARDER_OK)
            must(status);
    }
    return STEP;
}

static struct job increments(struct store *store, const struct script *script)
{
    (void)script;
    struct counter *counter = allocate(1, sizeof *counter);
    *counter = (struct counter){store->state, keys_allocate(1)};
    return (struct job){.arg = counter, .step = increment};
}

static const struct contest contests[] = {
    {"Gets", 1.2, 0, loaded, gets},
    {"Misses", 2.2, 0, loaded, script_of_misses},
    {"Misses in a full cache", 2.2, 0, full, script_of_misses},
    {"Overwriting sets", 1.4, 0, rewritten, sets},
    {"Evicting sets", 1.3, 0, full, NULL},
    {"incr, alone", 5, 1, increments, NULL},
    {"incr, two processes", 5, 2, increments, NULL},
};

const struct release this_release = {&larder_peer, contests, COUNT(contests)};
