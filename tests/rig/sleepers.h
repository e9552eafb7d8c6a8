/*
 * The futex, and the check for lost wakes. An operation that would wait leaves a sleeper behind, as
 * an event loop leaves a thread in larder_sleep(), and returns. Whenever no call is under way, each
 * sleeper that has not been woken must still have its reason to sleep.
 */
#ifndef RIG_SLEEPERS_H
#define RIG_SLEEPERS_H

#include <larder.h>
#include <stdarg.h>

#define SLEEPERS 4

struct act;
struct sleeper;

/* Is there still nothing for the sleeper to do? It may only inspect. */
typedef bool blocked_fn(struct larder *cache, const struct sleeper *sleeper);

struct sleeper {
    uint32_t classes; /* Those that wake it, or 0 if it is awake. */
    uint64_t until;   /* When it wakes by itself. */
    blocked_fn *blocked;
    const char *key;
    uint64_t cursor; /* A subscriber's. */
};

/* Calls larder_sleep() for an act's sleeper, if it has one. */
void sleeper_leave(const struct act *act, const struct larder_wait *wait, blocked_fn *blocked);

/* Fails the test if one of world.sleepers has missed its wake. */
void sleepers_verify(struct larder *cache);

/* The system call, given the arguments after its number. Returns the microseconds to sleep. */
uint64_t sleepers_futex(va_list args);

#endif
