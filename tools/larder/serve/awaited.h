/*
 * The keys that blocked clients wait for. A worker's push does not pass through the server, so a
 * thread for each cache sleeps on all of them, and rings the server's bell when one has members.
 */
#ifndef SERVE_AWAITED_H
#define SERVE_AWAITED_H

#include "serve/server.h"

struct awaited {
    struct larder_member key;
    unsigned database;
    size_t index;        /* In the sleeper's arrays. */
    atomic_bool noticed; /* The sleeper has seen a list or a sorted set there. */

    /* These are the caller's, and start zeroed. */
    TAILQ_HEAD(, waiter) waiters;
    TAILQ_ENTRY(awaited) ready_link;
    bool ready;

    char bytes[];
};

/* Gives NULL if nobody awaits the key. */
struct awaited *awaited_find(unsigned database, const struct larder_member *key);

/* Look at the key afterwards: a push that came just before will not be noticed. */
struct awaited *awaited_add(unsigned database, const struct larder_member *key);

void awaited_remove(struct awaited *awaited);

/* Visits each key that a sleeper has noticed since the last call. */
void awaited_collect(void (*visit)(struct awaited *awaited));

#endif
