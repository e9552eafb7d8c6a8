/*
 * Caches that live inside another program, and have no C client.
 *
 * The program runs a script from hosts/ in two workers, each with a socket to the benchmark. A
 * worker first sends a line with its process id. Then it is sent lines of operations, each
 * "VERB KEY LENGTH", and answers with a line that has a 0 or a 1 for each:
 *
 *   get    1 if it found a value of that length
 *   set    1 if it stored one
 *   serve  as get, and on a miss it stores one
 *
 * The socket costs more than the cache does, so these peers are never timed.
 */
#ifndef BENCH_HOSTED_H
#define BENCH_HOSTED_H

#include "peer.h"

extern const struct peer apcu_peer, fastmmap_peer, nginx_peer;

#endif
