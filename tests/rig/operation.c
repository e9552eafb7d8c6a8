#include "rig/operation.h"

static struct operation operations[256];
static size_t count;

void operation_add(struct operation operation)
{
    REQUIRE(count < COUNT(operations));
    operations[count++] = operation;
}

const struct operation *operation_named(const char *text)
{
    size_t length = strcspn(text, " ");

    for (size_t i = 0; i < count; i++)
        if (strncmp(operations[i].name, text, length) == 0 && !operations[i].name[length])
            return &operations[i];
    ck_abort_msg("there is no operation %.*s", (int)length, text);
    return operations;
}

const struct operation *operation_draw(unsigned wanted, unsigned unwanted)
{
    for (;;) {
        const struct operation *operation = &operations[world_below(count)];

        if (operation->traits & wanted && !(operation->traits & unwanted))
            return operation;
    }
}

unsigned operation_draw_family(void)
{
    for (;;) {
        unsigned families = operation_draw(FAMILIES, 0)->traits & FAMILIES;

        if (__builtin_popcount(families) == 1)
            return families;
    }
}

enum larder_status saw(struct act *act, enum larder_status status, const void *bytes, size_t size)
{
    if (status == LARDER_OK)
        act->seen = XXH3_64bits_withSeed(bytes, size, act->seen);
    return status;
}

enum larder_status saw_item(struct act *act, enum larder_status status,
                            const struct larder_item *item, const void *value)
{
    if (status != LARDER_OK)
        return status;

    uint64_t lifetime = (item->ttl_ms > 0) + (item->ttl_ms > BRIEF_MS);
    uint64_t facts[] = {item->type, item->flags, item->length, item->note, lifetime};
    saw(act, status, facts, sizeof facts);
    /* A rate limit's bytes are times, which differ from run to run. */
    return value && item->flags != LARDER_FLAGS_RATE ? saw(act, status, value, item->length)
                                                     : status;
}
