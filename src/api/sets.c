/* The calls on sets. */
#include "api/collection.h"
#include "types/draw.h"
#include "types/set.h"

enum larder_status larder_sadd(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *members, size_t count, uint64_t *added)
{
    return ON_COLLECTION(cache, key, key_len, added, set_add(it), .type = LARDER_SET,
                         .access = ACCESS_WRITE, .given = members, .count = count);
}

enum larder_status larder_srem(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *members, size_t count, uint64_t *removed)
{
    return ON_COLLECTION(cache, key, key_len, removed, table_remove_given(it), .type = LARDER_SET,
                         .access = ACCESS_SHRINK, .given = members, .count = count);
}

enum larder_status larder_sismember(struct larder *cache, const void *key, size_t key_len,
                                    const void *member, size_t member_len)
{
    const struct text name = text_of(member, member_len);

    return call_has(cache, key, key_len, LARDER_SET, &name);
}

enum larder_status larder_scard(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *length)
{
    return call_length(cache, key, key_len, LARDER_SET, ACCESS_READ, length);
}

enum larder_status larder_smembers(struct larder *cache, const void *key, size_t key_len,
                                   struct larder_members *members)
{
    return ON_COLLECTION(cache, key, key_len, NULL, table_give_all(it, give_name),
                         .type = LARDER_SET, .access = ACCESS_READ, .members = members);
}

enum larder_status larder_spop(struct larder *cache, const void *key, size_t key_len,
                               uint64_t count, struct larder_members *popped)
{
    return ON_COLLECTION(cache, key, key_len, NULL, set_pop(it, count), .type = LARDER_SET,
                         .access = ACCESS_SHRINK, .members = popped);
}

enum larder_status larder_srandmember(struct larder *cache, const void *key, size_t key_len,
                                      int64_t count, struct larder_members *members)
{
    return ON_COLLECTION(cache, key, key_len, NULL, draw_members(it, &it->hashed, give_name, count),
                         .type = LARDER_SET, .access = ACCESS_READ, .members = members);
}

enum larder_status larder_sscan(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *cursor, uint64_t count, struct larder_members *members)
{
    return ON_COLLECTION(cache, key, key_len, cursor, table_scan(it, *cursor, count, give_name),
                         .type = LARDER_SET, .access = ACCESS_LOOK, .members = members);
}

static enum larder_status mark(struct larder *cache, const void *key, size_t key_len,
                               struct larder_members *members)
{
    return ON_COLLECTION(cache, key, key_len, NULL, set_mark(it, members), .type = LARDER_SET,
                         .access = ACCESS_READ);
}

/*
 * Starts from the members of keys[base]. With `has`, keeps those that every other key has, and
 * otherwise those that no other key has.
 */
static enum larder_status sift(struct larder *cache, const struct larder_member *keys, size_t count,
                               size_t base, bool has, struct larder_members *members)
{
    enum larder_status status = check_members_given(keys, count);

    members_clear(members);
    if (status != LARDER_OK || count == 0)
        return status;
    status = larder_smembers(cache, keys[base].bytes, keys[base].length, members);
    for (size_t i = 0; status == LARDER_OK && i < count; i++) {
        if (i == base)
            continue;
        status = mark(cache, keys[i].bytes, keys[i].length, members);
        set_keep_marked(members, has);
    }
    return status == LARDER_OK ? status : members_finish(members, status);
}

enum larder_status larder_sinter(struct larder *cache, const struct larder_member *keys,
                                 size_t count, struct larder_members *members)
{
    uint64_t least = UINT64_MAX, length;
    size_t smallest = 0;

    for (size_t i = 0; i < count; i++)
        if (call_length(cache, keys[i].bytes, keys[i].length, LARDER_SET, ACCESS_LOOK, &length) ==
                LARDER_OK &&
            length < least) {
            least = length;
            smallest = i;
        }
    return sift(cache, keys, count, smallest, true, members);
}

enum larder_status larder_sdiff(struct larder *cache, const struct larder_member *keys,
                                size_t count, struct larder_members *members)
{
    return sift(cache, keys, count, 0, false, members);
}

enum larder_status larder_sunion(struct larder *cache, const struct larder_member *keys,
                                 size_t count, struct larder_members *members)
{
    enum larder_status status = check_members_given(keys, count);
    struct larder_members part = {0};

    members_clear(members);
    for (size_t i = 0; status == LARDER_OK && i < count; i++) {
        status = larder_smembers(cache, keys[i].bytes, keys[i].length, &part);
        for (size_t j = 0; status == LARDER_OK && j < part.count; j++)
            if (!members_add_copy(members, &part.at[j]))
                status = fail_heap();
    }
    members_free(&part);
    members_finish(members, status);
    set_drop_repeats(members);
    return status;
}
