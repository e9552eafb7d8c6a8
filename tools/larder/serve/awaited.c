#include "serve/awaited.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/thread.h"
#include "serve/bell.h"

enum { RETRY_US = 200 * 1000 };

/* The leader changes the arrays under the lock, and the sleeper reads them under it. */
static struct sleeper {
    void *tree;
    struct larder *cache; /* NULL until the thread has started. */
    pthread_mutex_t lock;
    pthread_cond_t needed;
    struct buffer keys, entries;
    size_t count;
    atomic_bool has_news;
} sleepers[DATABASES_MAX];

static struct larder_member *keys_of(const struct sleeper *sleeper)
{
    return (struct larder_member *)sleeper->keys.bytes;
}

static struct awaited **entries_of(const struct sleeper *sleeper)
{
    return (struct awaited **)sleeper->entries.bytes;
}

static bool look(struct sleeper *sleeper)
{
    struct larder_item item;
    bool any = false;

    for (size_t i = 0; i < sleeper->count; i++) {
        const struct larder_member *key = &keys_of(sleeper)[i];

        if (larder_peek(sleeper->cache, key->bytes, key->length, NULL, 0, &item) == LARDER_OK &&
            (item.type == LARDER_LIST || item.type == LARDER_ZSET))
            entries_of(sleeper)[i]->noticed = any = true;
    }
    return any;
}

static void *sleep_on_keys(void *arg)
{
    struct sleeper *sleeper = arg;

    for (;;) {
        struct larder_wait wait = {0};

        pthread_mutex_lock(&sleeper->lock);
        while (!sleeper->count)
            pthread_cond_wait(&sleeper->needed, &sleeper->lock);

        bool usable =
            larder_await_keys(sleeper->cache, keys_of(sleeper), sleeper->count, &wait) == LARDER_OK;
        bool any = usable && look(sleeper);
        pthread_mutex_unlock(&sleeper->lock);
        if (any) {
            sleeper->has_news = true;
            bell_ring(server.bell);
        }
        if (usable)
            larder_sleep(sleeper->cache, &wait, UINT64_MAX);
        else
            usleep(RETRY_US);
    }
    return NULL;
}

struct awaited *awaited_find(unsigned database, const struct larder_member *key)
{
    struct awaited *const *found = tfind(key, &sleepers[database].tree, words_compare);

    return found ? *found : NULL;
}

struct awaited *awaited_add(unsigned database, const struct larder_member *key)
{
    struct sleeper *sleeper = &sleepers[database];
    struct awaited *awaited = allocated(calloc(1, sizeof *awaited + key->length));

    if (!sleeper->cache) {
        sleeper->cache = server.host.databases[database].cache;
        pthread_detach(thread_start(sleep_on_keys, sleeper));
    }
    awaited->key =
        (struct larder_member){memcpy(awaited->bytes, key->bytes, key->length), key->length};
    awaited->database = database;
    allocated(tsearch(awaited, &sleeper->tree, words_compare));

    pthread_mutex_lock(&sleeper->lock);
    awaited->index = sleeper->count++;
    buffer_reserve(&sleeper->keys, sleeper->count * sizeof awaited->key);
    buffer_reserve(&sleeper->entries, sleeper->count * sizeof(struct awaited *));
    keys_of(sleeper)[awaited->index] = awaited->key;
    entries_of(sleeper)[awaited->index] = awaited;
    pthread_mutex_unlock(&sleeper->lock);
    pthread_cond_signal(&sleeper->needed);
    larder_await_keys(sleeper->cache, &awaited->key, 1, &(struct larder_wait){0});
    return awaited;
}

void awaited_remove(struct awaited *awaited)
{
    struct sleeper *sleeper = &sleepers[awaited->database];

    tdelete(awaited, &sleeper->tree, words_compare);
    pthread_mutex_lock(&sleeper->lock);

    struct awaited *last = entries_of(sleeper)[--sleeper->count];
    last->index = awaited->index;
    keys_of(sleeper)[last->index] = last->key;
    entries_of(sleeper)[last->index] = last;
    pthread_mutex_unlock(&sleeper->lock);
    free(awaited);
}

void awaited_collect(void (*visit)(struct awaited *awaited))
{
    for (struct sleeper *sleeper = sleepers; sleeper < sleepers + server.host.count; sleeper++) {
        if (!atomic_exchange(&sleeper->has_news, false))
            continue;
        for (size_t i = 0; i < sleeper->count; i++)
            if (atomic_exchange(&entries_of(sleeper)[i]->noticed, false))
                visit(entries_of(sleeper)[i]);
    }
}
