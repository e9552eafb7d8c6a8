#include "near/link.h"

#include "store/write.h"

#define PREFIXES_MAX 32
#define PREFIX_BYTES 128
#define NAME_BYTES 256

/* What is followed. Each text ends with a zero byte. */
struct upstream {
    uint64_t bound_ms;
    uint32_t database, prefix_count;
    char prefixes[PREFIXES_MAX][PREFIX_BYTES];
    char name[NAME_BYTES];
};

struct link {
    uint64_t follower; /* The token of the process that renews the link, or 0. */
    struct upstream upstream;
};

_Static_assert(LARDER_PREFIXES_MAX == PREFIXES_MAX && LARDER_PREFIX_MAX + 1 == PREFIX_BYTES &&
                   LARDER_UPSTREAM_MAX + 1 == NAME_BYTES,
               "other public limits need a new version of the region");

const struct region_spec link_region = {1, PLACE_FIXED, .fixed = sizeof(struct link)};

static struct link *link_of(const struct arena *arena)
{
    return arena->region[REGION_LINK];
}

enum larder_link_state link_state(const struct arena *arena)
{
    uint64_t gate = arena_gate(arena);

    if (!(gate & GATE_TIMED))
        return LARDER_LINK_NONE;
    return gate_in_time(gate) && gate_fresh(arena, gate) ? LARDER_LINK_UP : LARDER_LINK_DOWN;
}

static bool starts_with(const char *key, size_t length, const char *prefix)
{
    for (size_t i = 0; i < PREFIX_BYTES - 1; i++) {
        char wanted = shared_load(&prefix[i]);

        if (!wanted)
            break;
        if (i == length || key[i] != wanted)
            return false;
    }
    return true;
}

bool link_covers(const struct arena *arena, uint32_t database, const void *key, size_t length)
{
    const struct upstream *upstream = &link_of(arena)->upstream;
    uint32_t count = shared_load(&upstream->prefix_count);

    if (shared_load(&upstream->database) != database)
        return false;
    for (uint32_t i = 0; i < MIN(count, PREFIXES_MAX); i++)
        if (starts_with(key, length, upstream->prefixes[i]))
            return true;
    return count == 0;
}

static bool alive(const struct arena *arena, uint64_t follower)
{
    return follower && liveness_alive(&arena->liveness, follower);
}

/*
 * A follower may be writing the upstream, or have died doing so, so the copy is bounded and
 * terminated.
 */
void link_upstream(const struct arena *arena, struct larder_upstream *upstream)
{
    const struct upstream *stored = &link_of(arena)->upstream;

    *upstream = (struct larder_upstream){
        .database = shared_load(&stored->database),
        .prefix_count = MIN(shared_load(&stored->prefix_count), PREFIXES_MAX),
        .bound_ms = shared_load(&stored->bound_ms),
    };
    shared_read(upstream->name, stored->name, NAME_BYTES - 1);
    for (size_t i = 0; i < PREFIXES_MAX; i++)
        shared_read(upstream->prefixes[i], stored->prefixes[i], PREFIX_BYTES - 1);
}

void link_describe(const struct arena *arena, struct larder_link *link)
{
    uint64_t follower = shared_load(&link_of(arena)->follower);

    *link = (struct larder_link){.state = link_state(arena)};
    if (link->state == LARDER_LINK_NONE)
        return;
    link->follower = alive(arena, follower) ? liveness_pid(follower) : 0;
    link_upstream(arena, &link->upstream);
}

/*
 * Becomes the follower, unless another is alive.
 *
 * Crash: the time limit runs out, and the next follower takes the dead one's place.
 */
static enum larder_status claim(struct arena *arena)
{
    uint64_t *follower = &link_of(arena)->follower, seen;
    enum larder_status status = arena_need_token(arena);

    if (status != LARDER_OK)
        return status;
    do {
        seen = shared_load(follower);
        if (seen != arena_token(arena) && alive(arena, seen))
            return fail(LARDER_EXISTS,
                        "process %d follows the cache, and there can be only one follower; end "
                        "that process first",
                        liveness_pid(seen));
    } while (!shared_cas(link_claim, follower, seen, arena_token(arena)));
    return LARDER_OK;
}

static bool is_ours(const struct arena *arena)
{
    return arena_token(arena) && shared_load(&link_of(arena)->follower) == arena_token(arena);
}

/* Crash: a torn upstream behind a link that is down. The next follower rewrites all of it. */
void link_configure(struct arena *arena, const struct larder_upstream *upstream)
{
    struct upstream stored = {.bound_ms = upstream->bound_ms,
                              .database = upstream->database,
                              .prefix_count = upstream->prefix_count};

    memcpy(stored.prefixes, upstream->prefixes, sizeof stored.prefixes);
    memcpy(stored.name, upstream->name, sizeof stored.name);
    gate_lapse(arena);
    shared_write(link_configure, &link_of(arena)->upstream, &stored, sizeof stored);
}

enum larder_status link_follow(struct arena *arena, const struct larder_upstream *upstream)
{
    enum larder_status status = claim(arena);

    if (status == LARDER_OK)
        link_configure(arena, upstream);
    return status;
}

/* Crash: between the new time limit and the clear, a link that is still down. */
enum larder_status link_renew(struct arena *arena, uint64_t sent)
{
    if (!is_ours(arena))
        return LARDER_CHANGED;

    uint64_t bound_ms = shared_load(&link_of(arena)->upstream.bound_ms);
    uint64_t until = sent + MIN(bound_ms, LARDER_BOUND_MS_MAX) * MILLISECOND;
    if (until <= clock_now())
        return LARDER_MISS;
    gate_extend(arena, until);
    if (arena_gate(arena) & GATE_LAPSED) {
        store_clear_lifting(arena, GATE_LAPSED);
        count_shared(arena, LARDER_STAT_link_starts, 1);
    }
    return LARDER_OK;
}

enum larder_status link_lost(struct arena *arena)
{
    if (!is_ours(arena))
        return LARDER_CHANGED;
    gate_lapse(arena);
    return LARDER_OK;
}

enum larder_status link_unfollow(struct arena *arena)
{
    enum larder_status status = claim(arena);

    if (status != LARDER_OK)
        return status;
    if (arena_gate(arena) & GATE_TIMED)
        store_clear_lifting(arena, GATE_TIMED | GATE_LAPSED);
    else
        status = LARDER_MISS;
    link_resign(arena);
    return status;
}

void link_resign(struct arena *arena)
{
    if (is_ours(arena))
        shared_release(link_resign, &link_of(arena)->follower, 0);
}
