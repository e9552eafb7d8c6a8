/* The verbs on strings and counters. */
#include "shell/verbs.h"

/* Replies with the value that word n names, unless the status is not LARDER_OK. */
static enum larder_status add_value(struct request *r, size_t n, enum larder_read_mode mode)
{
    struct larder_item item;
    enum larder_status status = buffer_read(&r->value, r->cache, WORD(r, n), mode, &item);

    if (status == LARDER_OK)
        reply_bytes(&r->reply, r->value.bytes, item.length);
    return status;
}

static void get(struct request *r)
{
    if (!done(r, add_value(r, 1, LARDER_AS_READ)))
        reply_nil(&r->reply);
}

static void getdel(struct request *r)
{
    if (!done(r, add_value(r, 1, LARDER_AS_TAKE)))
        reply_nil(&r->reply);
}

static void mget(struct request *r)
{
    r->reply.shape = REPLY_ARRAY;
    for (size_t n = 1; n < r->words.count; n++) {
        enum larder_status status = add_value(r, n, LARDER_AS_READ);

        if (status == LARDER_WRONG_TYPE || !done(r, status))
            reply_nil(&r->reply);
    }
}

static uint64_t word_ttl(struct request *r, size_t n, int64_t unit_ms)
{
    int64_t ms = word_lifetime(r, n, unit_ms);

    if (ms <= 0)
        refuse_lifetime(r);
    return (uint64_t)ms;
}

/* An option may be repeated, and the last counts. Those that contradict each other are refused. */
static struct larder_put_options read_set_options(struct request *r)
{
    struct larder_put_options options = {0};
    int64_t unit_ms = 0;
    size_t ttl_at = 0;

    for (size_t n = 3; n < r->words.count; n++) {
        int64_t unit = word_is(r, n, "ex") ? 1000 : word_is(r, n, "px");

        if (word_is(r, n, "nx") && options.when != LARDER_IF_PRESENT) {
            options.when = LARDER_IF_ABSENT;
        } else if (word_is(r, n, "xx") && options.when != LARDER_IF_ABSENT) {
            options.when = LARDER_IF_PRESENT;
        } else if (word_is(r, n, "keepttl") && !ttl_at) {
            options.keep_ttl = true;
        } else if (unit && (!ttl_at || unit == unit_ms) && !options.keep_ttl &&
                   n + 1 < r->words.count) {
            unit_ms = unit;
            ttl_at = ++n;
        } else {
            refuse_syntax(r);
        }
    }
    if (ttl_at)
        options.ttl_ms = word_ttl(r, ttl_at, unit_ms);
    return options;
}

static void set(struct request *r)
{
    struct larder_put_options options = read_set_options(r);

    if (done(r, larder_put(KEY(r), WORD(r, 2), &options)))
        reply_ok(&r->reply);
    else
        reply_nil(&r->reply);
}

static void setex(struct request *r)
{
    done(r, larder_set(KEY(r), WORD(r, 3), word_ttl(r, 2, 1000)));
    reply_ok(&r->reply);
}

static void setnx(struct request *r)
{
    reply_count(&r->reply, done(r, larder_add(KEY(r), WORD(r, 2), 0)));
}

static void mset(struct request *r)
{
    if (r->words.count % 2 == 0)
        refuse_arity(r);
    for (size_t n = 1; n < r->words.count; n += 2)
        done(r, larder_set(r->cache, WORD(r, n), WORD(r, n + 1), 0));
    reply_ok(&r->reply);
}

static void append(struct request *r)
{
    size_t length = 0;

    done(r, larder_append(KEY(r), WORD(r, 2), &length));
    reply_count(&r->reply, length);
}

static void string_length(struct request *r)
{
    struct larder_item item = {0};
    bool exists = done(r, larder_peek(KEY(r), NULL, 0, &item));

    if (exists && item.type != LARDER_STRING)
        done(r, LARDER_WRONG_TYPE);
    reply_count(&r->reply, exists ? item.length : 0);
}

static void count(struct request *r)
{
    int64_t delta = r->words.count == 3 ? word_integer(r, 2) : 1, result = 0;

    if (__builtin_mul_overflow(delta, r->verb->factor, &delta))
        refuse(r, "ERR decrement would overflow");
    done(r, larder_incr(KEY(r), delta, 0, &result));
    reply_integer(&r->reply, result);
}

const struct verb string_verbs[] = {
    {"get", 1, 1, "key", get},
    {"set", 2, MANY, "key value [NX | XX] [EX seconds | PX milliseconds | KEEPTTL]", set},
    {"setex", 3, 3, "key seconds value", setex},
    {"setnx", 2, 2, "key value", setnx},
    {"getdel", 1, 1, "key", getdel},
    {"mget", 1, MANY, "key [key ...]", mget},
    {"mset", 2, MANY, "key value [key value ...]", mset},
    {"append", 2, 2, "key value", append},
    {"strlen", 1, 1, "key", string_length},
    {"incr", 1, 1, "key", count, .factor = 1},
    {"incrby", 2, 2, "key increment", count, .factor = 1},
    {"decr", 1, 1, "key", count, .factor = -1},
    {"decrby", 2, 2, "key decrement", count, .factor = -1},
    {0},
};
