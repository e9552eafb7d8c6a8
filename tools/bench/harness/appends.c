#include "appends.h"

#include <err.h>

#include "keys.h"
#include "peers/redis.h"
#include "util.h"

enum { APPENDED = 100, APPENDS = 1000, CALLS = 8 };

struct appender {
    struct store *store;
    void *client;
    uint64_t appends;
};

void long_string_store(struct store *store, void *client)
{
    if (!store->peer->set(client, THE_STRING, request_value, MIB))
        errx(FAILED, "%s refused a value of 1 MiB", store->peer->name);
}

static void *begin(void *store, unsigned worker)
{
    (void)worker;
    struct appender *appender = allocate(1, sizeof *appender);
    *appender = (struct appender){store, .client = store_connect(store)};
    return appender;
}

static uint64_t step(void *state)
{
    struct appender *appender = state;
    for (size_t i = 0; i < CALLS; i++) {
        if (appender->appends++ % APPENDS == 0)
            long_string_store(appender->store, appender->client);
        if (appender->store->peer == &larder_peer)
            must(larder_append(appender->client, THE_STRING, request_value, APPENDED, NULL));
        else
            freeReplyObject(redis_command(appender->client, "APPEND %b %b", THE_STRING,
                                          request_value, (size_t)APPENDED));
    }
    return CALLS;
}

struct job append_job(struct store *store)
{
    return (struct job){
        .name = store->peer->name, .workers = 1, .arg = store, .begin = begin, .step = step};
}
