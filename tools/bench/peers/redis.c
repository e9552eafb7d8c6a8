/* Redis on a unix socket, through hiredis, with no persistence. */
#include "redis.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "harness/process.h"
#include "harness/util.h"
#include "peer.h"

/* A pipeline's buffer counts against maxmemory, so keep it short. */
enum { PIPELINE_BYTES = 16 * KIB };

enum { PIPELINE_DEPTH = 32 }; /* Of timed requests. */

static redisReply *checked(redisContext *redis, redisReply *reply)
{
    if (!reply)
        errx(FAILED, "Redis: %s", redis->errstr);
    if (reply->type == REDIS_REPLY_ERROR && strncmp(reply->str, "OOM", 3) != 0)
        errx(FAILED, "Redis: %s", reply->str);
    return reply;
}

redisReply *redis_command(redisContext *redis, const char *command, ...)
{
    va_list args;
    va_start(args, command);
    redisReply *reply = redisvCommand(redis, command, args);
    va_end(args);
    return checked(redis, reply);
}

uint64_t redis_info(redisContext *redis, const char *section, const char *label)
{
    redisReply *info = redis_command(redis, "INFO %s", section);
    const char *found = strstr(info->str, label);
    if (!found)
        errx(FAILED, "Redis's INFO has no '%s'", label);
    uint64_t number = strtoull(found + strlen(label), NULL, 10);
    freeReplyObject(info);
    return number;
}

redisReply *redis_reply(redisContext *redis)
{
    void *reply = NULL;
    redisGetReply(redis, &reply);
    return checked(redis, reply);
}

static void *connect_to(struct store *store)
{
    redisContext *redis = redisConnectUnix(store->path);
    if (!redis || redis->err)
        errx(FAILED, "Redis: %s", redis ? redis->errstr : "no memory");
    return redis;
}

static void disconnect(void *redis)
{
    redisFree(redis);
}

/* An empty Redis counts about 1 MB against maxmemory. It gets that on top of the size. */
static void set_ceiling(struct store *store)
{
    redisContext *redis = connect_to(store);
    uint64_t ceiling = store->size + redis_info(redis, "memory", "used_memory:");
    freeReplyObject(redis_command(redis, "CONFIG SET maxmemory %" PRIu64, ceiling));
    redisFree(redis);
}

static void start(struct store *store)
{
    const char *policy = store->policy ? store->policy : "allkeys-lru";
    store->server = server_start((const char *[]){"redis-server", "--port", "0", "--unixsocket",
                                                  store->path, "--save", "", "--dbfilename", "none",
                                                  "--maxmemory-policy", policy, NULL},
                                 store->path);
    set_ceiling(store);
}

/* The cache's file is beside the socket. */
static void start_larder(struct store *store)
{
    char *cache = format("%s.cache", store->path), *size = format("%" PRIu64, store->size);
    store->server = server_start((const char *[]){LARDER_TOOL, "serve", cache, "--size", size,
                                                  "--socket", store->path, NULL},
                                 store->path);
    free(cache);
    free(size);
}

static void send_get(void *redis, const char *key, size_t key_len)
{
    redisAppendCommandArgv(redis, 2, (const char *[]){"GET", key}, (size_t[]){3, key_len});
}

static bool receive_get(void *redis, char *value, size_t size)
{
    redisReply *reply = redis_reply(redis);
    bool hit = reply->type == REDIS_REPLY_STRING;
    if (hit)
        memcpy(value, reply->str, MIN(size, reply->len));
    freeReplyObject(reply);
    return hit;
}

static bool get(void *redis, const char *key, size_t key_len, char *value, size_t size)
{
    send_get(redis, key, key_len);
    return receive_get(redis, value, size);
}

static void send_set(void *redis, const char *key, size_t key_len, const char *value, size_t size)
{
    redisAppendCommandArgv(redis, 3, (const char *[]){"SET", key, value},
                           (size_t[]){3, key_len, size});
}

static bool receive_set(void *redis)
{
    redisReply *reply = redis_reply(redis);
    bool stored = reply->type == REDIS_REPLY_STATUS;
    freeReplyObject(reply);
    return stored;
}

