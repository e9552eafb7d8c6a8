/* Reads that find every lane held. The lanes are free again whenever another caller may run. */
#include "rig/operation.h"

#undef fail /* Check and the library each have one. */

#include "api/handle.h"

struct siege {
    struct arena *arena;
    unsigned lanes;
    void (*before)(const char *point, uintptr_t site);
    bool held[LANES_MAX + LANES_MAX / LANES_PER_GUEST];
};

static struct siege *under_way;

static void before_access(const char *point, uintptr_t site);

static void hold_lanes(struct siege *siege)
{
    world.before = NULL;
    for (unsigned number = 0; number < siege->lanes; number++)
        if ((siege->held[number] = !lane_at(siege->arena, number)->owner))
            lane_at(siege->arena, number)->owner = arena_token(siege->arena);
    under_way = siege;
    world.before = before_access;
}

static void free_lanes(const struct siege *siege)
{
    for (unsigned number = 0; number < siege->lanes; number++)
        if (siege->held[number])
            lane_at(siege->arena, number)->owner = 0;
    world.before = siege->before;
}

static void before_access(const char *point, uintptr_t site)
{
    struct siege *siege = under_way;

    free_lanes(siege);
    if (siege->before)
        siege->before(point, site);
    hold_lanes(siege);
}

static enum larder_status get_under_siege(struct act *act, unsigned lanes)
{
    struct siege siege = {act->cache->arena, lanes, .before = world.before};

    hold_lanes(&siege);

    enum larder_status status = operation_named("get")->run(act);
    free_lanes(&siege);
    return status;
}

OPERATION(get_as_guest, 0)
{
    return get_under_siege(act, act->cache->arena->layout.lanes);
}

/* The guest lanes are held too. */
OPERATION(get_without_lane, 0)
{
    return get_under_siege(act, lanes_all(act->cache->arena));
}
