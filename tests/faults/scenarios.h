/* What to interrupt. Together the scenarios must reach every fault point of the build. */
#ifndef FAULTS_SCENARIOS_H
#define FAULTS_SCENARIOS_H

#include "faults/victim.h"

struct scenario {
    const char *given;  /* A story that sets the scene. */
    const char *when;   /* The victim's. Its last operation is interrupted. */
    const char *policy; /* NULL is noeviction, under which no key may be lost. */
    struct rival rival;
    const char *meanwhile; /* A story for when the victim is stopped or dead. It may wait. */
    const char *finally;   /* One for when the victim has ended. */
};

extern const struct scenario scenarios[];
extern const size_t scenario_count;

#endif
