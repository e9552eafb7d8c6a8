/* Jobs that send gets and sets to a store. */
#ifndef BENCH_TRAFFIC_H
#define BENCH_TRAFFIC_H

#include "peers/peer.h"
#include "race.h"

/* Operations drawn before the timing starts. Each worker loops over them from its own offset. */
struct script {
    size_t length; /* A multiple of STEP. */
    char *keys;    /* End to end, so that finding the next key misses no cache line. */
    bool *is_set;
    bool misses; /* Its gets are meant to miss. */
};

enum { STEP = 256 }; /* Operations between two readings of the clock. */

/* Draws from the keys numbered below `keys`. */
struct script *script_draw(uint64_t keys, double skew, double share_of_sets);

/* Gets of options.keys keys, with the usual skew, that no one stores. */
struct script *script_of_misses(void);

void script_free(struct script *script);

/* Where a worker begins, far from the others. A multiple of STEP. */
size_t script_start(const struct script *script, unsigned worker);

/* Plays a script, and warns of any miss among hits, since a miss is quicker, or the reverse. */
struct job script_job(struct store *store, const struct script *script);

/* Starts a store of options.size, loads options.keys into it, and plays a script to it. */
struct job loaded_job(const struct peer *peer, const struct script *script);

/* Stores new keys, 1.25 times the store's size of them, so that it has been evicting a while. */
void store_fill(struct store *store);

/* Sets keys that the store has never seen. */
struct job new_keys_job(struct store *store);

/* The first of a range of key numbers that no one else uses. */
uint64_t unused_keys(void);

#endif
