/*
 * Runs actors as coroutines, which may switch before any access to the arena. Each choice
 * is drawn from the world's seed.
 */
#ifndef ORDERS_SCHEDULER_H
#define ORDERS_SCHEDULER_H

#include <stdbool.h>

#define ACTORS_MAX 3

struct play {
    unsigned actors;
    void (*act)(unsigned actor);
    /* If set, one actor may be abandoned at an access, and this is then called for it. */
    void (*die)(unsigned actor);
    /* If set, this may be called once between two time slices. It runs to its end. */
    void (*interlude)(void);
};

/* Returns when every actor has finished or died. */
void scheduler_run(const struct play *play);

/* Tells that the running actor is between two operations. */
void scheduler_pause(void);

#endif
