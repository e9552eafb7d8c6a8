/* The servers that can change a key: the one server, or a cluster's primaries, as one sees them. */
#ifndef FOLLOW_PRIMARIES_H
#define FOLLOW_PRIMARIES_H

#include "follow/connection.h"

struct primary {
    char id[41]; /* Empty outside a cluster. */
    struct address address;
    bool speaking; /* It is the one that was asked. */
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

/* Does followed primary `number` still answer as itself, and name the same primaries? */
bool primaries_confirm(const struct primaries *followed, size_t number,
                       const struct connection *connection, const redisReply *reply);

#endif
