/*
 * Who called what when, and whether that is linearizable. The checker searches for an order of the
 * calls, consistent with their real-time order, in which a second cache gives the same results to
 * one caller.
 */
#ifndef RIG_HISTORY_H
#define RIG_HISTORY_H

#include "rig/operation.h"

#define CALLERS SLEEPERS
#define CALLS_MAX 32

struct call {
    const struct operation *operation;
    unsigned caller, key;
    unsigned began, ended; /* One that has not ended may have taken effect, or not. */
    bool cut;              /* Its caller died in it. */
    enum larder_status status;
    uint64_t seen;
};

/* Starts zeroed, with every key absent. Processes that take turns may share one. */
struct history {
    bool lossy; /* A key may vanish at any time. */
    uint64_t first_number;
    unsigned count, clock;
    uint64_t tokens[CALLERS][KEYS];
    uint64_t fences[KEYS]; /* The greatest that a finished call has got. */
    struct sleeper sleepers[CALLERS];
    struct call calls[CALLS_MAX];
};

const char *key_name(unsigned key);

/* Removes the keys, and releases the locks of those names that this process holds. */
void keys_reset(struct larder *cache);

/* Runs an operation, and records it. */
void history_call(struct history *history, struct larder *cache, unsigned caller,
                  const struct operation *operation, unsigned key);

/* Records that a caller has just died, which ends its leases and locks, and wakes nobody. */
void history_death(struct history *history, unsigned caller);

/* Has any call had one of these traits? */
bool history_has(const struct history *history, unsigned traits);

/* Has a caller died in this operation? */
bool history_was_cut(const struct history *history, const char *name);

/* Fails the test, and prints the history, unless it is linearizable. */
void history_check(const struct history *history);

#endif
