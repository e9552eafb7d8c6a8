/* The calls on all of a key at once. */
#include "types/whole.h"

#include <math.h>

#include "api/collection.h"

static enum larder_status peek_as(struct larder *cache, const void *key, size_t key_len,
                                  enum larder_type type, struct larder_members *members,
                                  struct larder_item *item)
{
    return ON_COLLECTION(cache, key, key_len, NULL, whole_give(it, item), .type = type,
                         .access = ACCESS_LOOK, .members = members);
}

enum larder_status larder_peek_members(struct larder *cache, const void *key, size_t key_len,
                                       struct larder_members *members, struct larder_item *item)
{
    struct larder_item seen = {0};
    enum larder_status status;

    /* The key may get another type between the two reads. */
    do {
        status = larder_peek(cache, key, key_len, NULL, 0, &seen);
        if (status != LARDER_OK)
            return members_finish(members, status);
        if (seen.type == LARDER_STRING)
            return members_finish(members, fail_wrong_type("a collection"));
        status = peek_as(cache, key, key_len, seen.type, members, &seen);
    } while (status == LARDER_WRONG_TYPE);
    if (status == LARDER_OK && item)
        *item = seen;
    return status;
}

static enum larder_status check_whole(const struct whole *whole)
{
    enum larder_when when = whole->options->when;

    if (CHECK_RESERVE(import_options, whole->options) != LARDER_OK)
        return LARDER_INVALID;
    if (when != LARDER_ALWAYS && when != LARDER_IF_ABSENT)
        return fail(LARDER_INVALID,
                    "%d is no condition for an import; give LARDER_ALWAYS or LARDER_IF_ABSENT",
                    (int)when);
    if ((unsigned)whole->type > LARDER_ZSET)
        return fail(LARDER_INVALID, "%d is no type; give an enum larder_type", (int)whole->type);
    if (whole->type == LARDER_STRING && whole->count != 1)
        return fail(LARDER_INVALID, "a string is not %zu members; give it as one", whole->count);
    if (whole->count == 0)
        return fail(LARDER_INVALID, "a collection cannot be empty; delete the key instead");
    for (size_t i = 0; whole->type == LARDER_ZSET && i < whole->count; i++)
        if (isnan(whole->members[i].score))
            return fail(LARDER_INVALID, "a score is NaN; give a number, or an infinity");
    return check_members_given(whole->members, whole->count);
}

static enum larder_status import(struct arena *arena, const struct key *key,
                                 const struct whole *whole)
{
    if (whole->type == LARDER_STRING)
        spill_before(arena, whole->members->length);
    return note_write(arena, key, whole_put(arena, key, whole));
}

enum larder_status larder_import(struct larder *cache, const void *key, size_t key_len,
                                 enum larder_type type, const struct larder_member *members,
                                 size_t count, const struct larder_import_options *options)
{
    static const struct larder_import_options plain;
    const struct whole whole = {type, members, count, options ? options : &plain};
    enum larder_status status = check_whole(&whole);

    if (status != LARDER_OK)
        return status;
    return WRITE_ARENA(cache,
                       count_write(arena, WITH_KEY(key, key_len, import(arena, subject, &whole))));
}
