#include "follow/connection.h"

#include <bsd/string.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/fail.h"
#include "follow/trouble.h"

#define NO_TRACKING                                                                                \
    "%s does not offer client tracking, which needs Redis 6.0.6 or Valkey, and a user who may "    \
    "run "                                                                                         \
    "CLIENT TRACKING and subscribe to __redis__:invalidate; it said: %s"

#define LABEL(connection) address_label(&(connection)->address).text

bool reply_is(const redisReply *reply, const char *text)
{
    return reply->type == REDIS_REPLY_STRING && strcmp(reply->str, text) == 0;
}

const redisReply *hello_field(const redisReply *hello, const char *name)
{
    static const redisReply missing;

    for (size_t i = 0; i + 1 < hello->elements; i += 2)
        if (reply_is(hello->element[i], name))
            return hello->element[i + 1];
    return &missing;
}

static bool broken(const struct connection *connection)
{
    const redisContext *context = connection->context;

    if (context->err == REDIS_ERR_PROTOCOL)
        return trouble("%s does not speak the Redis protocol; check the port", LABEL(connection));
    if (context->err == REDIS_ERR_IO && errno == EAGAIN)
        return trouble("%s has not answered for %d ms", LABEL(connection), PATIENCE_MS);
    return trouble("lost the connection to %s: %s", LABEL(connection), context->errstr);
}

bool connection_queue(struct connection *connection, size_t count, const char **words)
{
    return redisAppendCommandArgv(connection->context, (int)count, words, NULL) == REDIS_OK ||
           broken(connection);
}

redisReply *connection_await(struct connection *connection)
{
    void *reply = NULL;

    if (redisGetReply(connection->context, &reply) != REDIS_OK)
        broken(connection);
    return reply;
}

redisReply *connection_exchange(struct connection *connection, size_t count, const char **words)
{
    return connection_queue(connection, count, words) ? connection_await(connection) : NULL;
}

/* A refusal may quote the command, and so the password. Its text is never passed on. */
static bool log_in(struct connection *connection, const struct url *url)
{
    const char *words[] = {"AUTH", url->user ? url->user : url->password,
                           url->password ? url->password : ""};
    redisReply *reply = connection_exchange(connection, url->user ? 3 : 2, words);
    bool accepted = reply && reply->type != REDIS_REPLY_ERROR;

    if (reply && !accepted) {
        if (strstr(reply->str, "WRONGPASS") || strstr(reply->str, "invalid password"))
            trouble_set("authentication failed at %s: wrong password or user name; correct it in "
                        "the URL or in LARDER_PASSWORD",
                        LABEL(connection));
        else if (strstr(reply->str, "without any password") || strstr(reply->str, "no password"))
            trouble_set("%s has no password, but one was given; take it out of the URL, "
                        "LARDER_PASSWORD and REDISCLI_AUTH",
                        LABEL(connection));
        else
            trouble_set("%s refused the login; it may be in protected mode or have too many "
                        "clients, so try redis-cli",
                        LABEL(connection));
    }
    freeReplyObject(reply);
    return accepted;
}

bool connection_refused(const struct connection *connection, const redisReply *error)
{
    if (strstr(error->str, "NOAUTH"))
        return trouble("%s needs a password; give it in LARDER_PASSWORD or in the URL",
                       LABEL(connection));
    return trouble("%s said: %s", LABEL(connection), error->str);
}

static bool read_hello(struct connection *connection, const redisReply *hello)
{
    if (hello->type == REDIS_REPLY_ERROR)
        return strstr(hello->str, "unknown command")
                   ? trouble(NO_TRACKING, LABEL(connection), hello->str)
                   : connection_refused(connection, hello);
    if (reply_is(hello_field(hello, "mode"), "sentinel"))
        return trouble("%s is a sentinel; follow the primary that it watches", LABEL(connection));
    connection->id = hello_field(hello, "id")->integer;
    connection->cluster = reply_is(hello_field(hello, "mode"), "cluster");
    connection->valkey = reply_is(hello_field(hello, "server"), "valkey");

    const redisReply *version = hello_field(hello, "version");
    if (version->type == REDIS_REPLY_STRING)
        strlcpy(connection->version, version->str, sizeof connection->version);
    return true;
}

bool connection_open(struct connection *connection, const struct address *address,
                     const struct url *url)
{
    const struct timeval patience = {PATIENCE_MS / 1000, PATIENCE_MS % 1000 * 1000L};
    redisContext *context =
        allocated(address->port ? redisConnectWithTimeout(address->host, address->port, patience)
                                : redisConnectUnixWithTimeout(address->host, patience));

    *connection = (struct connection){.context = context, .address = *address};
    if (context->err || redisSetTimeout(context, patience) != REDIS_OK)
        return trouble("cannot connect to %s: %s; check the address, and that the server runs",
                       LABEL(connection), context->errstr);
    if ((url->user || url->password) && !log_in(connection, url))
        return false;

    /* HELLO is as old as tracking, and no ACL can deny it. */
    redisReply *hello = connection_exchange(connection, 2, (const char *[]){"HELLO", "2"});
    bool greeted = hello && read_hello(connection, hello);
    freeReplyObject(hello);
    return greeted;
}

void connection_close(struct connection *connection)
{
    redisFree(connection->context);
    connection->context = NULL;
}

static bool tracking_step(struct connection *connection, size_t count, const char **words)
{
    redisReply *reply = connection_exchange(connection, count, words);
    bool done = reply && (reply->type != REDIS_REPLY_ERROR ||
                          trouble(NO_TRACKING, LABEL(connection), reply->str));

    freeReplyObject(reply);
    return done;
}

/*
 * Invalidations are redirected to the same connection that turns tracking on. With two connections,
 * losing the tracking one would end the invalidations unnoticed, while the other went on answering
 * pings.
 */
bool connection_track(struct connection *connection, const struct larder_upstream *upstream)
{
    char id[24];
    const char *words[6 + 2 * LARDER_PREFIXES_MAX] = {"CLIENT",   "TRACKING", "ON",
                                                      "REDIRECT", id,         "BCAST"};
    size_t count = 6;

    snprintf(id, sizeof id, "%lld", connection->id);
    for (uint32_t i = 0; i < upstream->prefix_count; i++) {
        words[count++] = "PREFIX";
        words[count++] = upstream->prefixes[i];
    }
    return tracking_step(connection, count, words) &&
           tracking_step(connection, 2, (const char *[]){"SUBSCRIBE", "__redis__:invalidate"});
}

redisReply *connection_ask(struct connection *connection, const char *command)
{
    redisReply *reply = redisCommand(connection->context, command);

    if (!reply) {
        broken(connection);
    } else if (reply->type == REDIS_REPLY_ERROR) {
        connection_refused(connection, reply);
        freeReplyObject(reply);
        return NULL;
    }
    return reply;
}

bool connection_send(struct connection *connection, const char *command)
{
    int done = false;

    if (redisAppendCommand(connection->context, command) != REDIS_OK)
        return broken(connection);
    while (!done)
        if (redisBufferWrite(connection->context, &done) != REDIS_OK)
            return broken(connection);
    return true;
}

bool connection_receive(struct connection *connection)
{
    return redisBufferRead(connection->context) == REDIS_OK || broken(connection);
}

bool connection_next(struct connection *connection, redisReply **reply)
{
    return redisGetReplyFromReader(connection->context, (void **)reply) == REDIS_OK ||
           broken(connection);
}
