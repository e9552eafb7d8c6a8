#include "types/set.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/random.h"

enum larder_status set_add(struct collection *it)
{
    const struct text none = text_of(NULL, 0);

    for (size_t i = 0; i < it->job->count && txn_sound(&it->txn); i++) {
        struct text member = member_text(&it->job->given[i]);

        it->answer += table_put(it, &member, &none);
    }
    return LARDER_OK;
}

static uint64_t random_rank(const struct collection *it)
{
    return random_below((uint32_t)it->hashed.count);
}

enum larder_status set_pop(struct collection *it, uint64_t count)
{
    struct entry entry;

    if (count >= it->hashed.count) {
        table_give_all(it, give_name);
        members_shuffle(it->job->members);
        it->emptied = true;
        return LARDER_OK;
    }
    for (; count > 0 && tree_get(&it->hashed, random_rank(it), &entry); count--) {
        give_name(it, &entry);
        table_remove(it, &entry);
    }
    return LARDER_OK;
}

static enum larder_status sample_with_repeats(struct collection *it, uint64_t count)
{
    const struct larder_members *members = it->job->members;
    struct entry entry;

    for (uint64_t i = 0; i < count && tree_get(&it->hashed, random_rank(it), &entry); i++) {
        if (count > LARDER_VALUE_MAX / sizeof *members->at ||
            members->used + count * sizeof *members->at > LARDER_VALUE_MAX)
            return fail(LARDER_TOO_BIG, "so many random members would take over %s; ask for fewer",
                        SIZE_TEXT(LARDER_VALUE_MAX));
        give_name(it, &entry);
    }
    return LARDER_OK;
}

static int by_rank(const void *one, const void *other)
{
    uint32_t first = *(const uint32_t *)one, second = *(const uint32_t *)other;

    return (first > second) - (first < second);
}

/* Draws ranks, and redraws duplicates. Those are few, as count is at most a quarter of the set. */
static void sample_few(struct collection *it, size_t count)
{
    uint32_t *ranks = calloc(count, sizeof *ranks);
    struct entry entry;

    if (!ranks) {
        txn_out_of_memory(&it->txn);
        return;
    }
    for (size_t kept = 0; kept < count;) {
        for (size_t i = kept; i < count; i++)
            ranks[i] = (uint32_t)random_rank(it);
        qsort(ranks, count, sizeof *ranks, by_rank);
        kept = 1;
        for (size_t i = 1; i < count; i++)
            if (ranks[i] != ranks[kept - 1])
                ranks[kept++] = ranks[i];
    }
    for (size_t i = 0; i < count && tree_get(&it->hashed, ranks[i], &entry); i++)
        give_name(it, &entry);
    free(ranks);
}

/* Selection sampling: takes each member with probability (still wanted) / (still left). */
static void sample_many(struct collection *it, uint64_t count)
{
    uint64_t length = it->hashed.count;
    struct entry entry;

    for (uint64_t rank = 0; count > 0 && txn_sound(&it->txn); rank++)
        if (random_below((uint32_t)(length - rank)) < count &&
            tree_get(&it->hashed, rank, &entry)) {
            give_name(it, &entry);
            count--;
        }
}

enum larder_status set_sample(struct collection *it, int64_t count)
{
    if (count == 0 || it->hashed.count == 0)
        return LARDER_OK;
    if (count < 0)
        return sample_with_repeats(it, -(uint64_t)count);
    if ((uint64_t)count <= it->hashed.count / 4)
        sample_few(it, (size_t)count);
    else
        sample_many(it, MIN((uint64_t)count, it->hashed.count));
    members_shuffle(it->job->members);
    return LARDER_OK;
}

enum larder_status set_mark(struct collection *it, struct larder_members *members)
{
    for (size_t i = 0; i < members->count && txn_sound(&it->txn); i++) {
        struct text member = member_text(&members->at[i]);

        members->at[i].reserve[0] = table_has(it, &member) == LARDER_OK;
    }
    return LARDER_OK;
}

void set_keep_marked(struct larder_members *members, bool mark)
{
    size_t kept = 0;

    for (size_t i = 0; i < members->count; i++)
        if (members->at[i].reserve[0] == mark) {
            members->at[kept] = members->at[i];
            members->at[kept++].reserve[0] = 0;
        }
    members->count = kept;
}

static int by_bytes(const void *one, const void *other)
{
    struct text first = member_text(one), second = member_text(other);

    return text_compare(NULL, &first, &second);
}

void set_drop_repeats(struct larder_members *members)
{
    if (members->count > 1)
        qsort(members->at, members->count, sizeof *members->at, by_bytes);
    for (size_t i = 1; i < members->count; i++)
        members->at[i].reserve[0] = by_bytes(&members->at[i - 1], &members->at[i]) == 0;
    set_keep_marked(members, false);
}
