/* The verbs on strings and counters. */
#include <sys/param.h>

#include "verbs/floats.h"
#include "verbs/lifetimes.h"
#include "verbs/verbs.h"

#define EXPIRY_USAGE "EX seconds | PX milliseconds | EXAT date | PXAT date"

/* Replies with the value that word n names, unless the status is not LARDER_OK. */
static enum larder_status add_value(struct request *r, size_t n, enum larder_read_mode mode)
{
    struct larder_item item;
    enum larder_status status = buffer_read(&r->value, r->cache, WORD(r, n), mode, &item);

    if (status == LARDER_OK)
        reply_bytes(r->reply, r->value.bytes, item.length);
    return status;
}

static void get(struct request *r)
{
    if (!done(r, add_value(r, 1, (enum larder_read_mode)r->verb->how)))
        reply_nil(r->reply);
}

static void mget(struct request *r)
{
    reply_begin(r->reply, REPLY_ARRAY, r->words.count - 1);
    for (size_t n = 1; n < r->words.count; n++) {
        enum larder_status status = add_value(r, n, LARDER_AS_READ);

        if (status == LARDER_WRONG_TYPE || !done(r, status))
            reply_nil(r->reply);
    }
}

/* ---- SET and its like ---- */

struct set_options {
    enum larder_when when;
    bool get;
    bool keep; /* KEEPTTL for SET, and PERSIST for GETEX. */
    int how;
    size_t time_at; /* The word that has the time, or 0. */
};

/* An option may be repeated, and the last counts. Those that contradict each other are refused. */
static struct set_options read_options(struct request *r, bool of_set)
{
    struct set_options options = {0};

    for (size_t n = of_set ? 3 : 2; n < r->words.count; n++) {
        int how = word_expiry_option(r, n);

        if (how >= 0 && (!options.time_at || how == options.how) && !options.keep &&
            n + 1 < r->words.count) {
            options.how = how;
            options.time_at = ++n;
        } else if (word_is(r, n, of_set ? "keepttl" : "persist") && !options.time_at) {
            options.keep = true;
        } else if (of_set && word_is(r, n, "nx") && options.when != LARDER_IF_PRESENT) {
            options.when = LARDER_IF_ABSENT;
        } else if (of_set && word_is(r, n, "xx") && options.when != LARDER_IF_ABSENT) {
            options.when = LARDER_IF_PRESENT;
        } else if (of_set && word_is(r, n, "get")) {
            options.get = true;
        } else {
            refuse_syntax(r);
        }
    }
    return options;
}

/* Stores word 2, replies with the old value, and tells whether it stored. */
static bool swap(struct request *r, const struct larder_put_options *options)
{
    struct larder_buffer old = buffer_lend(&r->value);
    struct larder_item item;
    bool found, stored = done(r, larder_swap(KEY(r), WORD(r, 2), options, &old, &item, &found));

    reply_bytes(r->reply, found ? old.bytes : NULL, item.length);
    return stored;
}

/* A date takes a second call, as a put takes only a lifetime. */
static void set(struct request *r)
{
    struct set_options options = read_options(r, true);
    struct larder_put_options put = {.when = options.when, .keep_ttl = options.keep};
    struct expiry expiry = {0};
    bool stored;

    if (options.how & AS_DATE && !r->in_transaction) {
        atomically(r, &r->words.at[1], set);
        return;
    }
    if (options.time_at)
        expiry = word_expiry(r, options.time_at, options.how, true);
    put.ttl_ms = expiry.flags ? 0 : (uint64_t)expiry.ms;
    if (options.get) {
        stored = swap(r, &put);
    } else {
        stored = done(r, larder_put(KEY(r), WORD(r, 2), &put));
        (stored ? reply_ok : reply_nil)(r->reply);
    }
    if (stored && expiry.flags)
        done(r, larder_expire(KEY(r), expiry.ms, expiry.flags));
}

static void getset(struct request *r)
{
    swap(r, NULL);
}

static void getex(struct request *r)
{
    struct set_options options = read_options(r, false);

    if (!done(r, add_value(r, 1, LARDER_AS_READ))) {
        reply_nil(r->reply);
    } else if (options.time_at) {
        struct expiry expiry = word_expiry(r, options.time_at, options.how, true);

        done(r, larder_expire(KEY(r), expiry.ms, expiry.flags));
    } else if (options.keep) {
        done(r, larder_touch(KEY(r), 0));
    }
}

static void setex(struct request *r)
{
    done(r, larder_set(KEY(r), WORD(r, 3), (uint64_t)word_expiry(r, 2, r->verb->how, true).ms));
    reply_ok(r->reply);
}

static void setnx(struct request *r)
{
    reply_count(r->reply, done(r, larder_add(KEY(r), WORD(r, 2), 0)));
}

/* A key that is refused does not keep the others from being set. */
static void mset(struct request *r)
{
    size_t count = r->words.count / 2;

    if (r->words.count % 2 == 0)
        refuse_arity(r);
    buffer_reserve(&r->value, count * sizeof(struct larder_entry));

    struct larder_entry *entries = (struct larder_entry *)r->value.bytes;
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct larder_entry){WORD(r, 2 * i + 1), (void *)WORD(r, 2 * i + 2)};
    done(r, larder_set_many(r->cache, entries, count));
    reply_ok(r->reply);
}

/* ---- Parts of a string ---- */

static void append(struct request *r)
{
    size_t length = 0;

    done(r, larder_append(KEY(r), WORD(r, 2), &length));
    reply_count(r->reply, length);
}

