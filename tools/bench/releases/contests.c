/* To add a contest, write a function that loads the cache and gives a job, and add its row. */
#include "contests.h"

#include "harness/counter.h"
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

static struct job increments(struct store *store, const struct script *script)
{
    (void)script;
    return counter_job(store);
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
