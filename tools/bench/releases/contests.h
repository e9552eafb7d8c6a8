/*
 * The work on which this tree is timed against release 0.1.0.
 *
 * The program holds both libraries. rules.mk links a second copy of contests.o, and of the other
 * objects in CONTEST_OBJECTS, to the old one, and hides every name in that copy but its release.
 * So the two are driven by the same machine code, through direct calls.
 */
#ifndef BENCH_CONTESTS_H
#define BENCH_CONTESTS_H

#include "harness/traffic.h"

struct contest {
    const char *name;
    double target;    /* Times the old release's rate, or 0 for none. */
    unsigned workers; /* 0 is options.processes. */
    /* Given an empty cache of options.size. It may make only calls that both releases have. */
    struct job (*prepare)(struct store *store, const struct script *script);
    struct script *(*draw)(void); /* Optional: the one script that both releases play. */
};

struct release {
    const struct peer *peer;
    const struct contest *contests;
    size_t count;
};

extern const struct release this_release;

/* Its address is NULL if the build found no git history to take the release from. */
extern const struct release old_release __attribute__((weak));

#endif
