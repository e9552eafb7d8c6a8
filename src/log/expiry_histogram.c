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
            shared_store(expiry_histogram_note, &entry->expired_by[step], earliest[bin]);
    }
    return timed_value;
}

uint64_t expiry_histogram_bytes(const struct segment *entry, uint64_t written, uint64_t now)
{
    unsigned step = 0;

    while (step < EXPIRY_STEPS && due(shared_load(&entry->expired_by[step]), now))
        step++;
    return step ? written * sixteenths[step - 1] / 16 + 8 : 0;
}
