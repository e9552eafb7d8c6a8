#ifndef CLI_THREAD_H
#define CLI_THREAD_H

#include <pthread.h>
#include <string.h>

#include "cli/fail.h"

/* Starts a thread with a small stack. */
static inline pthread_t thread_start(void *(*run)(void *), void *arg)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 512 << 10);
    int error = pthread_create(&thread, &attributes, run, arg);
    pthread_attr_destroy(&attributes);
    if (error)
        fail("cannot start a thread: %s; raise the limit on tasks", strerror(error));
    return thread;
}

#endif
