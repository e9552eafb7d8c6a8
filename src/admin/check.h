/* Verifying an arena in use. */
#ifndef ADMIN_CHECK_H
#define ADMIN_CHECK_H

#include "arena/arena.h"

/* As larder_check(). */
enum larder_status cache_check(struct arena *arena, larder_problem_fn *report, void *arg);

#endif
