/* What to interrupt. Together the scenarios must reach every fault point of the build. */
#ifndef FAULTS_SCENARIOS_H
#define FAULTS_SCENARIOS_H

#include "faults/victim.h"

/* A story is a list of operations' names, separated by spaces: see story_run(). */
struct scenario {
    const char *given;  /* The story that prepares the cache. */
    const char *when;   /* The victim's story. Its last operation is interrupted. */
    const char *policy; /* NULL is noeviction, under which no key may be lost. */
    struct rival rival;
    const char *meanwhile; /* A story for when the victim is stopped or dead. It may wait. */
    const char *finally;   /* A story for when the victim has ended. */
    bool no_events;
    bool disk;         /* It has a disk tier, and loses no key unless an operation is LOSSY. */
    bool minor_points; /* Interrupt those too: see steps.c. */
};

extern const struct scenario scenarios[];
extern const size_t scenario_count;

#endif
