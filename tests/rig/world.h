/*
 * All that the library can sense, put under the test's control: the clock, randomness, the CPU and
 * the moment of each access to the arena. The same seed then gives the same run.
 */
#ifndef RIG_WORLD_H
#define RIG_WORLD_H

#include <stdbool.h>
#include <stdint.h>

/* Stands for a fault point before each shared load, and in the middle of each copy. */
extern const char READING[];

struct world {
    /* If set, called before each access with its fault point, and the address of its code. */
    void (*before)(const char *point, uintptr_t site);
    /* If set, called when the library yields. Sleeping moves the clock, and takes no time. */
    void (*yield)(void);
    int cpu;
    uint64_t slept; /* Microseconds. */
    uint64_t seed;
    uint64_t *now;            /* Microseconds. Forked processes share it, and copy the rest. */
    struct sleeper *sleepers; /* Those that a futex can wake, or NULL: see sleepers.h. */
};

extern struct world world;

/* Resets all of the above, and the library's thread-local state. */
void world_begin(uint64_t seed);

/* A number from the same stream as the library's. */
uint64_t world_below(uint64_t bound);

/* The thread-local variables of the program, so that one thread can play several. */
struct locals {
    unsigned char bytes[8192];
};

void locals_save(struct locals *locals);
void locals_load(const struct locals *locals);

#endif
