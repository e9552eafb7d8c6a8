/* Changing the policy of an arena in use. */
#ifndef STORE_REGRADE_H
#define STORE_REGRADE_H

#include "arena/arena.h"

/* Resetting the items' heat visits every one. Without that, they are misjudged for a while. */
void store_set_policy(struct arena *arena, unsigned number, bool reset_heat);

#endif
