/* Visits every state that a scenario can reach, under sequential consistency. */
#ifndef MODEL_EXPLORER_H
#define MODEL_EXPLORER_H

#include <stdio.h>

#include "world.h"

#define CALLS 6
#define NO_KEY KEYS

struct call {
    void (*function)(word key, word argument);
    word key; /* Or NO_KEY. */
    word argument;
};

struct role {
    struct call calls[CALLS];
    bool whole; /* Others run only between its calls, which leaves far fewer states. */
};

struct scenario {
    const char *name;
    word generation; /* The latest that the index reaches, which shows that it does not stall. */
    struct setting setting;
    struct role roles[PROCESSES];
};

struct outcome {
    enum fault fault;
    uint32_t states;
    word generation; /* The latest that the index reached. */
};

/* Stops at the first fault. The search is breadth first. A process may call it only once. */
struct outcome explore(const struct scenario *scenario);

/* Prints the steps that led to the fault. */
void explore_print_trace(FILE *to);

const char *fault_text(enum fault fault);

#endif
