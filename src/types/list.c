#include "types/list.h"

#include "types/elements.h"

#define SCANNING (UINT64_C(1) << 63) /* Keeps a cursor from being 0. */

enum larder_status list_push(struct collection *it, enum side side)
{
    for (size_t i = 0; i < it->job->count && txn_sound(&it->txn); i++) {
        struct text element = member_text(&it->job->given[i]);

        elements_insert(it, side == LEFT ? 0 : collection_length(it), &element);
    }
    return collection_answer(it, collection_length(it));
}

static bool give(struct collection *it, uint64_t rank)
{
    struct entry entry;

    if (elements_get(it, rank, &entry))
        members_add(it->job->members, &it->txn, &entry.value, NULL, 0);
    return txn_sound(&it->txn);
}

enum larder_status list_give(struct collection *it, struct run run)
{
    for (uint64_t i = 0; i < run.count && give(it, run.first + i);)
        i++;
    return LARDER_OK;
}

enum larder_status list_pop(struct collection *it, enum side side, uint64_t count)
{
    struct run run = collection_end_run(it, side, count);

    if (!it->exists)
        return LARDER_MISS;
    list_give(it, run);
    if (side == RIGHT)
        members_reverse(it->job->members);
    it->emptied = run.count == collection_length(it);
    if (!it->emptied)
        elements_remove(it, run);
    return LARDER_OK;
}

/* Turns a user's index into a rank. An index out of range gives the length or more. */
static uint64_t rank_of(const struct collection *it, int64_t index)
{
    return (uint64_t)index + (index < 0 ? collection_length(it) : 0);
}

enum larder_status list_get(struct collection *it, int64_t index, void *buf, size_t size)
{
    uint64_t rank = rank_of(it, index);
    struct entry entry;

    if (rank >= collection_length(it) || !elements_get(it, rank, &entry))
        return LARDER_MISS;
    return collection_copy(it, &entry.value, buf, size);
}

enum larder_status list_set(struct collection *it, int64_t index)
{
    struct text element = member_text(it->job->given);
    uint64_t rank = rank_of(it, index);

    if (!it->exists)
        return LARDER_MISS;
    if (rank >= collection_length(it))
        return fail(LARDER_INVALID, "the index is out of range; give one within the list's length");
    elements_remove(it, (struct run){rank, 1});
    elements_insert(it, rank, &element);
    return LARDER_OK;
}

enum larder_status list_trim(struct collection *it, struct run kept)
{
    uint64_t end = kept.first + kept.count;

    it->emptied = kept.count == 0;
    if (it->emptied)
        return LARDER_OK;
    elements_remove(it, (struct run){end, collection_length(it) - end});
    if (txn_sound(&it->txn))
        elements_remove(it, (struct run){0, kept.first});
    return LARDER_OK;
}

static bool equal_at(struct collection *it, uint64_t rank, const struct text *element)
{
    struct entry entry;

    return elements_get(it, rank, &entry) && text_equal(&it->txn, &entry.value, element);
}

enum larder_status list_remove_equal(struct collection *it, const struct text *element,
                                     int64_t count)
{
    uint64_t most = count < 0 ? -(uint64_t)count : count > 0 ? (uint64_t)count : UINT64_MAX;

    for (uint64_t passed = 0;
         passed < collection_length(it) && it->answer < most && txn_sound(&it->txn);) {
        uint64_t rank = count < 0 ? collection_length(it) - 1 - passed : passed;

        if (equal_at(it, rank, element)) {
            elements_remove(it, (struct run){rank, 1});
            it->answer++;
        } else {
            passed++;
        }
    }
    return LARDER_OK;
}

enum larder_status list_insert(struct collection *it, const struct text *pivot, bool after,
                               uint64_t *length)
{
    struct text element = member_text(it->job->given);

    *length = collection_length(it);
    for (uint64_t rank = 0; rank < *length && txn_sound(&it->txn); rank++)
        if (equal_at(it, rank, pivot)) {
            elements_insert(it, rank + after, &element);
            ++*length;
            return LARDER_OK;
        }
    return LARDER_MISS;
}

/* A cursor is origin + rank in 63 bits. If its element has been popped, the rank is negative. */
enum larder_status list_scan(struct collection *it, uint64_t cursor, uint64_t count)
{
    const struct larder_members *members = it->job->members;
    uint64_t origin = elements_origin(it), rank = (cursor - origin) & ~SCANNING;

    if (cursor == 0 || rank >= SCANNING / 2)
        rank = 0;
    while (rank < collection_length(it) && give(it, rank++))
        if (!it->small && rank < collection_length(it) &&
            (members->count >= count || members->used >= SCAN_BYTES))
            return collection_answer(it, (origin + rank) | SCANNING);
    return LARDER_OK;
}
