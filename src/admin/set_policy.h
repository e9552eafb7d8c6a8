/* Changing the policy of an arena in use. */
#ifndef ADMIN_SET_POLICY_H
#define ADMIN_SET_POLICY_H

#include "admin/declare.h"

/*
 * OCCASION_OPEN resets the heat, which visits every item. Otherwise the new policy misreads the old
 * heat for a while. OCCASION_WRITE gives LARDER_BUSY rather than wait for another process.
 */
enum larder_status cache_set_policy(struct arena *arena, unsigned number, enum occasion occasion);

#endif
