#include "tree/patch.h"

#include "reclaim/write.h"
#include "tree/txn.h"

/* The id and the hint of an inner row lie this far apart. */
#define HINT_OFFSET 12

/* Adds the patched copies, leaf first, and gives the new root's id, or 0. */
static uint64_t copy_path(struct write *write, uint64_t owner, const struct glance_path *path,
                          const void *value, size_t length)
{
    unsigned char node[NODE_MAX];
    uint64_t id = 0;

    for (const struct glance_step *step = path->step + path->depth; step-- > path->step;) {
        size_t size = step->stored.length;
        uint32_t hint = txn_hint(write);

        if (size > NODE_MAX)
            return 0;
        shared_read(node, sighting_body(write->arena, &step->stored), size);
        if (!sighting_intact(write->arena, &step->stored))
            return 0;
        if (id) {
            memcpy(node + step->offset, &id, sizeof id);
            memcpy(node + step->offset + HINT_OFFSET, &hint, sizeof hint);
        } else if (bytes_equal(node + step->offset, value, length)) {
            return 0;
        } else {
            bytes_copy(node + step->offset, value, length);
        }

        enum larder_status status = plain_add_chunk(write, owner, node, size, &id);
        if (status == LARDER_MISS)
            status = write_chunk(write, owner, node, size, 0, &id);
        if (status != LARDER_OK)
            return 0;
    }
    return id;
}

FAST_PATH bool tree_patch(struct write *write, struct glance *member, const void *value,
                          size_t length)
{
    struct record draft = write->found.record;
    struct descriptor descriptor = record_descriptor(&draft);
    struct glance_path path;
    uint64_t retired_bytes = 0;

    path.depth = 0;
    for (unsigned ordinal = 1; ordinal <= 4; ordinal++)
        txn_prefetch_draft(write, ordinal);
    if (glance_tree(write->arena, descriptor.id, descriptor.root[0], member, &path) != LARDER_OK ||
        member->value_len != length || !snapshot_unchanged(write->arena, &write->found))
        return false;
    chunks_begin(write, draft.field[FIELD_DEADLINE], descriptor.bytes);
    if (!(descriptor.root[0] = copy_path(write, descriptor.id, &path, value, length)))
        return false;

    for (unsigned i = 0; i < path.depth; i++)
        retired_bytes += chunk_bytes(path.step[i].stored.length);
    chunks_note_orphan_bytes(write, retired_bytes);
    draft.field[FIELD_TOKEN] = 0;
    draft.body = (const unsigned char *)&descriptor;
    draft.body_len = sizeof descriptor;
    if (write_put(write, &draft) != LARDER_OK)
        return false;
    for (unsigned i = 0; i < path.depth; i++)
        chunk_mark_sighted_dead(write, path.step[i].id, &path.step[i].stored);
    return true;
}
