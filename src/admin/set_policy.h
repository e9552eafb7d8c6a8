/* Changing the policy of an arena in use. */
#ifndef ADMIN_SET_POLICY_H
#define ADMIN_SET_POLICY_H

#include "arena/arena.h"

/* reset_heat visits every item. Without it, the new policy misreads the old heat for a while. */
enum larder_status cache_set_policy(struct arena *arena, unsigned number, bool reset_heat);

#endif
