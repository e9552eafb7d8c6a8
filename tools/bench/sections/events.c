/* How long after its deadline a subscriber hears of a key, when nothing else touches the cache. */
#include <err.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

#include "harness/report.h"
#include "peers/peer.h"
#include "peers/redis.h"
#include "sections.h"

enum { LONG_TTL_MS = 3600000, LONG_PER_SHORT = 200, MS = 1000000 };

/* A cache, and a subscription to it. Keys are numbers, and the short-lived ones come first. */
struct subject {
    void *client, *subscription;
    void (*set)(void *client, const char *key, uint64_t ttl_ms);
    void (*flush)(void *client, size_t sets); /* Optional. */
    /* Gives the number of a key that expired, or -1 if none did in that time. */
    long (*next)(void *subscription, int timeout_ms);
};

static void set_in_larder(void *cache, const char *key, uint64_t ttl_ms)
{
    must(larder_set(cache, key, options.key_size, request_value, options.value_size, ttl_ms));
}

static long next_in_larder(void *subscription, int timeout_ms)
{
    struct larder_event event;
    enum larder_status status = larder_next_event(subscription, timeout_ms, &event);
    if (status == LARDER_MISS)
        return -1;
    must(status);
    if (event.kind != LARDER_EVENT_EXPIRED)
        errx(FAILED, "the keys do not fit; raise --size");

    char *key = format("%.*s", (int)event.key_len, (const char *)event.key);
    long number = strtol(key, NULL, 10);
    free(key);
    return number;
}

static void set_in_redis(void *redis, const char *key, uint64_t ttl_ms)
{
    redisAppendCommand(redis, "SET %s %b PX %llu", key, request_value, (size_t)options.value_size,
                       (unsigned long long)ttl_ms);
}

static void flush_redis(void *redis, size_t sets)
{
    for (void *reply; sets > 0; sets--) {
        if (redisGetReply(redis, &reply) != REDIS_OK)
            errx(FAILED, "Redis: %s", ((redisContext *)redis)->errstr);
        freeReplyObject(reply);
    }
}

static long next_in_redis(void *subscription, int timeout_ms)
{
    redisContext *redis = subscription;
    void *message = NULL;
    while (redisGetReplyFromReader(redis, &message) == REDIS_OK && !message)
        if (poll(&(struct pollfd){redis->fd, POLLIN, 0}, 1, timeout_ms) < 1 ||
            redisBufferRead(redis) != REDIS_OK)
            return -1;
    if (!message)
        errx(FAILED, "Redis: %s", redis->errstr);

    long number = strtol(((redisReply *)message)->element[2]->str, NULL, 10);
    freeReplyObject(message);
    return number;
}

static size_t shorts(void)
{
    return MAX(options.keys / 100, 1);
}

static uint64_t rounds_ns(double rounds)
{
    return (uint64_t)(rounds * options.seconds * 1e9);
}

static void set(const struct subject *subject, size_t number, uint64_t ttl_ms)
{
    char *key = format("%0*zu", (int)options.key_size, number);
    subject->set(subject->client, key, ttl_ms);
    free(key);
}

/* Writes each short-lived key among long-lived ones. Their deadlines are spread over ten rounds. */
static void load(const struct subject *subject, uint64_t *deadlines)
{
    uint64_t first = now_ns() + rounds_ns(10);
    for (size_t i = 0; i < shorts(); i++) {
        uint64_t due = first + rounds_ns(10 * fmod((double)i * 0.618034, 1)), now = now_ns();
        uint64_t ttl_ms = (due - MIN(now, due)) / MS + 1;
        deadlines[i] = now + ttl_ms * MS;
        set(subject, i, ttl_ms);
        for (size_t j = 0; j < LONG_PER_SHORT; j++)
            set(subject, shorts() + i * LONG_PER_SHORT + j, LONG_TTL_MS);
        if (subject->flush)
            subject->flush(subject->client, 1 + LONG_PER_SHORT);
    }
}

/* Listens for up to sixty rounds after the last deadline. A key not heard of is infinitely late. */
static double *lateness_ms(const struct subject *subject, size_t *heard)
{
    uint64_t *deadlines = allocate(shorts(), sizeof *deadlines), end = 0;
    double *late = allocate(shorts(), sizeof *late);
    load(subject, deadlines);
    for (size_t i = 0; i < shorts(); i++) {
        late[i] = INFINITY;
        end = MAX(end, deadlines[i] + rounds_ns(60));
    }
    *heard = 0;
    do {
        long number = subject->next(subject->subscription, 100);
        if (number >= 0 && (size_t)number < shorts()) {
            late[number] = ((double)now_ns() - (double)deadlines[number]) / MS;
            ++*heard;
        }
    } while (*heard < shorts() && now_ns() < end);
    free(deadlines);
    return late;
}

static void report_idling(const struct subject *subject)
{
    uint64_t began = now_ns();
    uint64_t before = cpu_ns();
    subject->next(subject->subscription, (int)(rounds_ns(20) / MS) + 1);
    report("Idle subscriber, of a core",
           100 * (double)(cpu_ns() - before) / (double)(now_ns() - began), "%", AT_MOST(0.1),
           "with the long-lived keys stored");
}

static void measure_larder(void)
{
    struct larder_options settings = {
        .size = options.size, .policy = options.policy, .events_size = MIB};
    struct larder_subscription *subscription;
    struct larder *cache;
    must(larder_open(NULL, &settings, &cache));
    must(larder_subscribe(cache, NULL, &subscription));

    struct subject subject = {cache, subscription, set_in_larder, NULL, next_in_larder};
    size_t heard;
    double *late = lateness_ms(&subject, &heard);
    report("larder's lateness, median", percentile(late, shorts(), 0.5), "ms", NO_TARGET,
           "%zu of %zu heard", heard, shorts());
    report("larder's lateness, 99th percentile", percentile(late, shorts(), 0.99), "ms",
           AT_MOST(100), "the latest took %.1f ms", percentile(late, shorts(), 1));
    report_idling(&subject);
    free(late);
}

static void measure_redis(void)
{
    struct store *store = store_start(&redis_peer, 4 * options.size, NULL);
    struct subject subject = {store_connect(store), store_connect(store), set_in_redis, flush_redis,
                              next_in_redis};
    freeReplyObject(redis_command(subject.client, "CONFIG SET notify-keyspace-events Ex"));
    freeReplyObject(redis_command(subject.subscription, "SUBSCRIBE __keyevent@0__:expired"));

    size_t heard, timely = 0;
    double *late = lateness_ms(&subject, &heard);
    for (size_t i = 0; i < shorts(); i++)
        timely += late[i] <= 100;
    report("Redis's, within 100 ms", 100.0 * (double)timely / (double)shorts(), "%", NO_TARGET,
           "%zu of %zu heard by %.3g s after the last deadline", heard, shorts(),
           (double)rounds_ns(60) / 1e9);
    free(late);
}

void bench_events(void)
{
    report_note("%zu short lifetimes among %zu long ones, and no other traffic.", shorts(),
                shorts() * LONG_PER_SHORT);
    measure_larder();
    measure_redis();
}
