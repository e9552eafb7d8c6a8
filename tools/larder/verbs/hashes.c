/* The verbs on hashes. */
#include <math.h>

#include "verbs/floats.h"
#include "verbs/members.h"
#include "verbs/scans.h"

/* The fields and their values are the words from `first` on. */
static uint64_t set_fields(struct request *r, size_t first)
{
    size_t count = (r->words.count - first) / 2;
    uint64_t added = 0;

    if ((r->words.count - first) % 2)
        refuse_arity(r);

    struct larder_member *fields = scratch_members(r, count);
    for (size_t i = 0; i < count; i++)
        fields[i] = (struct larder_member){WORD(r, first + 2 * i), WORD(r, first + 2 * i + 1)};
    done(r, larder_hset(KEY(r), fields, count, &added));
    return added;
}

static void hset(struct request *r)
{
    reply_count(r->reply, set_fields(r, 2));
}

static void hmset(struct request *r)
{
    set_fields(r, 2);
    reply_ok(r->reply);
}

/* Redis 8 writes HINCRBYFLOAT to its append-only file in this form. */
static void hsetex(struct request *r)
{
    if (!word_is(r, 2, "keepttl") || !word_is(r, 3, "fields"))
        refuse(r, "ERR a hash's fields have no lifetimes of their own; use HSET and EXPIRE");
    if ((uint64_t)word_integer(r, 4) != (r->words.count - 5) / 2)
        refuse_arity(r);
    set_fields(r, 5);
    reply_count(r->reply, 1);
}

static void hsetnx(struct request *r)
{
    reply_count(r->reply, done(r, larder_hsetnx(KEY(r), WORD(r, 2), WORD(r, 3))));
}

static void hmget(struct request *r)
{
    answer_members(r, larder_hmget(KEY(r), WORDS_FROM(r, 2), &r->members), WITH_VALUES);
}

/* Gives the value of the field in word 2, with a zero byte after it, or NULL for its bytes. */
static struct larder_member read_field(struct request *r)
{
    enum larder_status status = LARDER_SHORT_BUFFER;
    size_t length = 0;

    while (status == LARDER_SHORT_BUFFER) {
        buffer_reserve(&r->value, length + 1);
        status = larder_hget(KEY(r), WORD(r, 2), r->value.bytes, r->value.size - 1, &length);
    }
    if (!done(r, status))
        return (struct larder_member){0};
    r->value.bytes[length] = '\0';
    return (struct larder_member){r->value.bytes, length};
}

static void hget(struct request *r)
{
    struct larder_member value = read_field(r);

    reply_bytes(r->reply, value.bytes, value.length);
}

static void hstrlen(struct request *r)
{
    reply_count(r->reply, read_field(r).length);
}

static void hincrbyfloat(struct request *r)
{
    long double delta = word_float(r, 3), number = 0;

    if (isinf(delta))
        refuse(r, "ERR value is NaN or Infinity");

    struct larder_member value = read_field(r);
    if (value.bytes && !word_read_float(&value, &number))
        refuse(r, "ERR hash value is not a float");
    value = float_text(r, number + delta);
    done(r, larder_hset(KEY(r), &(struct larder_member){WORD(r, 2), value.bytes, value.length}, 1,
                        NULL));
    reply_bytes(r->reply, value.bytes, value.length);
}

static void hrandfield(struct request *r)
{
    answer_random(r, larder_hrandfield, "withvalues", WITH_VALUES);
}

static void hincrby(struct request *r)
{
    int64_t result = 0;
    enum larder_status status = larder_hincrby(KEY(r), WORD(r, 2), word_integer(r, 3), &result);

    if (status == LARDER_NOT_INTEGER)
        refuse(r, "ERR hash value is not an integer");
    done(r, status);
    reply_integer(r->reply, result);
}

static void hkeys(struct request *r)
{
    answer_members(r, larder_hkeys(KEY(r), &r->members), WITH_NAMES);
}

static void hvals(struct request *r)
{
    answer_members(r, larder_hgetall(KEY(r), &r->members), WITH_VALUES);
}

static void hgetall(struct request *r)
{
    answer_members(r, larder_hgetall(KEY(r), &r->members), WITH_NAMES | WITH_VALUES | AS_MAP);
}

const struct verb hash_verbs[] = {
    {"hset", 3, MANY, WRITES, ONE_KEY, "key field value [field value ...]", hset},
    {"hmset", 3, MANY, WRITES, ONE_KEY, "key field value [field value ...]", hmset},
    {"hsetex", 5, MANY, WRITES, ONE_KEY, "key KEEPTTL FIELDS count field value [field value ...]",
     hsetex},
    {"hsetnx", 3, 3, WRITES, ONE_KEY, "key field value", hsetnx},
    {"hget", 2, 2, READS, ONE_KEY, "key field", hget},
    {"hmget", 2, MANY, READS, ONE_KEY, "key field [field ...]", hmget},
    {"hdel", 2, MANY, WRITES, ONE_KEY, "key field [field ...]", run_change, .change = larder_hdel},
    {"hexists", 2, 2, READS, ONE_KEY, "key field", run_has, .has = larder_hexists},
    {"hlen", 1, 1, READS, ONE_KEY, "key", run_length, .length = larder_hlen},
    {"hstrlen", 2, 2, READS, ONE_KEY, "key field", hstrlen},
    {"hincrby", 3, 3, WRITES, ONE_KEY, "key field increment", hincrby},
    {"hincrbyfloat", 3, 3, WRITES | STEPS, ONE_KEY, "key field increment", hincrbyfloat},
    {"hkeys", 1, 1, READS, ONE_KEY, "key", hkeys},
    {"hvals", 1, 1, READS, ONE_KEY, "key", hvals},
    {"hgetall", 1, 1, READS, ONE_KEY, "key", hgetall},
    {"hrandfield", 1, MANY, READS, ONE_KEY, "key [count [WITHVALUES]]", hrandfield},
    {"hscan", 2, MANY, READS, ONE_KEY, "key " SCAN_USAGE, run_hscan},
    {0},
};
