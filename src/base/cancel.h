/*
 * Deferring thread cancellation. A thread cancelled inside a call would keep its lane and locks
 * until its process ended.
 */
#ifndef BASE_CANCEL_H
#define BASE_CANCEL_H

#include <pthread.h>

static inline int cancellation_disable(void)
{
    int state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void cancellation_restore(const int *state)
{
    pthread_setcancelstate(*state, NULL);
}

/* Defers cancellation to the end of the block. Put it above any call that opens or reads a file. */
#define DEFER_CANCELLATION()                                                                       \
    __attribute__((cleanup(cancellation_restore), unused)) int cancel_state = cancellation_disable()

#endif
