/* The calls of larder/leases.h. */
#include "api/handle.h"
#include "types/lease.h"

enum larder_status larder_lease(struct larder *cache, const void *key, size_t key_len, void *buf,
                                size_t buf_size, const struct larder_lease_options *options,
                                struct larder_item *item)
{
    static const struct larder_lease_options plain;
    const struct buffer buffer = {buf, buf_size, item};

    return WRITE_KEY(cache, key, key_len,
                     count_read(arena, subject,
                                lease_take(arena, subject, options ? options : &plain, &buffer)));
}

enum larder_status larder_release(struct larder *cache, const void *key, size_t key_len,
                                  uint64_t token)
{
    return WRITE_KEY(cache, key, key_len, lease_release(arena, subject, token));
}

/* The computations that this thread is inside, innermost first. */
static __thread const struct computation {
    uint64_t arena_id;
    const void *key;
    size_t key_len;
    const struct computation *outer;
} * computing;

static bool inside(const struct computation *wanted)
{
    for (const struct computation *at = computing; at; at = at->outer)
        if (at->arena_id == wanted->arena_id && at->key_len == wanted->key_len &&
            (at->key_len == 0 || memcmp(at->key, wanted->key, at->key_len) == 0))
            return true;
    return false;
}

enum larder_status larder_fetch(struct larder *cache, const void *key, size_t key_len, void *buf,
                                size_t buf_size, size_t *value_len, larder_compute_fn *compute,
                                void *arg, uint64_t ttl_ms,
                                const struct larder_lease_options *options)
{
    struct computation this = {arena_header(handle_arena(cache))->identity.id, key, key_len,
                               computing};
    struct larder_item item = {0};
    size_t unwanted, *length = value_len ? value_len : &unwanted;

    if (inside(&this))
        return compute(arg, buf, buf_size, length);

    enum larder_status status = larder_lease(cache, key, key_len, buf, buf_size, options, &item);
    bool leased = status == LARDER_MISS;
    if (!leased && status != LARDER_FULL && status != LARDER_BUSY) {
        *length = item.length;
        return status;
    }

    computing = &this;
    *length = 0;
    status = compute(arg, buf, buf_size, length);
    computing = this.outer;
    if (status == LARDER_OK && *length > buf_size)
        status = LARDER_SHORT_BUFFER;

    struct larder_put_options fill = {
        .when = LARDER_IF_LEASED, .ttl_ms = ttl_ms, .token = item.token};
    if (leased &&
        (status != LARDER_OK || larder_put(cache, key, key_len, buf, *length, &fill) != LARDER_OK))
        larder_release(cache, key, key_len, item.token);
    return status;
}
