/* The follower of a near cache. A tick makes its heartbeat lapse. */
#include "rig/operation.h"

OPERATION(follow, FOLLOWER)
{
    return larder_follow(act->cache, &(struct larder_upstream){.bound_ms = BRIEF_MS});
}

OPERATION(renew, FOLLOWER | WIPES)
{
    return larder_link_renew(act->cache, larder_link_clock());
}

OPERATION(lose_link, FOLLOWER)
{
    return larder_link_lost(act->cache);
}

OPERATION(lapse, FOLLOWER)
{
    return operation_named("tick")->run(act);
}

OPERATION(unfollow, FOLLOWER | WIPES)
{
    return larder_unfollow(act->cache);
}
