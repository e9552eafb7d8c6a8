#include "follow/relay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/fail.h"
#include "follow/trouble.h"
#include "follow/vetting.h"
#include "follow/wait.h"

/* Four rounds per bound leave a reply three quarters of the bound before the link goes down. */
enum { ROUNDS_PER_BOUND = 4, LONGEST_REST_MS = 1000 };

struct relay {
    struct larder *cache;
    struct servers *servers;
    const struct larder_upstream *upstream;
    struct pollfd *sockets; /* These two have an entry per connection. */
    uint32_t *awaited;      /* Replies still to come in this round: the probes', then one more. */
    size_t unanswered;      /* Connections that await any. */
    uint64_t sent;          /* When the latest round started. */
    uint64_t renewed;       /* When the last round that renewed the link started, or 0. */
};

static bool start_round(struct relay *relay)
{
    relay->sent = larder_link_clock();
    for (size_t i = 0; i < relay->servers->count; i++) {
        struct connection *connection = &relay->servers->connections[i];
        bool reports = i % CONNECTIONS_EACH == REPORTS;

        if (!vet_queue_probes(connection, relay->upstream) ||
            !connection_send(connection, reports ? "PING" : primaries_question(connection)))
            return false;
        relay->awaited[i] = connection->probes + 1;
        relay->unanswered++;
    }
    return true;
}

static bool end_round(struct relay *relay)
{
    const struct larder_upstream *upstream = relay->upstream;
    uint64_t gap_ms = (larder_link_clock() - relay->renewed) / 1000;
    enum larder_status status = larder_link_renew(relay->cache, relay->sent);

    if (status == LARDER_MISS)
        return true;
    if (status == LARDER_CHANGED)
        return trouble("the cache has been replaced");
    if (!untroubled(status))
        return false;
    if (!relay->renewed)
        notice("following %s; the link is up", upstream->name);
    else if (gap_ms >= upstream->bound_ms)
        notice("the link is up again, with an empty cache, after %" PRIu64 " ms with no heartbeat",
               gap_ms);
    relay->renewed = relay->sent;
    return true;
}

/* FLUSHALL and FLUSHDB are reported with no list of keys, and empty the cache. */
static bool invalidate(struct larder *cache, const redisReply *keys)
{
    if (keys->type != REDIS_REPLY_ARRAY)
        return untroubled(larder_clear(cache));
    for (size_t i = 0; i < keys->elements; i++)
        if (!untroubled(larder_invalidate(cache, keys->element[i]->str, keys->element[i]->len)))
            return false;
    return true;
}

static bool take_reply(struct relay *relay, size_t number, const redisReply *reply)
{
    const struct servers *servers = relay->servers;
    const struct connection *connection = &servers->connections[number];
    bool reports = number % CONNECTIONS_EACH == REPORTS;

    if (reports && reply->elements == 3 && reply_is(reply->element[0], "message"))
        return invalidate(relay->cache, reply->element[2]);
    if (relay->awaited[number] > 1) {
        uint32_t probes_left = --relay->awaited[number];

        return vet_confirm(connection, relay->upstream, connection->probes - probes_left, reply);
    }
    if (reply->type == REDIS_REPLY_ERROR)
        return connection_refused(connection, reply);
    if (!relay->awaited[number] ||
        (reports && !(reply->elements && reply_is(reply->element[0], "pong"))))
        return trouble("%s sent what was not asked for", address_label(&connection->address).text);
    if (!reports &&
        !primaries_confirm(&servers->primaries, number / CONNECTIONS_EACH, connection, reply))
        return false;
    relay->awaited[number] = 0;
    return --relay->unanswered || end_round(relay);
}

/* Handles every complete reply. The first may have arrived along with the reply to SUBSCRIBE. */
static bool take_replies(struct relay *relay, size_t number)
{
    struct connection *connection = &relay->servers->connections[number];
    redisReply *reply;

    if (relay->sockets[number].revents && !connection_receive(connection))
        return false;
    while (connection_next(connection, &reply)) {
        if (!reply)
            return true;

        bool taken = take_reply(relay, number, reply);
        freeReplyObject(reply);
        if (!taken)
            break;
    }
    return false;
}

static bool give_up(const struct relay *relay, uint64_t waited_ms)
{
    size_t silent = 0;

    while (!relay->awaited[silent])
        silent++;
    return trouble("%s has not answered for %" PRIu64 " ms",
                   address_label(&relay->servers->connections[silent].address).text, waited_ms);
}

static bool step(struct relay *relay)
{
    uint64_t bound_ms = relay->upstream->bound_ms, patience_ms = MAX(bound_ms, PATIENCE_MS);
    uint64_t rest_ms = MIN(bound_ms / ROUNDS_PER_BOUND, LONGEST_REST_MS);
    uint64_t due = relay->sent + (relay->unanswered ? patience_ms : rest_ms) * 1000;

    if (!relay->sent || larder_link_clock() >= due)
        return relay->unanswered ? give_up(relay, patience_ms) : start_round(relay);
    wait_until(due, relay->sockets, relay->servers->count);
    for (size_t i = 0; i < relay->servers->count; i++)
        if (!take_replies(relay, i))
            return false;
    return true;
}

bool relay(struct larder *cache, struct servers *servers, const struct larder_upstream *upstream)
{
    struct relay relay = {.cache = cache,
                          .servers = servers,
                          .upstream = upstream,
                          .sockets = allocated(calloc(servers->count, sizeof *relay.sockets)),
                          .awaited = allocated(calloc(servers->count, sizeof *relay.awaited))};

    for (size_t i = 0; i < servers->count; i++)
        relay.sockets[i] = (struct pollfd){servers->connections[i].context->fd, POLLIN};
    while (!told_to_end() && step(&relay))
        continue;
    free(relay.sockets);
    free(relay.awaited);
    return relay.renewed;
}
