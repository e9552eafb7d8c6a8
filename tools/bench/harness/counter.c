#include "counter.h"

#include <err.h>
#include <stdlib.h>

#include "keys.h"
#include "traffic.h"
#include "util.h"

struct adder {
    struct store *store;
    void *client;
    char *key;
    int64_t last_result;
};

static void *begin(void *store, unsigned worker)
{
    (void)worker;
    struct adder *adder = allocate(1, sizeof *adder);
    *adder = (struct adder){store, store_connect(store), .key = keys_allocate(1)};
    return adder;
}

static uint64_t step(void *state)
{
    struct adder *adder = state;
    const struct peer *peer = adder->store->peer;
    int64_t result = peer->count(adder->client, adder->key, options.key_size, STEP);
    if (result < adder->last_result + STEP)
        errx(FAILED, "%s has lost an increment", peer->name);
    adder->last_result = result;
    return STEP;
}

static void end(void *state)
{
    struct adder *adder = state;
    store_disconnect(adder->store, adder->client);
    free(adder->key);
    free(adder);
}

struct job counter_job(struct store *store)
{
    return (struct job){.name = store->peer->name,
                        .threads = store->peer->threads_only,
                        .arg = store,
                        .begin = begin,
                        .step = step,
                        .end = end};
}
