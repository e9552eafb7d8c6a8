#include "replay.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "harness/process.h"
#include "harness/util.h"
#include "peers/redis.h"

/* Requests between two counts of the items. A prime, so as not to fall in step with cleaning. */
enum { BATCH = 1009 };

struct level {
    uint64_t items, evictions;
};

static struct level level_of(const struct store *store, void *client)
{
    if (store->peer == &redis_peer) {
        redisReply *keys = redis_command(client, "DBSIZE");
        struct level level = {keys->integer, redis_info(client, "stats", "evicted_keys:")};
        freeReplyObject(keys);
        return level;
    }
    struct larder_stats stats;
    must(larder_stats(client, &stats));
    return (struct level){stats.items, stats.evictions};
}

static void run(struct replay *replay)
{
    const struct trace *trace = replay->trace;
    struct store *store = store_start(replay->peer, replay->size, replay->policy);
    void *client = store_connect(store);
    struct level level = {0};
    uint64_t misses = 0, items = 0, samples = 0;
    for (size_t done = 0; done < trace->length; done += BATCH) {
        struct request batch[BATCH];
        size_t count = MIN(BATCH, trace->length - done);
        for (size_t i = 0; i < count; i++) {
            const char *key = trace->keys[done + i];
            batch[i] = (struct request){key, strlen(key), replay->value_size};
        }
        misses += store_serve(store, client, batch, count);
        level = level_of(store, client);
        if (level.evictions) {
            items += level.items;
            samples++;
        }
    }
    replay->miss_ratio = (double)misses / (double)trace->length;
    replay->items = samples ? (double)items / (double)samples : (double)level.items;
    if (replay->peer == &larder_peer)
        must(larder_advise(client, &replay->advice));
    store_disconnect(store, client);
    store_stop(store);
}

static void run_one(void *replays, size_t number)
{
    run((struct replay *)replays + number);
}

void replay_all(struct replay *replays, size_t count)
{
    in_parallel(count, run_one, replays);
}

/* Tries a size on the start of the trace, where most keys are new, and corrects it. */
uint64_t size_to_hold(const struct trace *trace, double items, uint32_t value_size)
{
    enum { CORRECTIONS = 2 };
    struct trace start = *trace;
    double requests_to_fill = items * (double)trace->length / (double)trace->distinct;
    start.length = (size_t)fmin((double)trace->length, 2 * requests_to_fill + 8 * BATCH);

    double size = 1.2 * items * value_size;
    for (int i = 0;; i++) {
        uint64_t bytes = MAX((uint64_t)size, LARDER_SIZE_MIN);
        if (i == CORRECTIONS)
            return bytes;
        struct replay trial = {&start, &larder_peer, .size = bytes, .value_size = value_size};
        run(&trial);
        size = (double)bytes * items / fmax(trial.items, items / 2);
    }
}
