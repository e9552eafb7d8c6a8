/* Changing the policy of an arena in use. */
#ifndef STORE_REGRADE_H
#define STORE_REGRADE_H

#include "arena/arena.h"

void store_set_policy(struct arena *arena, unsigned number);

#endif
