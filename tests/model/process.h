/*
 * Turns an ordinary C function into an automaton, whose states can be stored and compared.
 *
 * A process's state is the history of what its steps have returned. To find its next step, its
 * function is run from the start, and is fed that history. Two things keep histories short, so that
 * equal situations have equal ones: CALL() replaces a finished call's steps with its result, and
 * LOOP() forgets each finished round.
 *
 * So a called function may give nothing back except its result, and a round may pass nothing to the
 * next except the loop's variable. Neither may have padding.
 */
#ifndef MODEL_PROCESS_H
#define MODEL_PROCESS_H

#include <stddef.h>

#include "world.h"

enum visibility {
    SHARED,  /* Others may run before it. */
    OPENING, /* The same, even if the process is otherwise never interrupted. */
    PRIVATE, /* It follows the last step at once, since no process could tell the difference. */
    PINNING, /* As PRIVATE if it changes nothing, and otherwise as SHARED. */
};

struct step;
typedef word effect(struct world *world, const struct step *step);

/* One access to the world. */
struct step {
    effect *effect;
    const char *function; /* The one that takes the step. */
    enum visibility visibility;
    word process, lane;
    word at; /* An offset in the world. */
    word seen, value, page, key, basis;
};

/* Takes a step, and returns its result. */
word step_take(struct step step);

#define CALL(call) CALL_COUNTED(call, __COUNTER__)
#define CALL_COUNTED(call, n) CALL_NUMBERED(call, n)
#define CALL_NUMBERED(call, n)                                                                     \
    __extension__({                                                                                \
        __typeof__(call) result_##n;                                                               \
        size_t mark_##n = history_mark();                                                          \
        if (!history_recall(&result_##n, sizeof result_##n)) {                                     \
            result_##n = (call);                                                                   \
            history_replace(mark_##n, &result_##n, sizeof result_##n);                             \
        }                                                                                          \
        result_##n;                                                                                \
    })

/* As CALL(), but discards any result. */
#define DO(call) ((void)CALL(((void)(call), (word)0)))

/* These repeat until a return or a break. */
#define LOOP(variable) LOOP_OVER(&(variable), sizeof(variable))
#define RETRY LOOP_OVER(&(word){0}, 1)
#define LOOP_OVER(bytes, size)                                                                     \
    for (size_t round_ = history_enter_loop(bytes, size);; history_replace(round_, bytes, size))

size_t history_mark(void);
bool history_recall(void *result, size_t size);
void history_replace(size_t mark, const void *result, size_t size);
size_t history_enter_loop(void *variable, size_t size);

/* ---- For the explorer ---- */

/* A state of a process. */
typedef uint32_t point;

#define FINISHED 0

point process_start(void (*program)(word process), word process);

/* The step that a process takes next. The pointer lasts until the next new point is found. */
const struct step *point_step(point at);

point point_after(point at, word result);

#endif
