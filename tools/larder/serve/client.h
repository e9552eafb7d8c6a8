/* One connection, and its buffers. */
#ifndef SERVE_CLIENT_H
#define SERVE_CLIENT_H

#include "serve/server.h"
#include "verbs/parser.h"

enum {
    BACKLOG_BYTES = 1 << 20, /* A client's commands wait while so much of its output does. */
    SUBSCRIBER_BYTES_MAX = 32 << 20, /* A subscriber that is further behind is disconnected. */
};

/* Why a blocked pop ends with no members. */
enum unblocking { STILL_BLOCKED, TIMED_OUT, UNBLOCKED };

struct client {
    /* While the client is aside, these belong to the thread that has it. */
    struct session session;
    struct parser parser;
    struct reply output;
    size_t sent;
    uint64_t received, delivered; /* Bytes that the server's figures do not count yet. */
    bool ended;                   /* Nothing more will come. */
    bool deaf;                    /* Nothing more can be sent. Its commands still run. */

    /* The command in hand, which is parser.words. */
    bool has_command;
    const struct verb_row *row; /* NULL if the words name no verb, or do not suit it. */
    const struct verb *acting;  /* Its verb, unless it is only to be queued or refused. */
    bool running;
    size_t ready_word; /* As in struct request. */
    struct outcome {
        bool blocked;
        enum larder_type awaited;
        uint64_t timeout_ms;
        uint64_t estimated_ns; /* Its time, scaled up for the calls that are not timed. */
    } outcome;

    /* The rest are the leader's. */
    struct source source;
    TAILQ_ENTRY(client) link, turn_link, returned_link;
    bool scheduled; /* It is in line for a turn. */
    bool readable;
    bool unfinished; /* Its last turn left commands that could have run. */
    bool aside;
    bool closing; /* It runs no more commands, and is closed once its output has gone. */
    bool doomed;  /* It is closed at its next turn. */
    bool authenticated;
    uint64_t charged; /* Its part of server.buffered. */

    struct claim *claim; /* While it is aside or parked: see serve/claims.h. */
    bool parked;
    struct block *block; /* While it waits for members. */
    enum unblocking unblocking;
    struct subscriptions *subscriptions; /* NULL if it has none. */
    struct reply held_back;              /* Messages that came while it was aside. */

    uint64_t id, connected_ms, active_ms;
    const struct verb *last_verb;
    char *name, *peer;
};

static inline struct client *client_of(const struct request *r)
{
    return (struct client *)r->session;
}

static inline size_t client_backlog(const struct client *client)
{
    return client->output.length - client->sent;
}

/* Takes over a new connection, or refuses it if there are too many. Takes `peer`, from the heap. */
void client_admit(int fd, char *peer);

/* Puts a client in line for a turn. One that is aside gets its turn when it is back. */
void client_schedule(struct client *client);
void client_unschedule(struct client *client);
void client_doom(struct client *client);

size_t clients_in_line(void);
struct client *client_first_in_line(void);

/* Replies with an error, and closes the connection after it. */
void client_dismiss(struct client *client, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Each makes at most one system call of a bounded size, and offers the lead meanwhile. */
void client_receive(struct client *client);
void client_send(struct client *client);

/* For a server that is ending: sends all that the socket takes now, and keeps the lead. */
void client_send_last(struct client *client);

/* Counts its traffic and its memory. If all clients together have too much, dooms the largest. */
void client_account(struct client *client);

/* The caller has ended its waits and subscriptions. It offers the lead. */
void client_close(struct client *client);

#endif
