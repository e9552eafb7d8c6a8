/* The verbs that describe how a key is stored. */
#include <math.h>
#include <pthread.h>

#include "cli/clock.h"
#include "verbs/session.h"

enum { HOT_KEYS = 128, HOT_KEYS_LAST_MS = 250, FREQUENCY_MAX = 255, EMBEDDED_MAX = 44 };

/* Describes the key after the subcommand, or replies with nil. */
static bool describe(struct request *r, struct larder_item *item)
{
    bool exists = done(r, larder_peek(r->cache, WORD(r, 2), NULL, 0, item));

    if (!exists)
        reply_nil(r->reply);
    return exists;
}

/* The figure is exact, so SAMPLES changes nothing. */
static void memory_usage(struct request *r)
{
    struct larder_item item = {0};

    for (size_t n = 3; n < r->words.count; n += 2)
        if (!word_is(r, n, "samples") || n + 1 == r->words.count || word_integer(r, n + 1) < 0)
            refuse_syntax(r);
    if (describe(r, &item))
        reply_count(r->reply, item.footprint);
}

/* Redis's name for the nearest of its own forms: one record, or a tree. */
static void encoding(struct request *r)
{
    static const char *const large[] = {[LARDER_HASH] = "hashtable",
                                        [LARDER_LIST] = "quicklist",
                                        [LARDER_SET] = "hashtable",
                                        [LARDER_ZSET] = "skiplist"};
    struct larder_item item = {0};

    if (!describe(r, &item))
        return;
    if (item.type != LARDER_STRING)
        reply_text(r->reply, item.lineage ? large[item.type] : "listpack");
    else if (item.flags == LARDER_FLAGS_INTEGER)
        reply_text(r->reply, "int");
    else
        reply_text(r->reply, item.length <= EMBEDDED_MAX ? "embstr" : "raw");
}

static void refcount(struct request *r)
{
    if (describe(r, &(struct larder_item){0}))
        reply_count(r->reply, 1);
}

static void idletime(struct request *r)
{
    if (describe(r, &(struct larder_item){0}))
        refuse(r, "ERR idle time is not tracked; OBJECT FREQ tells which keys are read most");
}

/* `redis-cli --hotkeys` asks about every key in turn, so the list is kept for a moment. */
static struct {
    pthread_mutex_t lock;
    const struct larder *cache;
    uint64_t until;
    size_t count;
    struct larder_hot_key keys[HOT_KEYS];
} hot;

static enum larder_status find_frequency(struct larder *cache, const struct larder_member *key,
                                         uint64_t *frequency)
{
    if (hot.cache != cache || clock_ms(CLOCK_MONOTONIC) >= hot.until) {
        enum larder_status status = larder_hot_keys(cache, hot.keys, HOT_KEYS, &hot.count);

        hot.cache = status == LARDER_OK ? cache : NULL;
        hot.until = clock_ms(CLOCK_MONOTONIC) + HOT_KEYS_LAST_MS;
        if (status != LARDER_OK)
            return status;
    }
    for (size_t i = 0; i < hot.count; i++)
        if (words_equal(key, &(struct larder_member){hot.keys[i].key, hot.keys[i].key_len}))
            *frequency = (uint64_t)ceil(FREQUENCY_MAX * (hot.keys[i].share / hot.keys[0].share));
    return LARDER_OK;
}

/* It comes from the workers' samples, so it works under every policy. */
static void freq(struct request *r)
{
    uint64_t frequency = 0;

    if (!describe(r, &(struct larder_item){0}))
        return;
    pthread_mutex_lock(&hot.lock);
    enum larder_status status =
        find_frequency(session_database(r->session)->cache, &r->words.at[2], &frequency);
    pthread_mutex_unlock(&hot.lock);
    done(r, status);
    reply_count(r->reply, frequency);
}

const struct verb object_verbs[] = {
    {"object|encoding", 2, 2, READS, KEY_AFTER_SUBCOMMAND, "key", encoding},
    {"object|freq", 2, 2, READS, KEY_AFTER_SUBCOMMAND, "key", freq},
    {"object|idletime", 2, 2, READS, KEY_AFTER_SUBCOMMAND, "key", idletime},
    {"object|refcount", 2, 2, READS, KEY_AFTER_SUBCOMMAND, "key", refcount},
    {"object|help", 1, 1, 0, NO_KEY, "", run_help},
    {"memory|usage", 2, MANY, READS, KEY_AFTER_SUBCOMMAND, "key [SAMPLES count]", memory_usage},
    {"memory|help", 1, 1, 0, NO_KEY, "", run_help},
    {0},
};
