/* A string of 1 MiB, in larder or in Redis, and a job that appends to it. */
#ifndef BENCH_APPENDS_H
#define BENCH_APPENDS_H

#include "peers/peer.h"
#include "race.h"

#define THE_STRING "big", (size_t)3

void long_string_store(struct store *store, void *client);

/* One worker appends 100 bytes at a time. After every 1,000, it sets the string to 1 MiB again. */
struct job append_job(struct store *store);

#endif
