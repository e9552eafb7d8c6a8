/* The calls on hashes. */
#include "api/collection.h"
#include "api/member.h"
#include "types/draw.h"
#include "types/hash.h"

enum larder_status larder_hset(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *fields, size_t count, uint64_t *added)
{
    if (count == 1 && member_overwrite_quickly(cache, key, key_len, fields)) {
        if (added)
            *added = 0;
        return LARDER_OK;
    }
    return ON_COLLECTION(cache, key, key_len, added, hash_set(it), .type = LARDER_HASH,
                         .access = ACCESS_WRITE, .given = fields, .count = count);
}

enum larder_status larder_hsetnx(struct larder *cache, const void *key, size_t key_len,
                                 const void *field, size_t field_len, const void *value,
                                 size_t value_len)
{
    const struct larder_member given = {
        .bytes = field, .length = field_len, .value = value, .value_len = value_len};

    return ON_COLLECTION(cache, key, key_len, NULL, hash_set_if_absent(it), .type = LARDER_HASH,
                         .access = ACCESS_WRITE, .given = &given, .count = 1);
}

static __attribute__((noinline)) enum larder_status get_slowly(struct larder *cache,
                                                               const void *key, size_t key_len,
                                                               struct text field, void *buf,
                                                               size_t buf_size, size_t *value_len)
{
    return ON_COLLECTION(cache, key, key_len, value_len, hash_get(it, &field, buf, buf_size),
                         .type = LARDER_HASH, .access = ACCESS_READ);
}

enum larder_status larder_hget(struct larder *cache, const void *key, size_t key_len,
                               const void *field, size_t field_len, void *buf, size_t buf_size,
                               size_t *value_len)
{
    enum larder_status status = buf ? member_read_quickly(cache, key, key_len, LARDER_HASH, field,
                                                          field_len, buf, buf_size, value_len)
                                    : AGAIN;

    return caa_likely(status != AGAIN) ? status
                                       : get_slowly(cache, key, key_len, text_of(field, field_len),
                                                    buf, buf_size, value_len);
}

enum larder_status larder_hmget(struct larder *cache, const void *key, size_t key_len,
                                const struct larder_member *fields, size_t count,
                                struct larder_members *found)
{
    return ON_COLLECTION(cache, key, key_len, NULL, hash_get_given(it), .type = LARDER_HASH,
                         .access = ACCESS_READ, .given = fields, .count = count, .members = found);
}

enum larder_status larder_hdel(struct larder *cache, const void *key, size_t key_len,
                               const struct larder_member *fields, size_t count, uint64_t *removed)
{
    return ON_COLLECTION(cache, key, key_len, removed, table_remove_given(it), .type = LARDER_HASH,
                         .access = ACCESS_SHRINK, .given = fields, .count = count);
}

enum larder_status larder_hexists(struct larder *cache, const void *key, size_t key_len,
                                  const void *field, size_t field_len)
{
    const struct text name = text_of(field, field_len);

    return call_has(cache, key, key_len, LARDER_HASH, &name);
}

enum larder_status larder_hlen(struct larder *cache, const void *key, size_t key_len,
                               uint64_t *length)
{
    return call_length(cache, key, key_len, LARDER_HASH, ACCESS_READ, length);
}

enum larder_status larder_hincrby(struct larder *cache, const void *key, size_t key_len,
                                  const void *field, size_t field_len, int64_t delta,
                                  int64_t *result)
{
    const struct larder_member given = {.bytes = field, .length = field_len};
    int64_t sum = 0;
    enum larder_status status =
        ON_COLLECTION(cache, key, key_len, NULL, hash_incr(it, delta, &sum), .type = LARDER_HASH,
                      .access = ACCESS_WRITE, .given = &given, .count = 1);

    if (status == LARDER_OK && result)
        *result = sum;
    return status;
}

enum larder_status larder_hgetall(struct larder *cache, const void *key, size_t key_len,
                                  struct larder_members *fields)
{
    return ON_COLLECTION(cache, key, key_len, NULL, table_give_all(it, give_name_and_value),
                         .type = LARDER_HASH, .access = ACCESS_READ, .members = fields);
}

enum larder_status larder_hkeys(struct larder *cache, const void *key, size_t key_len,
                                struct larder_members *fields)
{
    return ON_COLLECTION(cache, key, key_len, NULL, table_give_all(it, give_name),
                         .type = LARDER_HASH, .access = ACCESS_READ, .members = fields);
}

enum larder_status larder_hrandfield(struct larder *cache, const void *key, size_t key_len,
                                     int64_t count, struct larder_members *fields)
{
    return ON_COLLECTION(cache, key, key_len, NULL,
                         draw_members(it, &it->hashed, give_name_and_value, count),
                         .type = LARDER_HASH, .access = ACCESS_READ, .members = fields);
}

enum larder_status larder_hscan(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *cursor, uint64_t count, struct larder_members *fields)
{
    return ON_COLLECTION(cache, key, key_len, cursor,
                         table_scan(it, *cursor, count, give_name_and_value), .type = LARDER_HASH,
                         .access = ACCESS_LOOK, .members = fields);
}
