#include "serve/connection.h"

#include <sha2.h>
#include <stdlib.h>

#include "cli/clock.h"
#include "cli/fail.h"
#include "serve/channels.h"

enum { NAME_BYTES_MAX = 1024 };

/* ---- Greeting and leaving ---- */

/* Digests are compared, so the time that it takes tells nothing of the password. */
static bool is_password(const struct larder_member *word)
{
    char given[SHA256_DIGEST_STRING_LENGTH], wanted[SHA256_DIGEST_STRING_LENGTH];

    return strcmp(SHA256Data(word->bytes, word->length, given),
                  SHA256Data((const uint8_t *)server.password, strlen(server.password), wanted)) ==
           0;
}

/* `user` is 0 if no word names one. */
static void authenticate(struct request *r, size_t user, size_t password)
{
    if ((user &&
         !words_equal(&r->words.at[user], &(struct larder_member){"default", strlen("default")})) ||
        (server.password && !is_password(&r->words.at[password])))
        refuse(r, "WRONGPASS invalid username-password pair or user is disabled.");
    client_of(r)->authenticated = true;
}

static void auth(struct request *r)
{
    if (r->words.count > 3)
        refuse_syntax(r);
    if (r->words.count == 2 && !server.password)
        refuse(r,
               "ERR AUTH <password> called without any password configured for the default user. "
               "Are you sure your configuration is correct?");
    authenticate(r, r->words.count - 2, r->words.count - 1);
    reply_ok(r->reply);
}

static void rename_client(struct client *client, const char *name)
{
    free(client->name);
    client->name = *name ? formatted("%s", name) : NULL;
}

/* CLIENT LIST shows a name as it is. */
static const char *word_name(struct request *r, size_t n)
{
    const char *name = word_text(r, n);

    if (r->words.at[n].length > NAME_BYTES_MAX)
        refuse(r, "ERR a client's name has at most %d bytes", NAME_BYTES_MAX);
    for (size_t i = 0; i < r->words.at[n].length; i++)
        if (name[i] < '!' || name[i] > '~')
            refuse(r, "ERR Client names cannot contain spaces, newlines or special characters.");
    return name;
}

static void speak(struct client *client, bool resp3)
{
    client->output.resp3 = client->held_back.resp3 = resp3;
}

static void introduce(struct reply *reply, const struct client *client)
{
    reply_begin(reply, REPLY_MAP, 7);
    reply_text(reply, "server");
    reply_text(reply, "redis");
    reply_text(reply, "version");
    reply_text(reply, REDIS_VERSION);
    reply_text(reply, "proto");
    reply_count(reply, reply->resp3 ? 3 : 2);
    reply_text(reply, "id");
    reply_count(reply, client->id);
    reply_text(reply, "mode");
    reply_text(reply, "standalone");
    reply_text(reply, "role");
    reply_text(reply, "master");
    reply_text(reply, "modules");
    reply_begin(reply, REPLY_ARRAY, 0);
}

static void hello(struct request *r)
{
    struct client *client = client_of(r);
    int64_t version = r->reply->resp3 ? 3 : 2;
    const char *name = NULL;

    if (r->words.count > 1)
        version =
            word_at_least(r, 1, INT64_MIN, "Protocol version is not an integer or out of range");
    if (version != 2 && version != 3)
        refuse(r, "NOPROTO unsupported protocol version");
    for (size_t n = 2; n < r->words.count; n += 2) {
        if (word_is(r, n, "auth") && n + 2 < r->words.count) {
            n++;
            authenticate(r, n, n + 1);
        } else if (word_is(r, n, "setname") && n + 1 < r->words.count) {
            name = word_name(r, n + 1);
        } else {
            refuse(r, "ERR Syntax error in HELLO option '%s'", word_text(r, n));
        }
    }
    if (!client->authenticated)
        refuse(r, "NOAUTH HELLO must be called with the client already authenticated, or as HELLO "
                  "3 AUTH default PASSWORD");
    if (name)
        rename_client(client, name);
    speak(client, version == 3);
    introduce(r->reply, client);
}

static void quit(struct request *r)
{
    client_of(r)->closing = true;
    reply_ok(r->reply);
}

static void reset(struct request *r)
{
    struct client *client = client_of(r);

    multi_discard(&client->session.multi);
    channels_leave(client);
    rename_client(client, "");
    speak(client, false);
    client->session.database = 0;
    client->authenticated = !server.password;
    reply_line(r->reply, REPLY_STATUS, "RESET");
}

/* ---- CLIENT ---- */

static void tell_id(struct request *r)
{
    reply_count(r->reply, client_of(r)->id);
}

static void getname(struct request *r)
{
    const char *name = client_of(r)->name;

    reply_bytes(r->reply, name, name ? strlen(name) : 0);
}

