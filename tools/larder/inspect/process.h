/* What /proc tells of another process. It may end at any moment, so every answer may be empty. */
#ifndef INSPECT_PROCESS_H
#define INSPECT_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process {
    int parent;
    int own_id;       /* The id that it has in its own container. */
    uint64_t started; /* In clock ticks since boot. */
    uid_t uid;
    char command[64]; /* Any bytes but NUL. */
};

/* Gives false if there is no such process. */
bool process_describe(int pid, struct process *process);

#endif
