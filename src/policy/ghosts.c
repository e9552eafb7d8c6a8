#include "policy/ghosts.h"

#include <sys/param.h>

const struct region_spec ghosts_region = {1, PLACE_FIXED, .fixed = CACHE_LINE, .share = 128};

bool ghost_take(struct arena *arena, uint64_t hash, struct ghost_hit *found)
{
    uint16_t *entry = ghost_entry(arena, hash), ghost = shared_load(entry);
    uint16_t line[GHOSTS_PER_LINE];
    unsigned in_queue[QUEUES] = {0};

    if (ghost != ghost_of(hash, ghost & 1))
        return false;
    shared_store(ghost_take, entry, 0);

    shared_read(line, (const char *)entry - (uintptr_t)entry % CACHE_LINE, sizeof line);
    for (size_t i = 0; i < GHOSTS_PER_LINE; i++)
        in_queue[line[i] & 1] += line[i] != 0;
    found->queue = ghost & 1;
    found->alike = in_queue[found->queue] + 1;
    found->others = MAX(in_queue[!found->queue], 1);
    return true;
}

void ghosts_fit(struct arena *arena, uint64_t items)
{
    uint64_t *lines = &policy_control(arena)->ghost_lines, now = shared_load(lines);
    uint64_t wanted =
        MIN(items / GHOSTS_PER_LINE + 1, region_bytes(arena, REGION_GHOSTS) / CACHE_LINE);

    if (wanted > now + now / 4 || wanted < now - now / 4)
        shared_store(ghosts_fit, lines, wanted);
}
