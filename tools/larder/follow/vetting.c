#include "follow/vetting.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "follow/trouble.h"

/*
 * The control characters keep an ACL pattern that covers only some of a prefix's keys from
 * matching.
 */
#define PROBE_SUFFIX "\1probe\1"

#define LABEL(connection) address_label(&(connection)->address).text

/* Compares each part as a number, so that 8.10 comes after 8.9. */
static bool is_before(const struct connection *connection, const char *version)
{
    return strverscmp(connection->version, version) < 0;
}

static bool version_is_hidden(const struct connection *connection)
{
    return connection->version[0] < '1' || connection->version[0] > '9';
}

/* If the version is hidden, try HELLO with no argument, which works only from 6.2 on. */
static bool reports_flushes(struct connection *connection)
{
    if (!version_is_hidden(connection))
        return !is_before(connection, "6.0.6") ||
               trouble("%s is Redis %s, which does not report a flush; upgrade it to 6.0.6 or "
                       "later",
                       LABEL(connection), connection->version);

    redisReply *reply = connection_exchange(connection, 1, (const char *[]){"HELLO"});
    bool recent = reply && (reply->type != REDIS_REPLY_ERROR ||
                            trouble("%s hides its version, and may be a Redis before 6.0.6, which "
                                    "does not report a flush; upgrade it to 6.2 or later",
                                    LABEL(connection)));
    freeReplyObject(reply);
    return recent;
}

/* Whether this version is known to report every key, even those that the user's ACL hides. */
static bool ignores_rights(const struct connection *connection)
{
    return !version_is_hidden(connection) &&
           is_before(connection, connection->valkey ? "9.2" : "8.10");
}

static bool is_error(const redisReply *reply, const char *start)
{
    return reply->type == REDIS_REPLY_ERROR && strncmp(reply->str, start, strlen(start)) == 0;
}

static bool get_is_forbidden(const redisReply *reply)
{
    return is_error(reply, "ERR unknown command") ||
           (is_error(reply, "NOPERM") && strstr(reply->str, "permissions to run"));
}

bool vet_confirm(const struct connection *connection, const struct larder_upstream *upstream,
                 uint32_t number, const redisReply *reply)
{
    const char *prefix = upstream->prefixes[number];

    /*
     * A cluster node checks the ACL before the key's slot, so a redirect means access is allowed.
     */
    if (reply->type != REDIS_REPLY_ERROR || is_error(reply, "MOVED") || is_error(reply, "ASK") ||
        is_error(reply, "CLUSTERDOWN"))
        return true;
    if (get_is_forbidden(reply))
        return trouble("%s does not allow GET, by which the follower checks that no report is "
                       "withheld from its user; add +get to the user's ACL, and do not rename GET",
                       LABEL(connection));
    if (is_error(reply, "NOPERM"))
        return trouble("the user may not read every key that matches '%s*' at %s, which may then "
                       "not report their changes; add %%R~%s* to the user's ACL (~%s* before "
                       "Redis 7), or give a --prefix that it may read",
                       prefix, LABEL(connection), prefix, prefix);
    return connection_refused(connection, reply);
}

static bool queue_probe(struct connection *connection, const char *prefix)
{
    char key[LARDER_PREFIX_MAX + sizeof PROBE_SUFFIX];

    snprintf(key, sizeof key, "%.*s" PROBE_SUFFIX, LARDER_PREFIX_MAX, prefix);
    return connection_queue(connection, 2, (const char *[]){"GET", key});
}

bool vet_queue_probes(struct connection *connection, const struct larder_upstream *upstream)
{
    for (uint32_t i = 0; i < connection->probes; i++)
        if (!queue_probe(connection, upstream->prefixes[i]))
            return false;
    return true;
}

bool vet_server(struct connection *connection, const struct larder_upstream *upstream)
{
    bool passed = reports_flushes(connection);

    /* With no prefix, every key is followed, and prefixes[0] is empty. */
    connection->probes = MAX(upstream->prefix_count, 1);
    for (uint32_t i = 0; passed && i < connection->probes; i++) {
        redisReply *reply =
            queue_probe(connection, upstream->prefixes[i]) ? connection_await(connection) : NULL;

        if (reply && get_is_forbidden(reply) && ignores_rights(connection))
            connection->probes = 0;
        else
            passed = reply && vet_confirm(connection, upstream, i, reply);
        freeReplyObject(reply);
    }
    return passed;
}
