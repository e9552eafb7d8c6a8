#include "serve/channels.h"

#include <search.h>
#include <stdlib.h>

#include "cli/fail.h"
#include "inspect/glob.h"
#include "serve/notifications.h"

enum kind { CHANNELS, PATTERNS, KINDS };

/* Every pattern is tried for every event, so they must be few and short. */
static const struct {
    const char *name;
    size_t count, bytes;
} limits[KINDS] = {{"channels", 16384, 2 * LARDER_KEY_MAX}, {"patterns", 128, 128}};

struct subscription {
    struct larder_member name;
    TAILQ_ENTRY(subscription) link;
    char bytes[];
};

struct subscriptions {
    LIST_ENTRY(subscriptions) link;
    struct client *client;
    void *tree[KINDS];
    TAILQ_HEAD(, subscription) list[KINDS];
    size_t counts[KINDS], bytes;
};

static LIST_HEAD(, subscriptions) subscribers;

bool channels_have_subscribers(void)
{
    return !LIST_EMPTY(&subscribers);
}

size_t channels_memory(const struct client *client)
{
    return client->subscriptions ? client->subscriptions->bytes : 0;
}

/* ---- Subscribing ---- */

static size_t count_of(const struct client *client)
{
    const struct subscriptions *all = client->subscriptions;

    return all ? all->counts[CHANNELS] + all->counts[PATTERNS] : 0;
}

static struct subscription *find(const struct subscriptions *all, enum kind kind,
                                 const struct larder_member *name)
{
    struct subscription *const *found = all ? tfind(name, &all->tree[kind], words_compare) : NULL;

    return found ? *found : NULL;
}

static void add(struct client *client, enum kind kind, const struct larder_member *name)
{
    struct subscriptions *all = client->subscriptions;

    if (!all) {
        all = client->subscriptions = allocated(calloc(1, sizeof *all));
        all->client = client;
        TAILQ_INIT(&all->list[CHANNELS]);
        TAILQ_INIT(&all->list[PATTERNS]);
        LIST_INSERT_HEAD(&subscribers, all, link);
    }

    struct subscription *one = allocated(malloc(sizeof *one + name->length));
    one->name = (struct larder_member){memcpy(one->bytes, name->bytes, name->length), name->length};
    allocated(tsearch(one, &all->tree[kind], words_compare));
    TAILQ_INSERT_TAIL(&all->list[kind], one, link);
    all->counts[kind]++;
    all->bytes += sizeof *one + name->length;
}

static void drop(struct client *client, enum kind kind, struct subscription *one)
{
    struct subscriptions *all = client->subscriptions;

    tdelete(one, &all->tree[kind], words_compare);
    TAILQ_REMOVE(&all->list[kind], one, link);
    all->bytes -= sizeof *one + one->name.length;
    free(one);
    all->counts[kind]--;
    if (count_of(client))
        return;
    LIST_REMOVE(all, link);
    free(all);
    client->subscriptions = NULL;
    notifications_settle();
}

static struct subscription *first_of(const struct client *client, enum kind kind)
{
    return client->subscriptions ? TAILQ_FIRST(&client->subscriptions->list[kind]) : NULL;
}

void channels_leave(struct client *client)
{
    for (enum kind kind = 0; kind < KINDS; kind++)
        for (struct subscription *one; (one = first_of(client, kind));)
            drop(client, kind, one);
}

static void confirm(struct request *r, const void *name, size_t length, size_t count)
{
    reply_begin(r->reply, REPLY_PUSH, 3);
    reply_text(r->reply, r->verb->name);
    reply_bytes(r->reply, name, length);
    reply_count(r->reply, count);
}

