#include "log/usage.h"

void log_usage(struct arena *arena, struct usage *usage)
{
    uint32_t end = log_end(arena), epoch = arena_epoch(arena);

    *usage = (struct usage){0};
    for (uint32_t segment = arena->layout.first_segment; segment < end; segment++) {
        const struct segment *entry = segment_at(arena, segment);
        uint64_t state = segment_state(arena, segment);

        if (state_phase(state) == PHASE_FREE)
            usage->free += segment_bytes(arena);
        if (!state_holds_records(state))
            continue;

        uint64_t dead = shared_acquire(&entry->dead), written = shared_load(&entry->written);
        if (segment_epoch(arena, segment) != epoch)
            dead = written;

        uint64_t bytes = MIN(volume_bytes(written), segment_bytes(arena));
        uint64_t live = less(bytes, volume_bytes(dead));
        uint64_t items = less(volume_items(written), volume_items(dead));
        usage->items += items;
        usage->stubs += state & STATE_STUBS ? items : 0;
        usage->payload += MIN(less(volume_payload(written), volume_payload(dead)), live);
        usage->live += live;
        usage->dead += bytes - live;
        if (state_phase(state) == PHASE_OPEN || state & STATE_LOOSE)
            usage->free += segment_bytes(arena) - bytes;
    }
}
