/* A buffered conversation in lines, over a socket. */
#ifndef BENCH_CHANNEL_H
#define BENCH_CHANNEL_H

#include <stdio.h>

struct channel {
    const char *name; /* Who is at the other end. */
    FILE *in, *out;
    char *line;
    size_t line_size;
};

/* Takes the socket over. */
struct channel *channel_open(const char *name, int socket);
void channel_close(struct channel *channel);

/* Sends what was written to `out`, and gives the next line, which lasts until the next call. */
const char *channel_line(struct channel *channel);

#endif
