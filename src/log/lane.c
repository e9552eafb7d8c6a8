#include "log/lane.h"

#include <sched.h>

#include "log/segment.h"

const struct region_spec lanes_region = {
    2, PLACE_KEPT, .per_lane = sizeof(struct lane) + sizeof(struct lane) / LANES_PER_GUEST};

_Static_assert(sizeof(struct lane) % (2 * (size_t)CACHE_LINE) == 0, "lanes share no pair of lines");

struct lane *lane_try_others(const struct arena *arena, unsigned number)
{
    for (unsigned usable = log_lanes(arena), tried = 1; tried < usable; tried++) {
        number = number + 1 < usable ? number + 1 : 0;
        if (lane_take(arena, lane_at(arena, number), 0))
            return lane_at(arena, number);
    }
    return NULL;
}

struct lane *lane_try_guest(const struct arena *arena)
{
    unsigned guests = MAX(arena->layout.lanes / LANES_PER_GUEST, 1), cpu = (unsigned)sched_getcpu();

    for (unsigned tried = 0; arena_token(arena) && tried < 2 * guests; tried++) {
        struct lane *lane = lane_at(arena, arena->layout.lanes + (cpu + tried) % guests);
        uint64_t owner = shared_load(&lane->owner);

        if ((!owner || (tried >= guests && !liveness_alive(&arena->liveness, owner))) &&
            lane_take(arena, lane, owner))
            return lane;
    }
    return NULL;
}

bool lanes_building(const struct arena *arena, uint64_t id)
{
    if (id % ID_STEP >= arena->layout.lanes)
        return false;

    uint64_t first = shared_acquire(&lane_at(arena, id % ID_STEP)->building);
    return first && id >= first;
}

uint64_t lanes_progress(const struct arena *arena, bool big_only)
{
    uint64_t sum = 0;

    for (unsigned number = 0; number < arena->layout.lanes; number++)
        if (!big_only || shared_load(&lane_at(arena, number)->declared))
            sum += shared_load(&lane_at(arena, number)->beat);
    return sum;
}

uint64_t lanes_declared(const struct arena *arena)
{
    uint64_t sum = 0;

    for (unsigned number = 0; number < arena->layout.lanes; number++)
        if (shared_load(&lane_at(arena, number)->owner))
            sum += shared_load(&lane_at(arena, number)->declared);
    return sum;
}

uint64_t lanes_minted(const struct arena *arena)
{
    uint64_t highest = 0;

    for (unsigned number = 0; number < arena->layout.lanes; number++)
        highest = MAX(highest, shared_load(&lane_at(arena, number)->minted));
    return highest;
}

void pins_gather(const struct arena *arena, struct pins *pins)
{
    pins->count = 0;
    for (unsigned number = 0; number < lanes_all(arena); number++) {
        if (!shared_acquire(&lane_at(arena, number)->owner))
            continue;
        for (enum pin pin = 0; pin < PIN_COUNT; pin++) {
            uint32_t segment = (uint32_t)shared_acquire(&lane_at(arena, number)->pin[pin]);

            if (segment)
                pins->segment[pins->count++] = segment;
        }
    }
}
