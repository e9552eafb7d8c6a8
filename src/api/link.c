/* The calls of larder/link.h. */
#include <inttypes.h>

#include "api/handle.h"
#include "near/link.h"
#include "near/read_through.h"

/* The link is checked again once a spilled value is back. If it cannot come, the server has it. */
static ALWAYS_INLINE enum larder_status get(struct arena *arena, uint32_t database,
                                            const struct key *key, const struct buffer *buffer,
                                            struct larder_ticket *ticket)
{
    enum larder_status status = near_get(arena, database, key, buffer, ticket);

    if (caa_likely(status != ON_DISK))
        return status;
    spill_if_due(arena);
    return load_for_write(arena, key) == AGAIN ? AGAIN : LARDER_MISS;
}

enum larder_status larder_near_get(struct larder *cache, uint32_t database, const void *key,
                                   size_t key_len, void *buf, size_t buf_size, size_t *value_len,
                                   struct larder_ticket *ticket)
{
    struct larder_item item = {0};
    const struct buffer buffer = {buf, buf_size, &item};

    *ticket = (struct larder_ticket){0};
    if (key_len > LARDER_KEY_MAX)
        return LARDER_MISS;

    /*
     * A ticket is a lease, so this makes a removed cache again, which the follower then moves to.
     * A handle that creates on writing leaves that to the follower's start.
     */
    bool creates = !cache->request.read_only && cache->request.creation != LARDER_CREATE_ON_WRITE;
    enum larder_status status = WITH_INTENT(
        cache, creates ? INTENT_WRITE : INTENT_READ,
        WITH_KEY(key, key_len,
                 count_read(arena, subject, get(arena, database, subject, &buffer, ticket))));
    if (value_len && (status == LARDER_OK || status == LARDER_SHORT_BUFFER))
        *value_len = item.length;
    return status;
}

/* A fill with nothing to cache is sampled as a delete. */
static enum larder_status fill(struct arena *arena, const struct key *key, const void *value,
                               size_t length, int64_t pttl, const struct larder_ticket *ticket)
{
    enum larder_status status = near_fill(arena, key, value, length, pttl, ticket);

    if (status != LARDER_CHANGED)
        sample_write(arena, key);
    return status;
}

enum larder_status larder_near_fill(struct larder *cache, const void *key, size_t key_len,
                                    const void *value, size_t value_len, int64_t pttl,
                                    const struct larder_ticket *ticket)
{
    if (CHECK_RESERVE(ticket, ticket) != LARDER_OK)
        return LARDER_INVALID;
    if (cache->is_view)
        return view_refuse();
    return CHANGE_KEY(cache, key, key_len, fill(arena, subject, value, value_len, pttl, ticket));
}

static enum larder_status invalidate(struct arena *arena, const struct key *key)
{
    if (near_invalidate(arena, key))
        sample_write(arena, key);
    return LARDER_OK;
}

enum larder_status larder_invalidate(struct larder *cache, const void *key, size_t key_len)
{
    enum larder_status status = handle_writable(cache);

    if (status != LARDER_OK || key_len > LARDER_KEY_MAX)
        return status;
    return IN_ARENA(cache, WITH_KEY(key, key_len, invalidate(arena, subject)));
}

static enum larder_status describe(struct arena *arena, struct larder_link *link)
{
    link_describe(arena, link);
    if (attachment_of(arena)->legacy.file)
        legacy_describe_link(&attachment_of(arena)->legacy, link);
    return LARDER_OK;
}

enum larder_status larder_link(struct larder *cache, struct larder_link *link)
{
    return DESCRIBE_ARENA(cache, describe(arena, link));
}

static enum larder_status check_upstream(const struct larder_upstream *upstream)
{
    if (CHECK_RESERVE(upstream, upstream) != LARDER_OK)
        return LARDER_INVALID;
    if (upstream->bound_ms < LARDER_BOUND_MS_MIN || upstream->bound_ms > LARDER_BOUND_MS_MAX)
        return fail(LARDER_INVALID, "a bound of %" PRIu64 " ms is out of range; give %d to %d ms",
                    upstream->bound_ms, LARDER_BOUND_MS_MIN, LARDER_BOUND_MS_MAX);
    if (upstream->prefix_count > LARDER_PREFIXES_MAX)
        return fail(LARDER_INVALID,
                    "%u prefixes are over the limit of %d; give shorter, common ones",
                    upstream->prefix_count, LARDER_PREFIXES_MAX);

    bool terminated = memchr(upstream->name, '\0', sizeof upstream->name);
    for (uint32_t i = 0; i < upstream->prefix_count; i++)
        terminated = terminated && memchr(upstream->prefixes[i], '\0', LARDER_PREFIX_MAX + 1);
    if (!terminated)
        return fail(LARDER_INVALID,
                    "the upstream's name or a prefix has no terminator; shorten it");
    return LARDER_OK;
}

enum larder_status larder_follow(struct larder *cache, const struct larder_upstream *upstream)
{
    struct larder_upstream complete = *upstream;

    if (!complete.bound_ms)
        complete.bound_ms = LARDER_BOUND_MS;

    enum larder_status status = check_upstream(&complete);
    return status == LARDER_OK ? WRITE_ARENA(cache, link_follow(arena, &complete)) : status;
}

uint64_t larder_link_clock(void)
{
    return clock_now();
}

enum larder_status larder_link_renew(struct larder *cache, uint64_t sent)
{
    if (sent > clock_now())
        return fail(LARDER_INVALID, "the ping's time is still to come; use larder_link_clock()");
    return IN_ARENA(cache, link_renew(arena, sent));
}

enum larder_status larder_link_lost(struct larder *cache)
{
    return IN_ARENA(cache, link_lost(arena));
}

enum larder_status larder_unfollow(struct larder *cache)
{
    return IN_ARENA(cache, link_unfollow(arena));
}
