#include "store/reader_pins.h"

#include "store/chunks.h"
#include "store/orphans.h"

#define READER_PINS 32
#define PIN_TIME SECOND

struct reader_pin_entry {
    uint64_t until; /* When the pin lapses, or 0 if the entry is free. */
    uint64_t kept;  /* Bytes that the cleaner copied only because of this pin. */
    uint64_t kind;
    struct descriptor descriptor;
};

const struct region_spec reader_pins_region = {
    1, PLACE_KEPT, .fixed = READER_PINS * sizeof(struct reader_pin_entry)};

static struct reader_pin_entry *entry_at(const struct arena *arena, unsigned number)
{
    return (struct reader_pin_entry *)arena->region[REGION_READER_PINS] + number;
}

static bool in_force(uint64_t until, uint64_t now)
{
    return until > now && until - now <= 2 * PIN_TIME;
}

void reader_pin_take(struct arena *arena, struct reader_pin *reader_pin, unsigned kind,
                     const struct descriptor *descriptor)
{
    reader_pin_release(arena, reader_pin);
    if (arena->read_only)
        return;

    uint64_t now = clock_now();
    for (unsigned number = 0; number < READER_PINS; number++) {
        struct reader_pin_entry *entry = entry_at(arena, number);
        uint64_t until = shared_load(&entry->until);

        if (!in_force(until, now) &&
            shared_cas(reader_pin_take, &entry->until, until, now + PIN_TIME)) {
            shared_store(reader_pin_kind, &entry->kind, kind);
            shared_write(reader_pin_descriptor, &entry->descriptor, descriptor, sizeof *descriptor);
            *reader_pin = (struct reader_pin){entry, now + PIN_TIME};
            return;
        }
    }
}

void reader_pin_renew(struct reader_pin *reader_pin)
{
    if (!reader_pin->entry)
        return;

    uint64_t until = clock_now() + PIN_TIME;
    if (until - reader_pin->until < PIN_TIME / 4)
        return;
    if (shared_cas(reader_pin_renew, &reader_pin->entry->until, reader_pin->until, until))
        reader_pin->until = until;
    else
        reader_pin->entry = NULL;
}

/* Crash: the bytes are reported twice, which only lengthens one pass of the sweep. */
static void report_kept(struct arena *arena, struct reader_pin_entry *entry)
{
    uint64_t kept = shared_load(&entry->kept);

    if (!kept)
        return;
    orphans_add(arena, kept);
    (void)shared_cas(reader_pin_settle, &entry->kept, kept, 0);
}

void reader_pin_release(struct arena *arena, struct reader_pin *reader_pin)
{
    if (reader_pin->entry &&
        shared_cas(reader_pin_release, &reader_pin->entry->until, reader_pin->until, 0))
        report_kept(arena, reader_pin->entry);
    reader_pin->entry = NULL;
}

bool reader_pins_exist(const struct arena *arena)
{
    for (unsigned number = 0; number < READER_PINS; number++) {
        uint64_t until = shared_load(&entry_at(arena, number)->until);

        if (until && in_force(until, clock_now()))
            return true;
    }
    return false;
}

bool reader_pins_keep(struct arena *arena, const struct record *chunk)
{
    for (unsigned number = 0; number < READER_PINS; number++) {
        struct reader_pin_entry *entry = entry_at(arena, number);
        struct descriptor descriptor;

        if (shared_load(&entry->descriptor.id) != chunk->field[FIELD_OWNER_ID] ||
            !in_force(shared_load(&entry->until), clock_now()))
            continue;
        shared_read(&descriptor, &entry->descriptor, sizeof descriptor);
        if (arena->shapes[shared_load(&entry->kind) % KIND_ITEMS]->reaches(arena, &descriptor,
                                                                           chunk)) {
            shared_add(reader_pin_keep, &entry->kept, chunk->size);
            return true;
        }
    }
    return false;
}

void reader_pins_collect(struct arena *arena)
{
    uint64_t now = clock_now();

    for (unsigned number = 0; number < READER_PINS; number++)
        if (!in_force(shared_load(&entry_at(arena, number)->until), now))
            report_kept(arena, entry_at(arena, number));
}
