/* To add a contest, write a function that loads the cache and gives a job, and add its row. */
#include "contests.h"

#include "harness/appends.h"
#include "harness/counter.h"
#include "harness/members.h"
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

static struct job on_members(struct store *store, enum command command, uint64_t count)
{
    members_load(store, commands[command].type, count);
    return command_job(store, command, count);
}

static struct job hgets(struct store *store, const struct script *script)
{
    (void)script;
    return on_members(store, HGET, options.keys);
}

static struct job hgets_of_few(struct store *store, const struct script *script)
{
    (void)script;
    return on_members(store, HGET, 10);
}

static struct job hsets(struct store *store, const struct script *script)
{
    (void)script;
    return on_members(store, HSET, options.keys);
}

static struct job zadds(struct store *store, const struct script *script)
{
    (void)script;
    return on_members(store, ZADD, options.keys);
}

static struct job appends(struct store *store, const struct script *script)
{
    (void)script;
    return append_job(store);
}

static const struct contest contests[] = {
    {"Gets", 1.2, 0, loaded, gets},
    {"Misses", 2.2, 0, loaded, script_of_misses},
    {"Misses in a full cache", 2.2, 0, full, script_of_misses},
    {"Overwriting sets", 1.4, 0, rewritten, sets},
    {"Evicting sets", 1.3, 0, full, NULL},
    {"incr, alone", 5, 1, increments, NULL},
    {"incr, two processes", 5, 2, increments, NULL},
    {"HGET", 2.3, 1, hgets, NULL},
    {"HGET, 10 members", 3.5, 1, hgets_of_few, NULL},
    {"HSET", 2.2, 1, hsets, NULL},
    {"ZADD", 2, 1, zadds, NULL},
    {"Appending to 1 MiB", 100, 1, appends, NULL},
};

const struct release this_release = {&larder_peer, contests, COUNT(contests)};
