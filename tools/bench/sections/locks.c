/* An uncontended lock and a rate limit, beside the same in Redis. One worker does each. */
#include <err.h>
#include <stdlib.h>

#include "harness/report.h"
#include "peers/peer.h"
#include "peers/redis.h"
#include "sections.h"

#define NAME "report"
enum { CALLS = 16, CLIENTS = 1000, LIMIT = 1000, PERIOD_MS = 100, TARGET = 30 };

static const char release_script[] =
    "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end return 0";

/* A fixed window, which is the least work that Redis can do for a limit. */
static const char limit_script[] = "local n = redis.call('incr', KEYS[1]) "
                                   "if n == 1 then redis.call('pexpire', KEYS[1], ARGV[1]) end "
                                   "return n";

struct user {
    void *client;
    char *release, *limit; /* The scripts' digests. */
    uint64_t requests;
};

static char *load_script(redisContext *redis, const char *script)
{
    redisReply *reply = redis_command(redis, "SCRIPT LOAD %s", script);
    char *digest = format("%s", reply->str);
    freeReplyObject(reply);
    return digest;
}

static void *begin(void *arg, unsigned worker)
{
    (void)worker;
    struct store *store = arg;
    struct user *user = allocate(1, sizeof *user);
    user->client = store_connect(store);
    if (store->peer == &redis_peer) {
        user->release = load_script(user->client, release_script);
        user->limit = load_script(user->client, limit_script);
    }
    return user;
}

static uint64_t lock_in_larder(void *state)
{
    const struct user *user = state;
    const struct larder_lock_options lifetime = {.ttl_ms = 30000};
    for (uint64_t i = 0, fence; i < CALLS; i++) {
        must(larder_lock(user->client, NAME, sizeof NAME - 1, &lifetime, &fence));
        must(larder_unlock(user->client, NAME, sizeof NAME - 1, fence));
    }
    return CALLS;
}

static uint64_t lock_in_redis(void *state)
{
    const struct user *user = state;
    freeReplyObject(redis_command(user->client, "SET " NAME " token NX PX 30000"));
    redisReply *reply = redis_command(user->client, "EVALSHA %s 1 " NAME " token", user->release);
    if (reply->integer != 1)
        errx(FAILED, "Redis has lost a lock");
    freeReplyObject(reply);
    return 1;
}

static uint64_t limit_in_larder(void *state)
{
    struct user *user = state;
    struct larder_verdict verdict;
    for (size_t i = 0; i < CALLS; i++) {
        uint64_t client = user->requests++ % CLIENTS;
        must(
            larder_rate_limit(user->client, &client, sizeof client, LIMIT, PERIOD_MS, 1, &verdict));
    }
    return CALLS;
}

static uint64_t limit_in_redis(void *state)
{
    struct user *user = state;
    uint64_t client = user->requests++ % CLIENTS;
    freeReplyObject(redis_command(user->client, "EVALSHA %s 1 %b %d", user->limit, &client,
                                  sizeof client, PERIOD_MS));
    return 1;
}

void bench_locks(void)
{
    struct store *larder = store_start(&larder_peer, options.size, NULL);
    struct store *redis = store_start(&redis_peer, options.size, NULL);
    struct job jobs[] = {
        {"A lock and release", .arg = larder, .step = lock_in_larder},
        {"Redis", .arg = redis, .step = lock_in_redis},
        {"A rate limit", .arg = larder, .step = limit_in_larder},
        {"Redis", .arg = redis, .step = limit_in_redis},
    };
    for (size_t i = 0; i < COUNT(jobs); i++) {
        jobs[i].workers = 1;
        jobs[i].begin = begin;
    }
    report_note("Each of %d clients in turn may make %d requests in %d ms, so none is refused.",
                CLIENTS, LIMIT, PERIOD_MS);
    race(jobs, COUNT(jobs));
    for (size_t i = 0; i < COUNT(jobs); i += 2)
        report_ratio(&jobs[i], &jobs[i + 1], AT_LEAST(TARGET));
}
