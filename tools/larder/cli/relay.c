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

enum { BATCH_BYTES = 512 << 10, BATCHES_PER_WRITEBACK = 16 };

/*
 * The command hands data to the writer thread a batch at a time. Both wait at the barrier twice per
 * batch: until the previous batch is written, and until the new one has been copied in.
 */
struct relay {
    int fd, error;
    pthread_t thread;
    pthread_barrier_t barrier;
    size_t length; /* Of the batch. An empty one ends the thread. */
    char batch[BATCH_BYTES], buffer[BATCH_BYTES];
};

static void write_batch(struct relay *relay)
{
    for (size_t done = 0; done < relay->length && !relay->error;) {
        ssize_t part = write(relay->fd, relay->batch + done, relay->length - done);

        if (part < 0)
            relay->error = errno;
        else
            done += (size_t)part;
    }
}

static void *run_writer(void *arg)
{
    struct relay *relay = arg;

    for (unsigned batches = 1;; batches++) {
        pthread_barrier_wait(&relay->barrier);
        pthread_barrier_wait(&relay->barrier);
        if (relay->length == 0)
            return NULL;
        write_batch(relay);
        if (batches % BATCHES_PER_WRITEBACK == 0)
            posix_fadvise(relay->fd, 0, 0, POSIX_FADV_DONTNEED);
    }
}

/* Passes a batch to the writer thread. Gives the errno of any earlier batch that failed, or 0. */
static int hand_over(struct relay *relay, const char *bytes, size_t length)
{
    pthread_barrier_wait(&relay->barrier);
    int error = relay->error;
    memcpy(relay->batch, bytes, length);
    relay->length = length;
    pthread_barrier_wait(&relay->barrier);
    return error;
}

static ssize_t relay_write(void *relay, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length; done += BATCH_BYTES)
        if ((errno = hand_over(relay, bytes + done, MIN(length - done, BATCH_BYTES))))
            return 0;
    return (ssize_t)length;
}

static int relay_close(void *cookie)
{
    struct relay *relay = cookie;
    int error = hand_over(relay, "", 0);

    pthread_join(relay->thread, NULL);
    pthread_barrier_destroy(&relay->barrier);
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
    pthread_barrier_init(&relay->barrier, NULL, 2);
    relay->thread = thread_start(run_writer, relay);
    return file;
}
