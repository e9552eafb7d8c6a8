/* What is the same for every peer. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "harness/keys.h"
#include "harness/options.h"
#include "harness/process.h"
#include "harness/sandbox.h"
#include "harness/util.h"
#include "peer.h"

char request_value[REQUEST_VALUE_MAX];

struct store *store_start(const struct peer *peer, uint64_t size, const char *policy)
{
    struct store *store = allocate(1, sizeof *store);
    *store = (struct store){peer, size, policy, .path = scratch_path("store")};
    peer->start(store);
    return store;
}

void store_stop(struct store *store)
{
    if (store->server)
        child_kill(store->server);
    if (store->peer->stop)
        store->peer->stop(store);
    unlink(store->path);
    free(store->path);
    free(store);
}

void *store_connect(struct store *store)
{
    return store->peer->connect ? store->peer->connect(store) : store->state;
}

void store_disconnect(struct store *store, void *client)
{
    if (store->peer->disconnect)
        store->peer->disconnect(client);
}

static bool found(const struct peer *peer, void *client, const struct request *request)
{
    static char value[REQUEST_VALUE_MAX];
    return peer->get(client, request->key, request->key_len, value, request->value_len);
}

size_t store_serve(struct store *store, void *client, const struct request *requests, size_t count)
{
    if (store->peer->serve)
        return store->peer->serve(client, requests, count);
    size_t misses = 0;
    for (const struct request *r = requests; r < requests + count; r++) {
        if (!found(store->peer, client, r)) {
            store->peer->set(client, r->key, r->key_len, request_value, r->value_len);
            misses++;
        }
    }
    return misses;
}

uint64_t store_held(struct store *store, void *client, const struct request *requests, size_t count)
{
    if (store->peer->held)
        return store->peer->held(client, requests, count);
    uint64_t bytes = 0;
    for (const struct request *r = requests; r < requests + count; r++)
        if (found(store->peer, client, r))
            bytes += r->key_len + r->value_len;
    return bytes;
}

void store_load(struct store *store, uint64_t first, uint64_t count)
{
    enum { BATCH = 128 };
    struct request requests[BATCH];
    char *keys = keys_allocate(BATCH);
    void *client = store_connect(store);
    for (uint64_t done = 0; done < count; done += BATCH) {
        size_t batch = MIN(BATCH, count - done);
        for (size_t i = 0; i < batch; i++) {
            char *key = keys + i * options.key_size;
            key_encode(key, first + done + i);
            requests[i] = (struct request){key, options.key_size, options.value_size};
        }
        if (store->peer->serve)
            store->peer->serve(client, requests, batch);
        else
            for (const struct request *r = requests; r < requests + batch; r++)
                store->peer->set(client, r->key, r->key_len, request_value, r->value_len);
    }
    store_disconnect(store, client);
    free(keys);
}

uint64_t items_in(uint64_t bytes)
{
    return bytes / (options.key_size + options.value_size);
}

uint64_t items_that_fit(uint64_t size)
{
    enum { CACHE_LINE = 64, HEADER = 8, LEAST = 2 * CACHE_LINE };
    uint64_t slot = roundup(HEADER + options.key_size + options.value_size, CACHE_LINE);
    return size / 2 / MAX(slot, LEAST);
}
