#include "verbs/config.h"

#include <ctype.h>
#include <inttypes.h>

#include "cli/command.h"
#include "inspect/glob.h"
#include "verbs/session.h"

/* Tools ask whether a server saves anything, and tell it not to. */
static const struct {
    const char *name, *value;
} fixed[] = {{"save", ""}, {"appendonly", "no"}};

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

void config_add(struct request *r, const char *name, const char *value)
{
    if (is_asked(r, name)) {
        reply_text(r->reply, name);
        reply_text(r->reply, value);
    }
}

static void config_get(struct request *r)
{
    const struct host *host = r->session->host;
    size_t start = r->reply->length, parts = 0;
    struct larder_info info = {0};

    done(r, larder_info(r->cache, &info));
    buffer_reserve(&r->reply->buffer, start);
    config_add(r, "maxmemory", label("%" PRIu64, info.size).text);
    config_add(r, "maxmemory-policy", info.policy);
    config_add(r, "databases", label("%u", host->count).text);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        config_add(r, fixed[i].name, fixed[i].value);
    if (host->list_settings)
        host->list_settings(r);
    for (const char *at = r->reply->buffer.bytes + start;
         at < r->reply->buffer.bytes + r->reply->length; parts++)
        reply_read(&at);
    reply_enclose(r->reply, start, REPLY_MAP, parts / 2);
}

void config_refuse(struct request *r, size_t n, const char *why)
{
    refuse(r, "ERR CONFIG SET failed (possibly related to argument '%s') - %s", word_text(r, n),
           why);
}

static void settle(struct request *r, size_t n, enum larder_status status)
{
    if (status != LARDER_OK)
        config_refuse(r, n,
                      status == LARDER_READ_ONLY ? session_database(r->session)->why_read_only
                                                 : larder_last_error());
}

static bool is_fixed(struct request *r, size_t n)
{
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (!word_is(r, n, fixed[i].name))
            continue;
        if (!word_is(r, n + 1, fixed[i].value))
            config_refuse(r, n, "larder saves nothing by itself; use 'larder dump'");
        return true;
    }
    return false;
}

static void config_set(struct request *r)
{
    const struct host *host = r->session->host;
    size_t size_at = 0, policy_at = 0, hosts_at = 0;
    struct larder_info before = {0};
    uint64_t size = 0;

    if (r->words.count % 2)
        refuse_syntax(r);
    for (size_t n = 2; n < r->words.count; n += 2) {
        size_t *at = word_is(r, n, "maxmemory")          ? &size_at
                     : word_is(r, n, "maxmemory-policy") ? &policy_at
                                                         : &hosts_at;

        if (is_fixed(r, n))
            continue;
        if (at == &hosts_at && !(host->change_setting && host->change_setting(r, n, false)))
            refuse(r, "ERR Unknown option or number of arguments for CONFIG SET - '%s'",
                   word_text(r, n));
        if (*at)
            config_refuse(r, n, "duplicate parameter");
        *at = n;
    }
    if (size_at && larder_parse_size(word_text(r, size_at + 1), &size) != LARDER_OK)
        config_refuse(r, size_at, "argument must be a memory value");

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
    if (hosts_at)
        host->change_setting(r, hosts_at, true);
    reply_ok(r->reply);
}

const struct verb config_verbs[] = {
    {"config|get", 2, MANY, NO_SCRIPT, NO_KEY, "pattern [pattern ...]", config_get},
    {"config|set", 3, MANY, NO_SCRIPT, NO_KEY, "setting value [setting value ...]", config_set},
    {"config|help", 1, 1, 0, NO_KEY, "", run_help},
    {0},
};
