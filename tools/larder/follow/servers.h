/* Finding every primary, and connecting to each. */
#ifndef FOLLOW_SERVERS_H
#define FOLLOW_SERVERS_H

#include "follow/primaries.h"

/* A subscribed connection answers only PING, so a primary has another for questions. */
enum { REPORTS, QUESTIONS, CONNECTIONS_EACH };

/* Starts zeroed. */
struct servers {
    struct primaries primaries;     /* Kept while disconnected, as more places to ask. */
    struct connection *connections; /* CONNECTIONS_EACH for one primary, then for the next. */
    size_t count;
    size_t attempts;
};

/* Disconnect even if this fails. */
bool servers_connect(struct servers *servers, const struct url *url,
                     const struct larder_upstream *upstream);
void servers_disconnect(struct servers *servers);

#endif
