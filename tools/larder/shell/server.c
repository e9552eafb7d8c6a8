/* The verbs on the cache as a whole. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "inspect/glob.h"
#include "shell/scans.h"
#include "shell/verbs.h"

static void flush(struct request *r)
{
    if (r->words.count > 2 ||
        (r->words.count == 2 && !word_is(r, 1, "sync") && !word_is(r, 1, "async")))
        refuse_syntax(r);
    done(r, larder_clear(r->cache));
    reply_ok(&r->reply);
}

/* The figure is exact, so SAMPLES changes nothing. */
static void memory_usage(struct request *r)
{
    struct larder_item item = {0};

    for (size_t n = 3; n < r->words.count; n += 2)
        if (!word_is(r, n, "samples") || n + 1 == r->words.count || word_integer(r, n + 1) < 0)
            refuse_syntax(r);
    if (done(r, larder_peek(r->cache, WORD(r, 2), NULL, 0, &item)))
        reply_count(&r->reply, item.footprint);
    else
        reply_nil(&r->reply);
}

/* A setting's name is in lower case, and a pattern may be in any. */
static bool is_asked(struct request *r, const char *name)
{
    for (size_t n = 2; n < r->words.count; n++) {
        size_t length = r->words.at[n].length;

        buffer_reserve(&r->value, length);
        for (size_t i = 0; i < length; i++)
            r->value.bytes[i] = (char)tolower((unsigned char)word_text(r, n)[i]);
        if (glob_matches(r->value.bytes, length, name, strlen(name)))
            return true;
    }
    return false;
}

static void add_setting(struct request *r, const char *name, const char *value)
{
    if (is_asked(r, name)) {
        reply_bytes(&r->reply, name, strlen(name));
        reply_bytes(&r->reply, value, strlen(value));
    }
}

static void config_get(struct request *r)
{
    struct larder_info info = {0};

    done(r, larder_info(r->cache, &info));
    r->reply.shape = REPLY_ARRAY;
    add_setting(r, "maxmemory", label("%" PRIu64, info.size).text);
    add_setting(r, "maxmemory-policy", info.policy);
}

static _Noreturn void refuse_setting(struct request *r, size_t n, const char *why)
{
    refuse(r, "ERR CONFIG SET failed (possibly related to argument '%s') - %s", word_text(r, n),
           why);
}

static void settle(struct request *r, size_t n, enum larder_status status)
{
    if (status != LARDER_OK)
        refuse_setting(r, n, status == LARDER_READ_ONLY ? r->why_read_only : larder_last_error());
}

static void config_set(struct request *r)
{
    size_t size_at = 0, policy_at = 0;
    struct larder_info before = {0};
    uint64_t size = 0;

    if (r->words.count % 2)
        refuse_syntax(r);
    for (size_t n = 2; n < r->words.count; n += 2) {
        size_t *at = word_is(r, n, "maxmemory") ? &size_at : &policy_at;

        if (at == &policy_at && !word_is(r, n, "maxmemory-policy"))
            refuse(r, "ERR Unknown option or number of arguments for CONFIG SET - '%s'",
                   word_text(r, n));
        if (*at)
            refuse_setting(r, n, "duplicate parameter");
        *at = n;
    }
    if (size_at && larder_parse_size(word_text(r, size_at + 1), &size) != LARDER_OK)
        refuse_setting(r, size_at, "argument must be a memory value");

    /*
     * Set the policy first: a shrink evicts by it, and unlike a shrink it can be undone on failure.
     */
    done(r, larder_info(r->cache, &before));
    if (policy_at)
        settle(r, policy_at, larder_set_policy(r->cache, word_text(r, policy_at + 1)));
    enum larder_status status = size_at ? larder_resize(r->cache, size) : LARDER_OK;
    if (status != LARDER_OK && policy_at)
        settle(r, policy_at, larder_set_policy(r->cache, before.policy));
    settle(r, size_at, status);
    reply_ok(&r->reply);
}

static void echo(struct request *r)
{
    if (r->words.count == 2)
        reply_bytes(&r->reply, WORD(r, 1));
    else
        reply_format(&r->reply, REPLY_STATUS, "PONG");
}

const struct verb server_verbs[] = {
    {"dbsize", 0, 0, "", run_dbsize},
    {"flushdb", 0, MANY, "[ASYNC | SYNC]", flush},
    {"flushall", 0, MANY, "[ASYNC | SYNC]", flush},
    {"info", 0, MANY, "[section ...]", run_info},
    {"memory|usage", 2, MANY, "key [SAMPLES count]", memory_usage},
    {"memory|help", 1, 1, "", run_help},
    {"config|get", 2, MANY, "pattern [pattern ...]", config_get},
    {"config|set", 3, MANY, "[maxmemory size] [maxmemory-policy policy]", config_set},
    {"config|help", 1, 1, "", run_help},
    {"ping", 0, 1, "[message]", echo},
    {"echo", 1, 1, "message", echo},
    {"help", 0, MANY, "[command | @group]", run_help},
    {0},
};
