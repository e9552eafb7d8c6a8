/* memcached on a unix socket, through libmemcached. */
#include <err.h>
#include <inttypes.h>
#include <libmemcached/memcached.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "channel.h"
#include "harness/process.h"
#include "harness/util.h"
#include "peer.h"

struct client {
    memcached_st *timed;
    struct channel *pipeline; /* For untimed work, as libmemcached pipelines no answers to add. */
};

static void start(struct store *store)
{
    char *megabytes = format("%" PRIu64, store->size / MIB);
    /* Root must give --user, and others may. A 1 MiB value is over the default item size. */
    store->server =
        server_start((const char *[]){"memcached", "--unix-socket", store->path, "--memory-limit",
                                      megabytes, "--user", "root", "--max-item-size", "2m", NULL},
                     store->path);
    free(megabytes);
}

static void *connect_to(struct store *store)
{
    struct client *client = allocate(1, sizeof *client);
    client->timed = memcached_create(NULL);
    if (!client->timed ||
        memcached_server_add_unix_socket(client->timed, store->path) != MEMCACHED_SUCCESS)
        errx(FAILED, "cannot make a memcached client");
    client->pipeline = channel_open("memcached", socket_connect(store->path));
    return client;
}

static void disconnect(void *arg)
{
    struct client *client = arg;
    memcached_free(client->timed);
    channel_close(client->pipeline);
    free(client);
}

static bool get(void *arg, const char *key, size_t key_len, char *value, size_t size)
{
    const struct client *client = arg;
    size_t length;
    memcached_return_t status;
    char *found = memcached_get(client->timed, key, key_len, &length, &(uint32_t){0}, &status);
    if (status != MEMCACHED_SUCCESS && status != MEMCACHED_NOTFOUND)
        errx(FAILED, "memcached: %s", memcached_strerror(client->timed, status));
    if (found)
        memcpy(value, found, MIN(size, length));
    free(found);
    return status == MEMCACHED_SUCCESS;
}

static bool set(void *arg, const char *key, size_t key_len, const char *value, size_t size)
{
    const struct client *client = arg;
    return memcached_set(client->timed, key, key_len, value, size, 0, 0) == MEMCACHED_SUCCESS;
}

static size_t play(void *client, const struct operations *operations)
{
    return play_with(get, set, client, operations);
}

/* The text protocol's incr creates no counter. */
static int64_t incr(void *arg, const char *key, size_t key_len)
{
    const struct client *client = arg;
    uint64_t result;
    memcached_return_t status = memcached_increment(client->timed, key, key_len, 1, &result);
    if (status == MEMCACHED_NOTFOUND) {
        memcached_add(client->timed, key, key_len, "0", 1, 0, 0);
        status = memcached_increment(client->timed, key, key_len, 1, &result);
    }
    if (status != MEMCACHED_SUCCESS)
        errx(FAILED, "memcached: %s", memcached_strerror(client->timed, status));
    return (int64_t)result;
}

static int64_t count_up(void *client, const char *key, size_t key_len, size_t times)
{
    return count_with(incr, client, key, key_len, times);
}

/* add refreshes a key that is there, and stores one that is not. */
static size_t serve(void *client, const struct request *requests, size_t count)
{
    struct channel *pipeline = ((struct client *)client)->pipeline;
    for (const struct request *r = requests; r < requests + count; r++) {
        fprintf(pipeline->out, "add %.*s 0 0 %" PRIu32 "\r\n", (int)r->key_len, r->key,
                r->value_len);
        fwrite(request_value, 1, r->value_len, pipeline->out);
        fputs("\r\n", pipeline->out);
    }
    size_t misses = 0;
    for (size_t i = 0; i < count; i++)
        misses += strcmp(channel_line(pipeline), "NOT_STORED\r\n") != 0;
    return misses;
}

static uint64_t held(void *client, const struct request *requests, size_t count)
{
    struct channel *pipeline = ((struct client *)client)->pipeline;
    for (const struct request *r = requests; r < requests + count; r++)
        fprintf(pipeline->out, "mg %.*s s\r\n", (int)r->key_len, r->key);
    uint64_t bytes = 0;
    for (const struct request *r = requests; r < requests + count; r++) {
        uint32_t length;
        if (sscanf(channel_line(pipeline), "HD s%" SCNu32, &length) == 1)
            bytes += r->key_len + length;
    }
    return bytes;
}

const struct peer memcached_peer = {.name = "memcached",
                                    .start = start,
                                    .connect = connect_to,
                                    .disconnect = disconnect,
                                    .get = get,
                                    .set = set,
                                    .play = play,
                                    .count = count_up,
                                    .serve = serve,
                                    .held = held};
