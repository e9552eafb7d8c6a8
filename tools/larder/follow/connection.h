/* One connection to a server, in RESP2. Every wait times out after PATIENCE_MS. */
#ifndef FOLLOW_CONNECTION_H
#define FOLLOW_CONNECTION_H

#include <hiredis/hiredis.h>

#include "follow/url.h"

enum { PATIENCE_MS = 2000 };

struct connection {
    redisContext *context; /* NULL when closed. */
    struct address address;
    long long id; /* Its CLIENT ID. */
    bool cluster; /* The server is a cluster node. */
    bool valkey;
    char version[24]; /* As the server gives it, or empty. */
    uint32_t probes;  /* How many ACL probes each round sends here: see vetting.h. */
};

/* Connects and logs in with the URL's credentials. Close the connection even if this fails. */
bool connection_open(struct connection *connection, const struct address *address,
                     const struct url *url);
void connection_close(struct connection *connection);

/* Subscribes to invalidations under the prefixes. The connection then answers only PING. */
bool connection_track(struct connection *connection, const struct larder_upstream *upstream);

/* Sends a command of constant words, and gives its reply for the caller to free. */
redisReply *connection_ask(struct connection *connection, const char *command);

/* Sends any command, and gives its reply for the caller to free, even if that is an error. */
redisReply *connection_exchange(struct connection *connection, size_t count, const char **words);

/* Keeps a command to go out with the next connection_await() or connection_send(). */
bool connection_queue(struct connection *connection, size_t count, const char **words);

/* Waits for the next reply, which may be an error. */
redisReply *connection_await(struct connection *connection);

/* Sends a command of constant words without waiting for the reply. */
bool connection_send(struct connection *connection, const char *command);

/* Reads once from a socket that is ready. */
bool connection_receive(struct connection *connection);

/* Gives the next whole reply that has been received, even an error, or NULL if there is none. */
bool connection_next(struct connection *connection, redisReply **reply);

/* Passes an error reply to trouble(), and gives false. */
bool connection_refused(const struct connection *connection, const redisReply *error);

bool reply_is(const redisReply *reply, const char *text);

/* A field of HELLO's reply. A missing one gives an empty reply that matches no type. */
const redisReply *hello_field(const redisReply *hello, const char *name);

#endif
