/* The calls on lists. */
#include "api/collection.h"
#include "types/list.h"

static enum larder_status push(struct larder *cache, const void *key, size_t key_len,
                               enum side side, const struct larder_member *elements, size_t count,
                               uint64_t *length)
{
    return ON_COLLECTION(cache, key, key_len, length, list_push(it, side), .type = LARDER_LIST,
                         .access = ACCESS_WRITE, .given = elements, .count = count);
}

enum larder_status larder_lpush(struct larder *cache, const void *key, size_t key_len,
                                const struct larder_member *elements, size_t count,
                                uint64_t *length)
{
    return push(cache, key, key_len, LEFT, elements, count, length);
}

enum larder_status larder_rpush(struct larder *cache, const void *key, size_t key_len,
                                const struct larder_member *elements, size_t count,
                                uint64_t *length)
{
    return push(cache, key, key_len, RIGHT, elements, count, length);
}

static enum larder_status pop(struct larder *cache, const void *key, size_t key_len, enum side side,
                              uint64_t count, struct larder_members *popped)
{
    return ON_COLLECTION(cache, key, key_len, NULL, list_pop(it, side, count), .type = LARDER_LIST,
                         .access = ACCESS_SHRINK, .members = popped);
}

enum larder_status larder_lpop(struct larder *cache, const void *key, size_t key_len,
                               uint64_t count, struct larder_members *popped)
{
    return pop(cache, key, key_len, LEFT, count, popped);
}

enum larder_status larder_rpop(struct larder *cache, const void *key, size_t key_len,
                               uint64_t count, struct larder_members *popped)
{
    return pop(cache, key, key_len, RIGHT, count, popped);
}

enum larder_status larder_llen(struct larder *cache, const void *key, size_t key_len,
                               uint64_t *length)
{
    return call_length(cache, key, key_len, LARDER_LIST, ACCESS_READ, length);
}

enum larder_status larder_lindex(struct larder *cache, const void *key, size_t key_len,
                                 int64_t index, void *buf, size_t buf_size, size_t *element_len)
{
    return ON_COLLECTION(cache, key, key_len, element_len, list_get(it, index, buf, buf_size),
                         .type = LARDER_LIST, .access = ACCESS_READ);
}

enum larder_status larder_lset(struct larder *cache, const void *key, size_t key_len, int64_t index,
                               const void *element, size_t element_len)
{
    const struct larder_member given = {.bytes = element, .length = element_len};

    return ON_COLLECTION(cache, key, key_len, NULL, list_set(it, index), .type = LARDER_LIST,
                         .access = ACCESS_WRITE, .given = &given, .count = 1);
}

enum larder_status larder_lrange(struct larder *cache, const void *key, size_t key_len,
                                 int64_t start, int64_t stop, struct larder_members *elements)
{
    return ON_COLLECTION(cache, key, key_len, NULL, list_give(it, collection_run(it, start, stop)),
                         .type = LARDER_LIST, .access = ACCESS_READ, .members = elements);
}

enum larder_status larder_ltrim(struct larder *cache, const void *key, size_t key_len,
                                int64_t start, int64_t stop)
{
    return ON_COLLECTION(cache, key, key_len, NULL, list_trim(it, collection_run(it, start, stop)),
                         .type = LARDER_LIST, .access = ACCESS_SHRINK);
}

enum larder_status larder_lrem(struct larder *cache, const void *key, size_t key_len, int64_t count,
                               const void *element, size_t element_len, uint64_t *removed)
{
    const struct text unwanted = text_of(element, element_len);

    return ON_COLLECTION(cache, key, key_len, removed, list_remove_equal(it, &unwanted, count),
                         .type = LARDER_LIST, .access = ACCESS_SHRINK);
}

enum larder_status larder_linsert(struct larder *cache, const void *key, size_t key_len, bool after,
                                  const void *pivot, size_t pivot_len, const void *element,
                                  size_t element_len, uint64_t *length)
{
    const struct larder_member given = {.bytes = element, .length = element_len};
    const struct text sought = text_of(pivot, pivot_len);
    uint64_t total = 0;
    enum larder_status status =
        ON_COLLECTION(cache, key, key_len, NULL, list_insert(it, &sought, after, &total),
                      .type = LARDER_LIST, .access = ACCESS_WRITE, .given = &given, .count = 1);

    if ((status == LARDER_OK || status == LARDER_MISS) && length)
        *length = total;
    return status;
}

enum larder_status larder_lscan(struct larder *cache, const void *key, size_t key_len,
                                uint64_t *cursor, uint64_t count, struct larder_members *elements)
{
    return ON_COLLECTION(cache, key, key_len, cursor, list_scan(it, *cursor, count),
                         .type = LARDER_LIST, .access = ACCESS_LOOK, .members = elements);
}
