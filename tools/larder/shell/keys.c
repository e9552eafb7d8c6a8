/* The verbs on keys of any type. */
#include "inspect/source.h"
#include "shell/scans.h"
#include "shell/verbs.h"

static void test_each(struct request *r)
{
    uint64_t count = 0;

    for (size_t n = 1; n < r->words.count; n++)
        count += done(r, r->verb->test(r->cache, WORD(r, n)));
    reply_count(&r->reply, count);
}

static void type(struct request *r)
{
    struct larder_item item = {0};
    bool exists = done(r, larder_peek(KEY(r), NULL, 0, &item));

    reply_format(&r->reply, REPLY_STATUS, "%s", exists ? type_name(item.type) : "none");
}

static void expire(struct request *r)
{
    if (r->words.count > 3)
        refuse(r, "ERR Unsupported option %s", word_text(r, 3));

    int64_t ms = word_lifetime(r, 2, r->verb->factor);
    reply_count(&r->reply,
                done(r, ms > 0 ? larder_touch(KEY(r), (uint64_t)ms) : larder_del(KEY(r))));
}

static void ttl(struct request *r)
{
    uint64_t unit_ms = (uint64_t)r->verb->factor, ms = 0;

    if (!done(r, larder_ttl(KEY(r), &ms)))
        reply_integer(&r->reply, -2);
    else if (!ms)
        reply_integer(&r->reply, -1);
    else
        reply_count(&r->reply, (ms + unit_ms / 2) / unit_ms);
}

static void persist(struct request *r)
{
    uint64_t ms = 0;

    reply_count(&r->reply,
                done(r, larder_ttl(KEY(r), &ms)) && ms && done(r, larder_touch(KEY(r), 0)));
}

const struct verb key_verbs[] = {
    {"del", 1, MANY, "key [key ...]", test_each, .test = larder_del},
    {"unlink", 1, MANY, "key [key ...]", test_each, .test = larder_del},
    {"exists", 1, MANY, "key [key ...]", test_each, .test = larder_exists},
    {"type", 1, 1, "key", type},
    {"expire", 2, MANY, "key seconds", expire, .factor = 1000},
    {"pexpire", 2, MANY, "key milliseconds", expire, .factor = 1},
    {"ttl", 1, 1, "key", ttl, .factor = 1000},
    {"pttl", 1, 1, "key", ttl, .factor = 1},
    {"persist", 1, 1, "key", persist},
    {"scan", 1, MANY, SCAN_USAGE " [TYPE type]", run_scan},
    {"keys", 1, 1, "pattern", run_keys},
    {0},
};
