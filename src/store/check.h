/* Verifying an arena in use. */
#ifndef STORE_CHECK_H
#define STORE_CHECK_H

#include "arena/arena.h"

/* As larder_check(). */
enum larder_status store_check(struct arena *arena, larder_problem_fn *report, void *arg);

#endif
