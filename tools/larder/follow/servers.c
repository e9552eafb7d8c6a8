#include "follow/servers.h"

#include <stdlib.h>

#include "cli/fail.h"
#include "cli/units.h"
#include "follow/trouble.h"
#include "follow/vetting.h"

/*
 * Invalidations name no database. SELECT only checks that it exists and that the user may use it,
 * which Valkey can restrict.
 */
static bool select_database(struct connection *connection, uint32_t database)
{
    if (!database)
        return true;

    redisReply *reply = connection_ask(connection, label("SELECT %u", database).text);
    bool selected = reply;
    freeReplyObject(reply);
    return selected;
}

static bool ask_for_primaries(struct primaries *found, const struct address *address,
                              const struct url *url)
{
    struct connection connection;
    redisReply *reply = NULL;
    bool told = connection_open(&connection, address, url) &&
                (connection.cluster || address == &url->address ||
                 trouble("%s has left the cluster", address_label(address).text)) &&
                select_database(&connection, url->database) &&
                (reply = connection_ask(&connection, primaries_question(&connection))) &&
                primaries_read(found, &connection, reply);

    freeReplyObject(reply);
    connection_close(&connection);
    return told;
}

/*
 * Asks the URL's server, or a cluster's last known primaries, for the current primaries. Each
 * attempt starts with a different node, so that a partitioned one cannot hide the rest.
 */
static bool discover(struct servers *servers, const struct url *url)
{
    struct primaries *known = &servers->primaries, found = {0};
    size_t others = known->count && *known->list->id ? known->count : 0;
    size_t start = servers->attempts++;

    for (size_t i = 0; i <= others; i++) {
        size_t which = (start + i) % (others + 1);

        if (ask_for_primaries(&found, which ? &known->list[which - 1].address : &url->address,
                              url)) {
            free(known->list);
            *known = found;
            return true;
        }
    }
    free(found.list);
    return false;
}

/* Vetting comes first: tracking a prefix can crash a Redis before 6.0.6. */
static bool connect_primary(struct connection pair[CONNECTIONS_EACH], const struct address *address,
                            const struct url *url, const struct larder_upstream *upstream)
{
    return connection_open(&pair[QUESTIONS], address, url) &&
           select_database(&pair[QUESTIONS], url->database) &&
           vet_server(&pair[QUESTIONS], upstream) &&
           connection_open(&pair[REPORTS], address, url) &&
           connection_track(&pair[REPORTS], upstream);
}

bool servers_connect(struct servers *servers, const struct url *url,
                     const struct larder_upstream *upstream)
{
    if (!discover(servers, url))
        return false;
    servers->count = servers->primaries.count * CONNECTIONS_EACH;
    servers->connections = allocated(calloc(servers->count, sizeof *servers->connections));
    for (size_t i = 0; i < servers->primaries.count; i++)
        if (!connect_primary(&servers->connections[i * CONNECTIONS_EACH],
                             &servers->primaries.list[i].address, url, upstream))
            return false;
    return true;
}

void servers_disconnect(struct servers *servers)
{
    while (servers->count)
        connection_close(&servers->connections[--servers->count]);
    free(servers->connections);
    servers->connections = NULL;
}