static uint64_t length_of(struct request *r)
{
    struct larder_item item;

    return key_holds(r, LARDER_STRING, &item) ? item.length : 0;
}

static void string_length(struct request *r)
{
    reply_count(r->reply, length_of(r));
}

/* Unlike a list's, an end that is before the start of the string means its first byte. */
static void getrange(struct request *r)
{
    int64_t start = word_integer(r, 2), end = word_integer(r, 3), length = (int64_t)length_of(r);
    bool crossed = start < 0 && end < start;
    size_t copied = 0;

    start = MAX(start < 0 ? start + length : start, 0);
    end = MIN(MAX(end < 0 ? end + length : end, 0), length - 1);

    size_t wanted = crossed || end < start ? 0 : (size_t)(end - start + 1);
    buffer_reserve(&r->value, wanted);
    done(r, larder_read_range(KEY(r), start, r->value.bytes, wanted, &copied, NULL));
    reply_bytes(r->reply, r->value.bytes, copied);
}

/* Reads the value, if there is one, into r->value, with a zero byte after it. */
static bool read_old(struct request *r, struct larder_item *item)
{
    bool exists = done(r, buffer_read(&r->value, KEY(r), LARDER_AS_READ_UNCOUNTED, item));

    if (!exists)
        *item = (struct larder_item){0};
    buffer_reserve(&r->value, item->length + 1);
    r->value.bytes[item->length] = '\0';
    return exists;
}

static void setrange(struct request *r)
{
    const struct larder_member *part = &r->words.at[3];
    int64_t offset = word_integer(r, 2);
    struct larder_item item;

    if (offset < 0)
        refuse(r, "ERR offset is out of range");

    uint64_t length = length_of(r), end = (uint64_t)offset + part->length;
    if (part->length) {
        if (end > LARDER_VALUE_MAX)
            refuse(r, "ERR string exceeds maximum allowed size (proto-max-bulk-len)");
        read_old(r, &item);
        length = MAX(length, end);
        buffer_reserve(&r->value, length);
        memset(r->value.bytes + item.length, 0, length - item.length);
        memcpy(r->value.bytes + offset, part->bytes, part->length);
        done(r, larder_put(KEY(r), r->value.bytes, length,
                           &(struct larder_put_options){.keep_ttl = true}));
    }
    reply_count(r->reply, length);
}

/* ---- Counters ---- */

static void count(struct request *r)
{
    int64_t delta = r->words.count == 3 ? word_integer(r, 2) : 1, result = 0;

    if (__builtin_mul_overflow(delta, r->verb->factor, &delta))
        refuse(r, "ERR decrement would overflow");
    done(r, larder_incr(KEY(r), delta, 0, &result));
    reply_integer(r->reply, result);
}

/* The flags change as with larder_incr_float(). */
static void incrbyfloat(struct request *r)
{
    struct larder_item item;
    long double number = 0;
    bool exists = read_old(r, &item);

    if (exists && !word_read_float(&(struct larder_member){r->value.bytes, item.length}, &number))
        refuse(r, "ERR value is not a valid float");

    struct larder_member sum = float_text(r, number + word_float(r, 2));
    struct larder_put_options options = {
        .flags = exists && item.flags != LARDER_FLAGS_INTEGER ? item.flags : LARDER_FLAGS_FLOAT,
        .keep_ttl = true,
        .note = item.note};
    done(r, larder_put(KEY(r), sum.bytes, sum.length, &options));
    reply_bytes(r->reply, sum.bytes, sum.length);
}

const struct verb string_verbs[] = {
    {"get", 1, 1, READS, ONE_KEY, "key", get, .how = LARDER_AS_READ},
    {"set", 2, MANY, WRITES, ONE_KEY, "key value [NX | XX] [GET] [" EXPIRY_USAGE " | KEEPTTL]",
     set},
    {"setex", 3, 3, WRITES, ONE_KEY, "key seconds value", setex, .how = IN_SECONDS},
    {"psetex", 3, 3, WRITES, ONE_KEY, "key milliseconds value", setex},
    {"setnx", 2, 2, WRITES, ONE_KEY, "key value", setnx},
    {"getset", 2, 2, WRITES, ONE_KEY, "key value", getset},
    {"getex", 1, MANY, WRITES | STEPS, ONE_KEY, "key [" EXPIRY_USAGE " | PERSIST]", getex},
    {"getdel", 1, 1, WRITES, ONE_KEY, "key", get, .how = LARDER_AS_TAKE},
    {"mget", 1, MANY, READS | SPLITS, ALL_KEYS, "key [key ...]", mget},
    {"mset", 2, MANY, WRITES | SPLITS, {1, -1, 2}, "key value [key value ...]", mset},
    {"append", 2, 2, WRITES, ONE_KEY, "key value", append},
    {"strlen", 1, 1, READS, ONE_KEY, "key", string_length},
    {"getrange", 3, 3, READS | STEPS, ONE_KEY, "key start end", getrange},
    {"substr", 3, 3, READS | STEPS, ONE_KEY, "key start end", getrange},
    {"setrange", 3, 3, WRITES | STEPS, ONE_KEY, "key offset value", setrange},
    {"incr", 1, 1, WRITES, ONE_KEY, "key", count, .factor = 1},
    {"incrby", 2, 2, WRITES, ONE_KEY, "key increment", count, .factor = 1},
    {"decr", 1, 1, WRITES, ONE_KEY, "key", count, .factor = -1},
    {"decrby", 2, 2, WRITES, ONE_KEY, "key decrement", count, .factor = -1},
    {"incrbyfloat", 2, 2, WRITES | STEPS, ONE_KEY, "key increment", incrbyfloat},
    {0},
};