static void subscribe(struct request *r)
{
    struct client *client = client_of(r);
    enum kind kind = (enum kind)r->verb->how;

    bool fits =
        r->words.count - 1 + (client->subscriptions ? client->subscriptions->counts[kind] : 0) <=
        limits[kind].count;
    for (size_t n = 1; fits && n < r->words.count; n++)
        fits = r->words.at[n].length <= limits[kind].bytes;
    if (!fits)
        refuse(
            r,
            "ERR a client has at most %zu %s, each of up to %zu bytes; use fewer or shorter ones",
            limits[kind].count, limits[kind].name, limits[kind].bytes);

    enum larder_status status = notifications_listen();
    if (status != LARDER_OK)
        notifications_settle();
    done(r, status);
    for (size_t n = 1; n < r->words.count; n++) {
        if (!find(client->subscriptions, kind, &r->words.at[n]))
            add(client, kind, &r->words.at[n]);
        confirm(r, WORD(r, n), count_of(client));
    }
}

static void unsubscribe(struct request *r)
{
    struct client *client = client_of(r);
    enum kind kind = (enum kind)r->verb->how;
    struct subscription *one;

    if (r->words.count == 1 && !first_of(client, kind))
        confirm(r, NULL, 0, count_of(client));
    while (r->words.count == 1 && (one = first_of(client, kind))) {
        confirm(r, one->bytes, one->name.length, count_of(client) - 1);
        drop(client, kind, one);
    }
    for (size_t n = 1; n < r->words.count; n++) {
        if ((one = find(client->subscriptions, kind, &r->words.at[n])))
            drop(client, kind, one);
        confirm(r, WORD(r, n), count_of(client));
    }
}

const struct verb channel_verbs[] = {
    {"subscribe", 1, MANY, SERVER | SUBSCRIBED, NO_KEY, "channel [channel ...]", subscribe,
     .how = CHANNELS},
    {"psubscribe", 1, MANY, SERVER | SUBSCRIBED, NO_KEY, "pattern [pattern ...]", subscribe,
     .how = PATTERNS},
    {"unsubscribe", 0, MANY, SERVER | SUBSCRIBED, NO_KEY, "[channel ...]", unsubscribe,
     .how = CHANNELS},
    {"punsubscribe", 0, MANY, SERVER | SUBSCRIBED, NO_KEY, "[pattern ...]", unsubscribe,
     .how = PATTERNS},
    {0},
};

/* ---- Publishing ---- */

static void disconnect(struct client *client, const char *why)
{
    if (!client->doomed)
        notice("client %ju is disconnected: %s", (uintmax_t)client->id, why);
    client_doom(client);
}

static void deliver(struct client *client, const struct subscription *pattern,
                    const struct larder_member *channel, const struct larder_member *message)
{
    struct reply *reply = client->aside ? &client->held_back : &client->output;

    if ((client->aside ? reply->length : client_backlog(client)) > SUBSCRIBER_BYTES_MAX) {
        disconnect(client, "it is over 32M behind with its events");
        return;
    }
    reply_begin(reply, REPLY_PUSH, pattern ? 4 : 3);
    reply_text(reply, pattern ? "pmessage" : "message");
    if (pattern)
        reply_bytes(reply, pattern->bytes, pattern->name.length);
    reply_bytes(reply, channel->bytes, channel->length);
    reply_bytes(reply, message->bytes, message->length);
    client_schedule(client);
}

void channels_publish(const struct larder_member *channel, const struct larder_member *message)
{
    const struct subscription *pattern;
    const struct subscriptions *all;

    LIST_FOREACH (all, &subscribers, link) {
        if (all->client->closing)
            continue;
        if (find(all, CHANNELS, channel))
            deliver(all->client, NULL, channel, message);
        TAILQ_FOREACH (pattern, &all->list[PATTERNS], link)
            if (glob_matches(pattern->bytes, pattern->name.length, channel->bytes, channel->length))
                deliver(all->client, pattern, channel, message);
    }
}

void channels_disconnect(const char *part, const char *why)
{
    const struct subscription *one;
    const struct subscriptions *all;

    LIST_FOREACH (all, &subscribers, link) {
        bool concerned = !TAILQ_EMPTY(&all->list[PATTERNS]);

        TAILQ_FOREACH (one, &all->list[CHANNELS], link)
            concerned |= memmem(one->bytes, one->name.length, part, strlen(part)) != NULL;
        if (concerned)
            disconnect(all->client, why);
    }
}
