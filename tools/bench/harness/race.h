/*
 * Times several jobs against each other. Each gets its workers and a warm-up, then they take
 * turns at short rounds, so that whatever else the machine does falls on all of them alike.
 */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include <stddef.h>

#include "options.h"

struct job {
    const char *name;
    unsigned workers; /* 0 is options.processes. */
    bool threads;     /* Its workers are threads of the caller, not processes. */
    bool pinned;      /* Each worker keeps to one core, so that two really run at once. */
    void *arg;

    /* In each worker. Without begin, the state is arg. end may be NULL too. */
    void *(*begin)(void *arg, unsigned worker);
    /* Does some operations, enough to hide a reading of the clock, and tells how many. */
    uint64_t (*step)(void *state);
    void (*end)(void *state);

    double rate[ROUNDS_MAX]; /* Set by race(): operations a second, of all workers together. */
};

void race(struct job *jobs, size_t count);

/* As race(), but runs only this many of the rounds. */
void race_for(struct job *jobs, size_t count, size_t rounds);

/* The time that one worker took for one operation, in a round. */
double job_ns(const struct job *job, size_t round);

double job_median_rate(const struct job *job);

/* The round that has the median of options.rounds ratios. */
size_t median_round(const double *ratios);

#endif
