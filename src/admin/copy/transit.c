#include "admin/copy/transit.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/shared.h"

#define LENGTHS (2 * sizeof(uint32_t))
#define STEP_WORK 256           /* A step's cache misses cost as much as copying these bytes. */
#define REPORT_WORK (512 << 10) /* About a millisecond. */

enum larder_status transit_extend(struct transit *item, size_t bytes, unsigned char **added)
{
    unsigned char *contents =
        array_reserve(item->contents, &item->capacity, item->length + bytes, 1);

    if (!contents)
        return fail_copy_heap();
    item->contents = contents;
    *added = item->contents + item->length;
    item->length += bytes;
    return LARDER_OK;
}

enum larder_status transit_add_member(struct transit *item, uint32_t name_len, uint32_t value_len,
                                      unsigned char **texts)
{
    enum larder_status status = transit_extend(item, LENGTHS + name_len + value_len, texts);

    if (status != LARDER_OK)
        return status;
    memcpy(*texts, (const uint32_t[]){name_len, value_len}, LENGTHS);
    *texts += LENGTHS;
    item->members++;
    return LARDER_OK;
}

const unsigned char *transit_member(const unsigned char *start, struct transit_member *member)
{
    memcpy(&member->name_len, start, sizeof member->name_len);
    memcpy(&member->value_len, start + sizeof member->name_len, sizeof member->value_len);
    member->name = start + LENGTHS;
    member->value = member->name + member->name_len;
    return member->value + member->value_len;
}

enum larder_status pace_step(struct pace *pace, size_t bytes)
{
    pace->work += STEP_WORK + bytes;
    if (pace->work >= REPORT_WORK && !pace->cancelled) {
        pace->work = 0;
        pace->cancelled = pace->progress && !pace->progress(pace->arg);
    }
    return pace->cancelled ? fail(LARDER_CHANGED, "the copy of the cache was cancelled; try again")
                           : LARDER_OK;
}

static int by_sequence(const void *one, const void *other)
{
    const struct aged_segment *a = one, *b = other;

    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

void segments_sort(struct aged_segment *segments, size_t count)
{
    qsort(segments, count, sizeof *segments, by_sequence);
}
