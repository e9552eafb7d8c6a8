#include "log/tier.h"

#define OVERDUE (100 * MILLISECOND) /* A healthy disk's slowest writes take a third of this. */
#define PAUSE_MIN SECOND
#define PAUSE_MAX (30 * SECOND)

const struct region_spec tier_region = {1, PLACE_KEPT, .fixed = sizeof(struct tier)};

_Static_assert(sizeof(struct stub) == STUB_BYTES, "a stub has no padding");
_Static_assert(LARDER_DISK_SIZE_MAX < LAP, "an offset fits its bits");

bool tier_lost(const struct arena *arena, uint64_t position, uint64_t length)
{
    uint64_t behind = (shared_acquire(&tier_of(arena)->file.head) - position) & ~ON_DISK_MARK;

    return behind - 1 >= LAP || position % LAP + length > tier_size(arena);
}

void tier_forget(const struct arena *arena)
{
    struct tier_file *file = &tier_of(arena)->file;
    uint64_t head;

    do
        head = shared_load(&file->head);
    while (!shared_cas(tier_forget, &file->head, head,
                       (head - head % LAP + 2 * LAP + DISK_BLOCK) & ~ON_DISK_MARK));
    shared_store(tier_empty, &file->filled, 0);
}

uint64_t tier_value_max(const struct arena *arena)
{
    return MIN(tier_size(arena) / 4, LARDER_DISK_VALUE_MAX);
}

bool record_is_spillable(const struct arena *arena, const struct record *record)
{
    if (record->kind != LARDER_STRING || !record_is_item(record))
        return false;
    if (record_is_head(record)) {
        uint64_t length = record_descriptor(record).length;

        return length >= SPILL_MIN && length <= tier_value_max(arena);
    }
    return record->body_len >=
               (record->options & OPTION_COMPRESSED ? SPILL_MIN_PACKED : SPILL_MIN) &&
           tier_size(arena);
}

bool tier_takes_writes(const struct arena *arena)
{
    const struct tier *tier = tier_of(arena);

    if (!tier_size(arena))
        return false;

    uint64_t since = shared_load(&tier->unanswered);
    if (!since)
        return true;

    uint64_t now = clock_now(), pause = less(shared_load(&tier->retry_at), now);
    return now - since < OVERDUE || !pause || pause > PAUSE_MAX;
}

/*
 * A hung disk looks the same as a writer that was stopped or killed. So one more write is let
 * through after a second, and then at longer and longer intervals, until one ends.
 */
void tier_write_begins(const struct arena *arena)
{
    struct tier *tier = tier_of(arena);
    uint64_t now = clock_now(), since = shared_load(&tier->unanswered);

    if (!since)
        shared_store(tier_await, &tier->unanswered, since = now);
    shared_store(tier_pause, &tier->retry_at,
                 now + MIN(MAX(3 * less(now, since), PAUSE_MIN), PAUSE_MAX));
}

/* A write that fails has held nobody up, so the next comes soon. */
void tier_write_ends(const struct arena *arena, bool succeeded)
{
    struct tier *tier = tier_of(arena);
    uint64_t now = succeeded ? 0 : clock_now();

    if (!succeeded)
        shared_store(tier_pause, &tier->retry_at, now + OVERDUE);
    shared_store(tier_answer, &tier->unanswered, less(now, OVERDUE));
}
