#include "store/overlay.h"

#include "base/array.h"

enum larder_status private_record_set(struct private_record *copy, const struct record *record)
{
    if (record->body != copy->body || !copy->body) {
        unsigned char *body = array_reserve(copy->body, &copy->capacity, record->body_len + 1, 1);

        if (!body)
            return fail(LARDER_NO_MEMORY, "the heap has no room for the transaction's value");
        copy->body = body;
        shared_read(body, record->body, record->body_len);
    }
    copy->live = true;
    copy->record = *record;
    copy->record.key = NULL;
    copy->record.body = copy->body;
    copy->record.rest = NULL;
    return LARDER_OK;
}

/* Location 0 is in the header's block, whose version never changes. */
bool overlay_read(const struct arena *arena, const struct overlay *overlay,
                  struct snapshot *snapshot)
{
    *snapshot = (struct snapshot){.version = shared_load(segment_version(arena, 0))};
    if (overlay->now.live)
        snapshot->record = overlay->now.record;
    return overlay->now.live;
}

enum larder_status overlay_put(struct overlay *overlay, const struct record *draft, bool shrinks)
{
    enum larder_status status = private_record_set(&overlay->now, draft);

    if (status != LARDER_OK)
        return status;
    overlay->changed = true;
    overlay->grows |= !shrinks;
    overlay->unpacked &= draft->kind != LARDER_STRING;
    return LARDER_OK;
}

void overlay_remove(struct overlay *overlay)
{
    overlay->changed = true;
    overlay->now.live = overlay->unpacked = false;
}