static void setname(struct request *r)
{
    rename_client(client_of(r), word_name(r, 2));
    reply_ok(r->reply);
}

static void describe(struct reply *reply, const struct client *client)
{
    uint64_t now = clock_ms(CLOCK_MONOTONIC_COARSE);
    const char *flags = client->block ? "b" : client->subscriptions ? "P" : "N";

    reply_printf(reply,
                 "id=%ju addr=%s fd=%d name=%s age=%ju idle=%ju flags=%s db=%u tot-mem=%ju cmd=%s "
                 "user=default resp=%d\n",
                 (uintmax_t)client->id, client->peer, client->source.fd,
                 client->name ? client->name : "", (uintmax_t)(now - client->connected_ms) / 1000,
                 (uintmax_t)(now - client->active_ms) / 1000, flags, client->session.database,
                 (uintmax_t)client->charged, client->last_verb ? client->last_verb->name : "NULL",
                 client->held_back.resp3 ? 3 : 2);
}

static void list(struct request *r)
{
    size_t start = r->reply->length;
    const struct client *client;

    TAILQ_FOREACH (client, &server.clients, link)
        if (r->verb->how || client == client_of(r))
            describe(r->reply, client);
    reply_enclose_page(r->reply, start);
}

/* Reads CLIENT KILL's filters, each of which must hold. */
static bool is_meant(struct request *r, const struct client *client)
{
    bool meant = true, skip_own = true;

    if (r->words.count == 3)
        return strcmp(word_text(r, 2), client->peer) == 0;
    for (size_t n = 2; n < r->words.count; n += 2) {
        if (n + 1 == r->words.count)
            refuse_syntax(r);
        if (word_is(r, n, "id"))
            meant &= (uint64_t)word_integer(r, n + 1) == client->id;
        else if (word_is(r, n, "addr"))
            meant &= strcmp(word_text(r, n + 1), client->peer) == 0;
        else if (word_is(r, n, "type") &&
                 (word_is(r, n + 1, "normal") || word_is(r, n + 1, "pubsub")))
            meant &= word_is(r, n + 1, "normal") == !client->subscriptions;
        else if (word_is(r, n, "skipme"))
            skip_own = !word_is(r, n + 1, "no");
        else
            refuse_syntax(r);
    }
    return meant && !(skip_own && client == client_of(r));
}

static void kill_clients(struct request *r)
{
    struct client *client;
    uint64_t killed = 0;

    TAILQ_FOREACH (client, &server.clients, link) {
        if (client->doomed || !is_meant(r, client))
            continue;
        if (client == client_of(r))
            client->closing = true;
        else
            client_doom(client);
        killed++;
    }
    if (r->words.count > 3)
        reply_count(r->reply, killed);
    else if (killed)
        reply_ok(r->reply);
    else
        refuse(r, "ERR No such client");
}

static void unblock_client(struct request *r)
{
    bool with_error = r->words.count == 4 && word_is(r, 3, "error");
    struct client *client;

    if (r->words.count == 4 && !with_error && !word_is(r, 3, "timeout"))
        refuse(r, "ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR");

    uint64_t id = (uint64_t)word_integer(r, 2);
    TAILQ_FOREACH (client, &server.clients, link) {
        if (client->id == id && client->block) {
            client->unblocking = with_error ? UNBLOCKED : TIMED_OUT;
            client_schedule(client);
            break;
        }
    }
    reply_count(r->reply, client != NULL);
}

const struct verb connection_verbs[] = {
    {"auth", 1, MANY, SERVER | NO_AUTH, NO_KEY, "[user] password", auth},
    {"hello", 0, MANY, SERVER | NO_AUTH, NO_KEY, "[version [AUTH user password] [SETNAME name]]",
     hello},
    {"quit", 0, MANY, SERVER | NO_AUTH | NOT_QUEUED | SUBSCRIBED, NO_KEY, "", quit},
    {"reset", 0, 0, SERVER | NO_AUTH | NOT_QUEUED | SUBSCRIBED, NO_KEY, "", reset},
    {"client|id", 1, 1, SERVER, NO_KEY, "", tell_id},
    {"client|getname", 1, 1, SERVER, NO_KEY, "", getname},
    {"client|setname", 2, 2, SERVER, NO_KEY, "name", setname},
    {"client|info", 1, 1, SERVER, NO_KEY, "", list, .how = false},
    {"client|list", 1, 1, SERVER, NO_KEY, "", list, .how = true},
    {"client|kill", 2, 9, SERVER, NO_KEY,
     "[address] [ID id] [ADDR address] [TYPE type] [SKIPME yes | no]", kill_clients},
    {"client|unblock", 2, 3, SERVER, NO_KEY, "id [TIMEOUT | ERROR]", unblock_client},
    {"client|help", 1, 1, 0, NO_KEY, "", run_help},
    {0},
};
