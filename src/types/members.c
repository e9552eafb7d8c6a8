#include "types/members.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/array.h"
#include "base/random.h"

static bool reserve_one_more(struct larder_members *members, size_t bytes)
{
    struct larder_member *at =
        array_reserve(members->at, &members->capacity, members->count + 1, sizeof *at);

    if (!at)
        return false;
    members->at = at;

    void *storage = array_reserve(members->storage, &members->room, members->used + bytes, 1);
    if (!storage)
        return false;
    members->storage = storage;
    return true;
}

/* Adds a member, and returns where to copy its bytes, or NULL. A value follows their NUL. */
static char *append(struct larder_members *members, size_t length, const struct text *value,
                    double score)
{
    size_t bytes = length + 1 + (value ? value->length + 1 : 0);

    if (!reserve_one_more(members, bytes))
        return NULL;

    char *start = (char *)members->storage + members->used;
    members->at[members->count++] = (struct larder_member){.length = length,
                                                           .value = value ? "" : NULL,
                                                           .value_len = value ? value->length : 0,
                                                           .score = score,
                                                           .reserve = {members->used}};
    members->used += bytes;
    start[length] = start[bytes - 1] = '\0';
    return start;
}

void members_add(struct larder_members *members, struct txn *txn, const struct text *bytes,
                 const struct text *value, double score)
{
    char *start = txn_sound(txn) ? append(members, bytes->length, value, score) : NULL;

    if (!start) {
        txn_out_of_memory(txn);
        return;
    }
    text_copy(txn, bytes, start);
    if (value)
        text_copy(txn, value, start + bytes->length + 1);
}

bool members_add_copy(struct larder_members *members, const struct larder_member *member)
{
    char *start = append(members, member->length, NULL, 0);

    if (start)
        memcpy(start, member->bytes, member->length);
    return start;
}

static void swap(struct larder_members *members, size_t one, size_t other)
{
    struct larder_member member = members->at[one];

    members->at[one] = members->at[other];
    members->at[other] = member;
}

void members_reverse(struct larder_members *members)
{
    for (size_t i = 0; i < members->count / 2; i++)
        swap(members, i, members->count - 1 - i);
}

void members_shuffle(struct larder_members *members)
{
    for (size_t left = members->count; left > 1; left--)
        swap(members, left - 1, random_below((uint32_t)left));
}

enum larder_status members_finish(struct larder_members *members, enum larder_status status)
{
    if (status != LARDER_OK)
        members_clear(members);
    for (size_t i = 0; i < members->count; i++) {
        struct larder_member *member = &members->at[i];
        const char *start = (const char *)members->storage + member->reserve[0];

        member->bytes = start;
        if (member->value)
            member->value = start + member->length + 1;
        member->reserve[0] = 0;
    }
    return status;
}

void members_free(struct larder_members *members)
{
    free(members->at);
    free(members->storage);
    *members = (struct larder_members){0};
}
