#include "cli/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/fail.h"
#include "cli/thread.h"

enum { LOAD_BYTES = 512 << 10, LOADS_PER_WRITEBACK = 16 };

/* The two sides meet twice for each load: once the last is written, and once this one is there. */
struct relay {
    int fd, error;
    pthread_t thread;
    pthread_barrier_t meeting;
    size_t length; /* Of the load. An empty one ends the thread. */
    char load[LOAD_BYTES], buffer[LOAD_BYTES];
};

static void write_load(struct relay *relay)
{
    for (size_t done = 0; done < relay->length && !relay->error;) {
        ssize_t part = write(relay->fd, relay->load + done, relay->length - done);

        if (part < 0)
            relay->error = errno;
        else
            done += (size_t)part;
    }
}

static void *carry(void *arg)
{
    struct relay *relay = arg;

    for (unsigned loads = 1;; loads++) {
        pthread_barrier_wait(&relay->meeting);
        pthread_barrier_wait(&relay->meeting);
        if (relay->length == 0)
            return NULL;
        write_load(relay);
        if (loads % LOADS_PER_WRITEBACK == 0)
            posix_fadvise(relay->fd, 0, 0, POSIX_FADV_DONTNEED);
    }
}

/* Gives the error of any earlier load. */
static int hand_over(struct relay *relay, const char *bytes, size_t length)
{
    pthread_barrier_wait(&relay->meeting);
    int error = relay->error;
    memcpy(relay->load, bytes, length);
    relay->length = length;
    pthread_barrier_wait(&relay->meeting);
    return error;
}

static ssize_t relay_write(void *relay, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length; done += LOAD_BYTES)
        if ((errno = hand_over(relay, bytes + done, MIN(length - done, LOAD_BYTES))))
            return 0;
    return (ssize_t)length;
}

static int relay_close(void *cookie)
{
    struct relay *relay = cookie;
    int error = hand_over(relay, "", 0);

    pthread_join(relay->thread, NULL);
    pthread_barrier_destroy(&relay->meeting);
    free(relay);
    errno = error;
    return error ? EOF : 0;
}

FILE *relay_open(int fd)
{
    struct relay *relay = allocated(calloc(1, sizeof *relay));
    cookie_io_functions_t functions = {.write = relay_write, .close = relay_close};
    FILE *file = allocated(fopencookie(relay, "w", functions));

    relay->fd = fd;
    setvbuf(file, relay->buffer, _IOFBF, sizeof relay->buffer);
    pthread_barrier_init(&relay->meeting, NULL, 2);
    relay->thread = thread_start(carry, relay);
    return file;
}
