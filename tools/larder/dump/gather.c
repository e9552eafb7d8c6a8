#include "dump/gather.h"

#include <stdlib.h>

/* In a cache, every member takes at least this besides its texts. */
enum { MEMBER_OVERHEAD_MIN = 3 };

char *gather_text(struct gathering *value, uint64_t length)
{
    uint64_t start = value->bytes;

    value->bytes += length;
    value->whole = value->whole && length <= value->limit &&
                   value->bytes + value->count * MEMBER_OVERHEAD_MIN <= value->limit;
    if (!value->whole)
        return NULL;
    buffer_reserve(&value->texts, value->bytes);
    return value->texts.bytes + start;
}

static struct larder_member *members_of(const struct gathering *value)
{
    return (struct larder_member *)value->members.bytes;
}

void gather_member(struct gathering *value, uint64_t length, uint64_t value_len, double score)
{
    value->count++;
    if (!value->whole)
        return;
    buffer_reserve(&value->members, value->count * sizeof(struct larder_member));
    members_of(value)[value->count - 1] =
        (struct larder_member){.length = length, .value_len = value_len, .score = score};
}

/* The texts move as they grow, so the members get their pointers last. */
const struct larder_member *gathered_members(struct gathering *value)
{
    const char *at = value->texts.bytes;

    for (size_t i = 0; i < value->count; i++) {
        struct larder_member *member = &members_of(value)[i];

        member->bytes = at;
        member->value = at + member->length;
        at += member->length + member->value_len;
    }
    return members_of(value);
}

void gathering_free(struct gathering *value)
{
    free(value->members.bytes);
    free(value->texts.bytes);
}
