/* The verbs on keys of any type. */
#include "inspect/source.h"
#include "verbs/lifetimes.h"
#include "verbs/scans.h"
#include "verbs/verbs.h"

#define CONDITION_USAGE " [NX | XX | GT | LT]"

/* A key that is refused does not keep the others from being tried. */
static void test_each(struct request *r)
{
    enum larder_status failure = LARDER_OK;
    uint64_t count = 0;

    for (size_t n = 1; n < r->words.count; n++) {
        enum larder_status status = r->verb->test(r->cache, WORD(r, n));

        count += status == LARDER_OK;
        failure = status > LARDER_MISS ? status : failure;
    }
    done(r, failure);
    reply_count(r->reply, count);
}

/* A read tells the eviction policy of a use, so make the least that the type allows. */
static enum larder_status use(struct larder *cache, const void *key, size_t key_len)
{
    static typeof(larder_hlen) *const lengths[] = {[LARDER_HASH] = larder_hlen,
                                                   [LARDER_LIST] = larder_llen,
                                                   [LARDER_SET] = larder_scard,
                                                   [LARDER_ZSET] = larder_zcard};
    struct larder_item item;
    enum larder_status status = larder_peek(cache, key, key_len, NULL, 0, &item);
    char byte;

    if (status == LARDER_OK && item.type == LARDER_STRING)
        larder_read_range(cache, key, key_len, 0, &byte, 1, NULL, NULL);
    else if (status == LARDER_OK)
        lengths[item.type](cache, key, key_len, NULL);
    return status;
}

static void type(struct request *r)
{
    struct larder_item item = {0};
    bool exists = done(r, larder_peek(KEY(r), NULL, 0, &item));

    reply_line(r->reply, REPLY_STATUS, exists ? type_name(item.type) : "none");
}

static unsigned read_conditions(struct request *r)
{
    unsigned flags = 0;

    for (size_t n = 3; n < r->words.count; n++) {
        unsigned flag =
            word_is(r, n, "nx") * LARDER_EXPIRE_NX + word_is(r, n, "xx") * LARDER_EXPIRE_XX +
            word_is(r, n, "gt") * LARDER_EXPIRE_GT + word_is(r, n, "lt") * LARDER_EXPIRE_LT;

        if (!flag)
            refuse(r, "ERR Unsupported option %s", word_text(r, n));
        flags |= flag;
    }
    if (flags & LARDER_EXPIRE_NX && flags != LARDER_EXPIRE_NX)
        refuse(r, "ERR NX and XX, GT or LT options at the same time are not compatible");
    if (flags & LARDER_EXPIRE_GT && flags & LARDER_EXPIRE_LT)
        refuse(r, "ERR GT and LT options at the same time are not compatible");
    return flags;
}

static void expire(struct request *r)
{
    unsigned conditions = read_conditions(r);
    struct expiry expiry = word_expiry(r, 2, r->verb->how, false);

    reply_count(r->reply, done(r, larder_expire(KEY(r), expiry.ms, expiry.flags | conditions)));
}

static void ttl(struct request *r)
{
    uint64_t ms = 0;

    if (!done(r, (r->verb->how & AS_DATE ? larder_expiry : larder_ttl)(KEY(r), &ms)))
        reply_integer(r->reply, -2);
    else if (!ms)
        reply_integer(r->reply, -1);
    else
        reply_count(r->reply, r->verb->how & IN_SECONDS ? (ms + 500) / 1000 : ms);
}

static void persist(struct request *r)
{
    uint64_t ms = 0;

    reply_count(r->reply,
                done(r, larder_ttl(KEY(r), &ms)) && ms && done(r, larder_touch(KEY(r), 0)));
}

const struct verb key_verbs[] = {
    {"del", 1, MANY, WRITES | SPLITS, ALL_KEYS, "key [key ...]", test_each, .test = larder_del},
    {"unlink", 1, MANY, WRITES | SPLITS, ALL_KEYS, "key [key ...]", test_each, .test = larder_del},
    {"exists", 1, MANY, READS | SPLITS, ALL_KEYS, "key [key ...]", test_each,
     .test = larder_exists},
    {"touch", 1, MANY, READS | SPLITS, ALL_KEYS, "key [key ...]", test_each, .test = use},
    {"type", 1, 1, READS, ONE_KEY, "key", type},
    {"expire", 2, MANY, WRITES, ONE_KEY, "key seconds" CONDITION_USAGE, expire, .how = IN_SECONDS},
    {"pexpire", 2, MANY, WRITES, ONE_KEY, "key milliseconds" CONDITION_USAGE, expire},
    {"expireat", 2, MANY, WRITES, ONE_KEY, "key date" CONDITION_USAGE, expire,
     .how = AS_DATE | IN_SECONDS},
    {"pexpireat", 2, MANY, WRITES, ONE_KEY, "key date" CONDITION_USAGE, expire, .how = AS_DATE},
    {"ttl", 1, 1, READS, ONE_KEY, "key", ttl, .how = IN_SECONDS},
    {"pttl", 1, 1, READS, ONE_KEY, "key", ttl},
    {"expiretime", 1, 1, READS, ONE_KEY, "key", ttl, .how = AS_DATE | IN_SECONDS},
    {"pexpiretime", 1, 1, READS, ONE_KEY, "key", ttl, .how = AS_DATE},
    {"persist", 1, 1, WRITES | STEPS, ONE_KEY, "key", persist},
    {"scan", 1, MANY, READS | EVERY_KEY, NO_KEY, SCAN_USAGE " [TYPE type]", run_scan},
    {"keys", 1, 1, READS | EVERY_KEY, NO_KEY, "pattern", run_keys},
    {"randomkey", 0, 0, READS | EVERY_KEY, NO_KEY, "", run_randomkey},
    {0},
};
