#include "types/verify.h"

#include "tree/shape.h"
#include "types/elements.h"
#include "types/zset.h"

/* Checks a small collection. A lookup stops at the first match, so it would miss a duplicate. */
static const char *verify_leaf(struct collection *it, struct tree *tree)
{
    struct entry one, other;

    for (uint64_t rank = 0; rank < tree->count && tree_get(tree, rank, &one); rank++) {
        if (one.name.blob | one.value.blob)
            return "it is small, but has a long member";
        for (uint64_t earlier = 0; earlier < rank && tree_get(tree, earlier, &other); earlier++)
            if (text_equal(&it->txn, &one.name, &other.name))
                return "it has a member twice";
    }
    return NULL;
}

static const char *verify_members(struct collection *it)
{
    struct entry entry;

    for (uint64_t rank = 0; rank < it->hashed.count && tree_get(&it->hashed, rank, &entry);
         rank++) {
        if (entry.order != table_order_of(it, &entry.name))
            return "a member is not where a lookup would go";
        if (it->job->type == LARDER_ZSET && !zset_agrees(it, &entry))
            return "its two trees disagree on a member's score";
    }
    return NULL;
}

static const char *verify_elements(struct collection *it)
{
    uint64_t blobs = 0;
    struct entry entry;

    for (uint64_t rank = 0; rank < collection_length(it) && elements_get(it, rank, &entry); rank++)
        blobs += entry.value.blob && elements_find_owner(it, &entry);
    return blobs == it->hashed.count ? NULL : "its long elements and their owners do not match";
}

static const char *verify(struct collection *it)
{
    enum larder_type type = it->job->type;
    uint64_t length = collection_length(it), bytes = 0;
    const char *fault = tree_verify(&it->hashed, &bytes);

    if (fault || (fault = tree_verify(&it->ordered, &bytes)))
        return fault;
    if (bytes != it->descriptor.bytes)
        return "its chunks do not add up to its size";
    if (collection_length(it) != length ||
        (type == LARDER_ZSET && !it->small && it->hashed.count != length))
        return "its members do not add up to its length";
    if (type == LARDER_LIST)
        return verify_elements(it);
    fault = it->small ? verify_leaf(it, type == LARDER_ZSET ? &it->ordered : &it->hashed) : NULL;
    return fault ? fault : verify_members(it);
}

const char *collection_verify(struct arena *arena, const struct snapshot *snapshot)
{
    const struct job job = {.type = snapshot->record.kind, .access = ACCESS_LOOK};
    struct collection it;

    collection_begin(&it, arena, NULL, &job);
    collection_unpack(&it, arena, job.type, &snapshot->record);

    const char *fault = txn_sound(&it.txn) ? verify(&it) : NULL;
    txn_end(&it.txn);
    if (it.txn.status == LARDER_NO_MEMORY)
        return "the heap has no room to check it";
    return fault || txn_sound(&it.txn) ? fault : "a part of it is missing or malformed";
}
