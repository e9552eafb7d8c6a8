#include "store/holds.h"

#include "store/pieces.h"
#include "store/sweep.h"

#define HOLDS 32
#define HOLD_TIME SECOND

struct hold_entry {
    uint64_t until; /* 0 if it is free. */
    uint64_t kept;  /* Bytes that were copied for its sake alone. */
    uint64_t kind;
    struct whole whole;
};

const struct region_spec holds_region = {1, PLACE_KEPT, .fixed = HOLDS * sizeof(struct hold_entry)};

static struct hold_entry *entry_at(const struct arena *arena, unsigned number)
{
    return (struct hold_entry *)arena->region[REGION_HOLDS] + number;
}

static bool in_force(uint64_t until, uint64_t now)
{
    return until > now && until - now <= 2 * HOLD_TIME;
}

void hold_take(struct arena *arena, struct hold *hold, unsigned kind, const struct whole *whole)
{
    hold_release(arena, hold);
    if (arena->read_only)
        return;

    uint64_t now = clock_now();
    for (unsigned number = 0; number < HOLDS; number++) {
        struct hold_entry *entry = entry_at(arena, number);
        uint64_t until = shared_load(&entry->until);

        if (!in_force(until, now) && shared_cas(hold_take, &entry->until, until, now + HOLD_TIME)) {
            shared_store(hold_kind, &entry->kind, kind);
            shared_write(hold_whole, &entry->whole, whole, sizeof *whole);
            *hold = (struct hold){entry, now + HOLD_TIME};
            return;
        }
    }
}

void hold_renew(struct hold *hold)
{
    if (!hold->entry)
        return;

    uint64_t until = clock_now() + HOLD_TIME;
    if (until - hold->until < HOLD_TIME / 4)
        return;
    if (shared_cas(hold_renew, &hold->entry->until, hold->until, until))
        hold->until = until;
    else
        hold->entry = NULL;
}

/* Crash: the bytes are owed twice, which only lengthens one pass of the sweep. */
static void owe_kept(struct arena *arena, struct hold_entry *entry)
{
    uint64_t kept = shared_load(&entry->kept);

    if (!kept)
        return;
    sweep_owe(arena, kept);
    (void)shared_cas(hold_settle, &entry->kept, kept, 0);
}

void hold_release(struct arena *arena, struct hold *hold)
{
    if (hold->entry && shared_cas(hold_release, &hold->entry->until, hold->until, 0))
        owe_kept(arena, hold->entry);
    hold->entry = NULL;
}

bool holds_keep(struct arena *arena, const struct record *piece)
{
    for (unsigned number = 0; number < HOLDS; number++) {
        struct hold_entry *entry = entry_at(arena, number);
        struct whole whole;

        if (shared_load(&entry->whole.id) != piece->field[FIELD_OWNER_ID] ||
            !in_force(shared_load(&entry->until), clock_now()))
            continue;
        shared_read(&whole, &entry->whole, sizeof whole);
        if (arena->shapes[shared_load(&entry->kind) % KIND_ITEMS]->reaches(arena, &whole, piece)) {
            shared_add(hold_keep, &entry->kept, piece->size);
            return true;
        }
    }
    return false;
}

void holds_collect(struct arena *arena)
{
    uint64_t now = clock_now();

    for (unsigned number = 0; number < HOLDS; number++)
        if (!in_force(shared_load(&entry_at(arena, number)->until), now))
            owe_kept(arena, entry_at(arena, number));
}
