#include "types/draw.h"

#include <stdlib.h>
#include <sys/param.h>

static enum larder_status draw_with_repeats(struct collection *it, struct tree *tree, give_fn *give,
                                            uint64_t count)
{
    const struct larder_members *members = it->job->members;
    struct entry entry;

    for (uint64_t i = 0; i < count && tree_get(tree, random_rank(tree), &entry); i++) {
        if (count > LARDER_VALUE_MAX / sizeof *members->at ||
            members->used + count * sizeof *members->at > LARDER_VALUE_MAX)
            return fail(LARDER_TOO_BIG, "so many random members would take over %s; ask for fewer",
                        SIZE_TEXT(LARDER_VALUE_MAX));
        give(it, &entry);
    }
    return LARDER_OK;
}

static int by_rank(const void *one, const void *other)
{
    uint32_t first = *(const uint32_t *)one, second = *(const uint32_t *)other;

    return (first > second) - (first < second);
}

/* Draws ranks, and redraws duplicates. Those are few, as count is at most a quarter of the tree. */
static void draw_few(struct collection *it, struct tree *tree, give_fn *give, size_t count)
{
    uint32_t *ranks = calloc(count, sizeof *ranks);
    struct entry entry;

    if (!ranks) {
        txn_out_of_memory(&it->txn);
        return;
    }
    for (size_t kept = 0; kept < count;) {
        for (size_t i = kept; i < count; i++)
            ranks[i] = (uint32_t)random_rank(tree);
        qsort(ranks, count, sizeof *ranks, by_rank);
        kept = 1;
        for (size_t i = 1; i < count; i++)
            if (ranks[i] != ranks[kept - 1])
                ranks[kept++] = ranks[i];
    }
    for (size_t i = 0; i < count && tree_get(tree, ranks[i], &entry); i++)
        give(it, &entry);
    free(ranks);
}

/* Selection sampling: takes each member with probability (still wanted) / (still left). */
static void draw_many(struct collection *it, struct tree *tree, give_fn *give, uint64_t count)
{
    uint64_t length = tree->count;
    struct entry entry;

    for (uint64_t rank = 0; count > 0 && txn_sound(&it->txn); rank++)
        if (random_below((uint32_t)(length - rank)) < count && tree_get(tree, rank, &entry)) {
            give(it, &entry);
            count--;
        }
}

enum larder_status draw_members(struct collection *it, struct tree *tree, give_fn *give,
                                int64_t count)
{
    if (count == 0 || tree->count == 0)
        return LARDER_OK;
    if (count < 0)
        return draw_with_repeats(it, tree, give, -(uint64_t)count);
    if ((uint64_t)count <= tree->count / 4)
        draw_few(it, tree, give, (size_t)count);
    else
        draw_many(it, tree, give, MIN((uint64_t)count, tree->count));
    members_shuffle(it->job->members);
    return LARDER_OK;
}
