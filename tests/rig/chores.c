/* Operations on the whole cache. */
#include "base/clock.h"
#include "rig/fillers.h"
#include "rig/stage.h"

OPERATION(churn, CHORE | FAMILIES)
{
    fillers_churn(act->cache, 20 * KIB);
    return LARDER_OK;
}

/* Reuses every free segment. */
OPERATION(recycle, CHORE)
{
    for (uint64_t n = 0; n < 1500; n++)
        OK(item_set(act->cache, 300000, 1000, 0));
    return larder_del(act->cache, KEY(300000));
}

/* Attaching recovers the lanes of the dead. */
OPERATION(attach, CHORE | FAMILIES)
{
    struct larder *cache;
    enum larder_status status = larder_open("test", NULL, &cache);

    larder_close(cache);
    return status;
}

/* It must raise no false alarm, whatever the others are in the middle of. */
OPERATION(check, CHORE | FAMILIES)
{
    assert_sound(act->cache);
    return LARDER_OK;
}

/* Lets the handle check whether its cache was replaced, and do its other timed work. */
OPERATION(pause, CHORE)
{
    *world.now += 3 * SECOND;
    return larder_stats(act->cache, &(struct larder_stats){0});
}

OPERATION(switch_policy, CHORE | LOSSY)
{
    return larder_set_policy(act->cache, larder_policy_name(act->number % 5));
}

OPERATION(grow, CHORE | REFUSABLE | CHANGES_FILES)
{
    return larder_resize(act->cache, 2 * MIB);
}

OPERATION(shrink, CHORE | REFUSABLE | LOSSY | CHANGES_FILES)
{
    return larder_resize(act->cache, MIB);
}

/* Stores so many small items that the index must grow, into the new segments of a grown cache. */
OPERATION(crowd, CHORE | LOSSY)
{
    for (uint64_t n = 0; n < 14000; n++)
        OK(larder_set(act->cache, &n, sizeof n - 1, "", 0, LONG_MS));
    return LARDER_OK;
}

static enum larder_status open_with(struct larder_options options)
{
    struct larder *cache;
    enum larder_status status = larder_open("test", &options, &cache);

    larder_close(cache);
    return status;
}

OPERATION(declare, CHORE | LOSSY | CHANGES_FILES)
{
    return open_with((struct larder_options){
        .size = 5 * MIB / 4, .policy = "clock", .compress_above = 500, .mode = 0640});
}

OPERATION(create, CHORE | LOSSY | CHANGES_FILES)
{
    return open_with((struct larder_options){STAGE_OPTIONS});
}

OPERATION(recreate, CHORE | LOSSY | CHANGES_FILES)
{
    return open_with((struct larder_options){STAGE_OPTIONS, .creation = LARDER_CREATE_REPLACE});
}

OPERATION(remove, CHORE | LOSSY | CHANGES_FILES)
{
    return larder_remove("test");
}
