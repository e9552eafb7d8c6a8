#include "types/set.h"

#include <stdlib.h>

#include "types/draw.h"

enum larder_status set_add(struct collection *it)
{
    const struct text none = text_of(NULL, 0);

    for (size_t i = 0; i < it->job->count && txn_sound(&it->txn); i++) {
        struct text member = member_text(&it->job->given[i]);

        it->answer += table_put(it, &member, &none);
    }
    return LARDER_OK;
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
    for (; count > 0 && tree_get(&it->hashed, random_rank(&it->hashed), &entry); count--) {
        give_name(it, &entry);
        table_remove(it, &entry);
    }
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
