#include "store/orphans.h"

const struct region_spec sweep_control_region = {2, PLACE_KEPT,
                                                 .fixed = sizeof(struct sweep_control)};

void orphans_add(struct arena *arena, uint64_t bytes)
{
    shared_add(orphans_add, &sweep_control(arena)->pending, MIN(bytes, arena_limit(arena)));
    shared_add(orphans_add, &sweep_control(arena)->reports, 1);
}

uint64_t orphans_subtract(uint64_t *count, uint64_t bytes)
{
    for (;;) {
        uint64_t seen = shared_load(count), taken = MIN(seen, bytes);

        if (!taken || shared_cas(orphans_found, count, seen, seen - taken))
            return bytes - taken;
    }
}

void orphans_found(struct arena *arena, uint64_t bytes)
{
    orphans_subtract(&sweep_control(arena)->pending,
                     orphans_subtract(&sweep_control(arena)->remaining, bytes));
}

void orphans_forget(struct arena *arena)
{
    orphans_found(arena, UINT64_MAX);
}

uint64_t orphan_bytes(const struct arena *arena)
{
    return shared_load(&sweep_control(arena)->pending) +
           shared_load(&sweep_control(arena)->remaining);
}