static bool set(void *redis, const char *key, size_t key_len, const char *value, size_t size)
{
    send_set(redis, key, key_len, value, size);
    return receive_set(redis);
}

static size_t play(void *redis, const struct operations *operations)
{
    return play_with(get, set, redis, operations);
}

static size_t play_pipelined(void *redis, const struct operations *o)
{
    size_t failed = 0;
    for (size_t first = 0; first < o->count; first += PIPELINE_DEPTH) {
        size_t end = MIN(first + PIPELINE_DEPTH, o->count);
        for (size_t i = first; i < end; i++) {
            const char *key = o->keys + i * o->key_len;
            if (o->is_set[i])
                send_set(redis, key, o->key_len, o->value, o->value_len);
            else
                send_get(redis, key, o->key_len);
        }
        for (size_t i = first; i < end; i++)
            failed +=
                o->is_set[i] ? !receive_set(redis) : !receive_get(redis, o->value, o->value_len);
    }
    return failed;
}

static int64_t count_at_depth(void *redis, const char *key, size_t key_len, size_t times,
                              size_t depth)
{
    int64_t result = 0;
    for (size_t sent = 0, answered = 0; answered < times;) {
        for (; sent < MIN(answered + depth, times); sent++)
            redisAppendCommandArgv(redis, 2, (const char *[]){"INCR", key}, (size_t[]){4, key_len});
        for (; answered < sent; answered++) {
            redisReply *reply = redis_reply(redis);
            result = reply->integer;
            freeReplyObject(reply);
        }
    }
    return result;
}

static int64_t count_up(void *redis, const char *key, size_t key_len, size_t times)
{
    return count_at_depth(redis, key, key_len, times, 1);
}

static int64_t count_pipelined(void *redis, const char *key, size_t key_len, size_t times)
{
    return count_at_depth(redis, key, key_len, times, PIPELINE_DEPTH);
}

/* SET NX stands in for a get and a set on a miss, and can be pipelined. It touches as GET does. */
static size_t serve(void *redis, const struct request *requests, size_t count)
{
    size_t misses = 0;
    for (size_t sent = 0, answered = 0; answered < count;) {
        for (size_t bytes = 0; sent < count && bytes < PIPELINE_BYTES; sent++) {
            const struct request *r = &requests[sent];
            redisAppendCommandArgv(redis, 4, (const char *[]){"SET", r->key, request_value, "NX"},
                                   (size_t[]){3, r->key_len, r->value_len, 2});
            bytes += r->key_len + r->value_len;
        }
        for (; answered < sent; answered++) {
            redisReply *reply = redis_reply(redis);
            misses += reply->type != REDIS_REPLY_NIL;
            freeReplyObject(reply);
        }
    }
    return misses;
}

static uint64_t held(void *redis, const struct request *requests, size_t count)
{
    for (const struct request *r = requests; r < requests + count; r++)
        redisAppendCommand(redis, "STRLEN %b", r->key, (size_t)r->key_len);
    uint64_t bytes = 0;
    for (const struct request *r = requests; r < requests + count; r++) {
        redisReply *reply = redis_reply(redis);
        if (reply->integer == r->value_len)
            bytes += r->key_len + r->value_len;
        freeReplyObject(reply);
    }
    return bytes;
}

const struct peer redis_peer = {.name = "Redis",
                                .start = start,
                                .connect = connect_to,
                                .disconnect = disconnect,
                                .get = get,
                                .set = set,
                                .play = play,
                                .count = count_up,
                                .serve = serve,
                                .held = held};

const struct peer redis_pipelined_peer = {.name = "Redis, pipelined by 32",
                                          .start = start,
                                          .connect = connect_to,
                                          .disconnect = disconnect,
                                          .play = play_pipelined,
                                          .count = count_pipelined,
                                          .serve = serve,
                                          .held = held};

const struct peer larder_serve_peer = {.name = "larder serve",
                                       .start = start_larder,
                                       .connect = connect_to,
                                       .disconnect = disconnect,
                                       .get = get,
                                       .set = set,
                                       .serve = serve};
