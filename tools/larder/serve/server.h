/* The server's state. Only the leader (serve/baton.h) changes it. */
#ifndef SERVE_SERVER_H
#define SERVE_SERVER_H

#include <bsd/sys/queue.h>
#include <stdatomic.h>

#include "verbs/session.h"

/* A figure that INFO may read from a thread that is aside. */
typedef _Atomic uint64_t tally;

static inline void tally_add(tally *figure, uint64_t more)
{
    atomic_store_explicit(figure, atomic_load_explicit(figure, memory_order_relaxed) + more,
                          memory_order_relaxed);
}

/* Something that the loop polls. */
struct source {
    int fd;
    uint32_t interest; /* The events that epoll has been asked for. */
    void (*ready)(struct source *source, uint32_t events);
};

TAILQ_HEAD(clients, client);

extern struct server {
    struct host host;
    const char *password; /* Or NULL. */
    const char *socket_path;
    unsigned port;
    uint64_t clients_max, buffers_max;
    atomic_uint notify; /* The setting notify-keyspace-events, as enum notify. */

    int epoll;
    int bell; /* Tells the loop that another thread has left it something. */
    struct clients clients;

    uint64_t started_ms;
    tally connected, accepted, rejected, blocked, buffered, commands, bytes_in, bytes_out;
    struct verb_figures {
        tally calls, estimated_ns;
    } verbs[VERBS_MAX];
} server;

/* With no events, the source leaves the epoll set, which would otherwise still report a hang-up. */
void source_poll(struct source *source, uint32_t events);

/* Fills in the hooks of server.host (status.c). */
void server_describe_host(void);

#endif
