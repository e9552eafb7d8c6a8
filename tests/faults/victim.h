/* A real process that runs a story, and is killed or stopped at a chosen access to the arena. */
#ifndef FAULTS_VICTIM_H
#define FAULTS_VICTIM_H

#include <signal.h>

#include "rig/history.h"

/* Just before the nth time, from 1, that a point is reached. */
struct fault {
    const char *point;
    unsigned occurrence;
    int signal;
};

/*
 * A story that interrupts the victim at each `every`th occurrence of the point `at`, up to `times`
 * times. For both counts, 0 means 1.
 */
struct rival {
    const char *story, *at;
    unsigned every, times;
};

/* How often each point was reached. */
struct census {
    unsigned count;
    struct visit {
        const char *point;
        unsigned times;
    } visits[256];
};

unsigned census_times(const struct census *census, const char *point);

/* What the processes of a trial share. Callers 0 to 3 are these: */
enum { SURVIVOR, VICTIM, RIVAL, FORERUNNER };

struct trial {
    struct history history;
    struct census census; /* Of the victim's last operation. */
};

extern struct trial *trial;

/* Empties the trial. Call it before any fork. */
void trial_begin(void);

/*
 * Runs a story on the first key. A story is a list of operations' names, separated by spaces.
 * "set@index_claim:2" is a set by a process that is killed at its second index_claim. With "!" for
 * "@" it is stopped instead, until the word "resume". In a rival's story, it need not get there.
 */
void story_run(struct larder *cache, unsigned caller, const char *story);

/* Runs a story in a new process, until the fault strikes in its last operation, or it ends. */
pid_t victim_run(struct larder *cache, unsigned caller, const char *story, struct fault fault,
                 struct rival rival);

/* Lets a stopped victim go on, and waits for its end. */
void victim_resume(pid_t victim);

/* As victim_run(), for a function in place of a story, which leaves no history. */
pid_t victim_call(struct larder *cache, void (*work)(struct larder *cache), struct fault fault);

#endif
