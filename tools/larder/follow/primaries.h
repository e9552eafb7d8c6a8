/* The servers that can change a key: a standalone server, or the primaries that one node lists. */
#ifndef FOLLOW_PRIMARIES_H
#define FOLLOW_PRIMARIES_H

#include "follow/connection.h"

struct primary {
    char id[41]; /* Empty outside a cluster. */
    struct address address;
    bool speaking; /* This is the node that gave the list. */
};

struct primaries {
    struct primary *list; /* In the order of their ids. The owner frees it. */
    size_t count;
};

/* The command that asks a server for them. */
const char *primaries_question(const struct connection *connection);

/* Reads its reply, in place of what the list held. */
bool primaries_read(struct primaries *primaries, const struct connection *connection,
                    const redisReply *reply);

/* Whether primary `number` still has the same id, and still lists the same primaries. */
bool primaries_confirm(const struct primaries *followed, size_t number,
                       const struct connection *connection, const redisReply *reply);

#endif
