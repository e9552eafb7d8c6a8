#include "log/expiry_histogram.h"

#include <sys/param.h>

#include "base/clock.h"

#define BINS 256

static const unsigned sixteenths[EXPIRY_STEPS] = EXPIRY_SIXTEENTHS;

/* Four bins to each doubling of the time after the first deadline. */
static unsigned bin_of(uint64_t after)
{
    unsigned top = 63 - (unsigned)__builtin_clzll(after | 4);

    return (top - 2) * 4 + (unsigned)(after >> (top - 2));
}

static void note_step(struct segment *entry, unsigned step, uint64_t time)
{
    shared_store(expiry_histogram_note, &entry->expired_by[step], time);
}

/* Items that were all given one TTL within a short time need no walk. They expire together. */
static bool fill_if_alike(struct segment *entry, uint64_t first)
{
    uint64_t last = shared_load(&entry->expired_by[EXPIRY_LAST]), now = clock_now();
    bool alike =
        last >= first && first > now && last - first <= (first - now) / 64 && last != UINT64_MAX;

    for (unsigned step = 1; step < EXPIRY_STEPS; step++)
        note_step(entry, step, alike ? first : 0);
    return alike;
}

/*
 * Each time is the earliest in its bin, so a segment may seem expired early but never late.
 * Cleaning it early drops the first records to expire, and the rest are measured again, more
 * finely.
 */
bool expiry_histogram_fill(struct arena *arena, uint32_t segment)
{
    struct segment *entry = segment_at(arena, segment);
    uint64_t first = shared_load(&entry->expired_by[0]);

    if (!first)
        return false;
    if (fill_if_alike(entry, first))
        return true;

    uint64_t bytes[BINS] = {0}, earliest[BINS] = {0};
    bool timed_value = false;
    struct walk walk;
    for (walk_start(&walk, arena, segment); walk_next(&walk, arena);) {
        uint64_t deadline = walk.record.field[FIELD_DEADLINE];

        if (deadline < first)
            continue;
        timed_value |= record_is_item(&walk.record) || record_has_stale_value(&walk.record);

        unsigned bin = bin_of(deadline - first);
        if (!bytes[bin] || deadline < earliest[bin])
            earliest[bin] = deadline;
        /* Chunks have no deadlines of their own. */
        bytes[bin] += walk.record.size;
        if (record_is_head(&walk.record))
            bytes[bin] += MIN(record_descriptor(&walk.record).bytes, segment_bytes(arena));
    }

    uint64_t written = volume_bytes(entry->written), sum = 0;
    for (unsigned bin = 0, step = 1; bin < BINS; bin++) {
        sum += bytes[bin];
        for (; step < EXPIRY_STEPS && sum && sum * 16 >= written * sixteenths[step]; step++)
            note_step(entry, step, earliest[bin]);
    }
    return timed_value;
}

uint64_t expiry_histogram_bytes(const struct segment *entry, uint64_t written, uint64_t now,
                                uint64_t *until)
{
    unsigned step = 0;

    while (step < EXPIRY_STEPS && due(shared_load(&entry->expired_by[step]), now))
        step++;
    if (step < EXPIRY_STEPS && shared_load(&entry->expired_by[step]))
        *until = MIN(*until, shared_load(&entry->expired_by[step]));
    return step ? written * sixteenths[step - 1] / 16 + 8 : 0;
}
