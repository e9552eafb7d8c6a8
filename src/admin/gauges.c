#include "admin/gauges.h"

#include <sys/param.h>

#include "log/tier.h"
#include "log/usage.h"
#include "near/link.h"
#include "store/orphans.h"

/* Takes up to `wanted` from what is left, so that the parts sum to the size even in a resize. */
static uint64_t portion(uint64_t *left, uint64_t wanted)
{
    wanted = MIN(wanted, *left);
    *left -= wanted;
    return wanted;
}

void gauges_read(struct arena *arena, struct larder_stats *stats)
{
    uint64_t left = arena_size(arena);
    struct usage usage;

    log_usage(arena, &usage);

    /* Chunks that await the sweep are dead already. */
    uint64_t orphans = MIN(orphan_bytes(arena), usage.live);
    stats->size_bytes = left;
    stats->items = usage.items;
    /* Each item has an index slot too. */
    stats->item_bytes = usage.live - orphans + usage.items * sizeof(uint64_t);
    stats->payload_bytes = portion(&left, usage.payload - MIN(orphans, usage.payload));
    stats->dead_bytes = portion(&left, usage.dead + orphans);
    stats->free_bytes = portion(&left, usage.free);
    stats->overhead_bytes = left;

    stats->disk_size_bytes = tier_size(arena);
    stats->disk_used_bytes = MIN(shared_load(&tier_of(arena)->file.filled), stats->disk_size_bytes);
    stats->disk_items = usage.stubs;

    enum larder_link_state link = link_state(arena);
    stats->followed = link != LARDER_LINK_NONE;
    stats->link_up = link == LARDER_LINK_UP;
}
