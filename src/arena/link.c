#include "arena/link.h"

#include <sys/param.h>

const struct region_spec upstream_region = {1, PLACE_FIXED,
                                            .fixed = sizeof(struct larder_upstream)};

static struct larder_upstream *upstream_of(const struct arena *arena)
{
    return arena->region[REGION_UPSTREAM];
}

uint64_t link_gate(const struct arena *arena)
{
    for (;;) {
        uint64_t gate = arena_gate(arena), down = gate | GATE_LINK_DOWN;

        if (!gate_is_up(gate) || link_fresh(arena, gate))
            return gate;
        if (arena->read_only ? arena_gate(arena) == gate
                             : shared_cas(link_lapse, &arena_header(arena)->gate, gate, down))
            return down;
    }
}

enum larder_link_state link_state(const struct arena *arena)
{
    uint64_t gate = arena_gate(arena);

    if (!(gate & GATE_FOLLOWED))
        return LARDER_LINK_NONE;
    return gate_is_up(gate) && link_fresh(arena, gate) ? LARDER_LINK_UP : LARDER_LINK_DOWN;
}

static bool starts_with(const char *key, size_t length, const char *prefix)
{
    for (size_t i = 0; i < LARDER_PREFIX_MAX; i++) {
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
    const struct larder_upstream *upstream = upstream_of(arena);
    uint32_t count = shared_load(&upstream->prefix_count);

    if (shared_load(&upstream->database) != database)
        return false;
    for (uint32_t i = 0; i < MIN(count, LARDER_PREFIXES_MAX); i++)
        if (starts_with(key, length, upstream->prefixes[i]))
            return true;
    return count == 0;
}

static bool alive(const struct arena *arena, uint64_t follower)
{
    return follower && liveness_alive(&arena->liveness, follower);
}

/* A follower may be writing the upstream, or have died doing so, so the copy is made safe. */
void link_upstream(const struct arena *arena, struct larder_upstream *upstream)
{
    shared_read(upstream, upstream_of(arena), sizeof *upstream);
    upstream->name[LARDER_UPSTREAM_MAX] = '\0';
    upstream->prefix_count = MIN(upstream->prefix_count, LARDER_PREFIXES_MAX);
    for (size_t i = 0; i < LARDER_PREFIXES_MAX; i++)
        upstream->prefixes[i][LARDER_PREFIX_MAX] = '\0';
}

void link_describe(const struct arena *arena, struct larder_link *link)
{
    uint64_t follower = shared_load(&arena_header(arena)->follower);

    *link = (struct larder_link){.state = link_state(arena)};
    if (link->state == LARDER_LINK_NONE)
        return;
    link->follower = alive(arena, follower) ? liveness_pid(follower) : 0;
    link_upstream(arena, &link->upstream);
}

/* Crash: a dead follower, whose heartbeat runs out and whose place the next one takes. */
enum larder_status link_claim(struct arena *arena)
{
    uint64_t *follower = &arena_header(arena)->follower, seen;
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

void link_lower(struct arena *arena)
{
    uint64_t *gate = &arena_header(arena)->gate, seen;

    do
        seen = shared_load(gate);
    while (!shared_cas(link_lower, gate, seen, seen | GATE_FOLLOWED | GATE_LINK_DOWN));
}

/* Crash: a torn upstream behind a link that is down. The next follower writes it whole. */
void link_configure(struct arena *arena, const struct larder_upstream *upstream)
{
    shared_write(link_configure, upstream_of(arena), upstream, sizeof *upstream);
}

/* A lapse that no reader has met is marked first, or the new heartbeat would hide it. */
bool link_beat(struct arena *arena, uint64_t sent)
{
    uint64_t bound_ms = shared_load(&upstream_of(arena)->bound_ms);
    uint64_t until = sent + MIN(bound_ms, LARDER_BOUND_MS_MAX) * MILLISECOND;

    if (until <= clock_now())
        return false;
    link_gate(arena);
    shared_release(link_beat, &arena_header(arena)->heartbeat, until);
    return true;
}

void link_resign(struct arena *arena)
{
    shared_release(link_resign, &arena_header(arena)->follower, 0);
}
