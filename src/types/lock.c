#include "types/lock.h"

#include "reclaim/write.h"
#include "waits/waits.h"

#define GROUPS 256
#define SHARE 16          /* Locks take at most this fraction of the cache. */
#define GROUP_OVERHEAD 32 /* A record's header, note, key and slot. */
#define HOLDS_MAX 511

struct hold {
    uint64_t name;     /* Its hash. Two names with one hash would only wait for each other. */
    uint64_t holder;   /* A process's token. */
    uint64_t deadline; /* Or 0. */
    uint64_t fence;
};

/* A private copy of a group's holds that have not run out. */
struct holds {
    uint64_t now, last_fence;
    size_t count;
    struct hold at[HOLDS_MAX];
};

/* One call. */
struct request {
    uint64_t name, fence, ttl_ms;
    enum { TAKE, RELEASE, RENEW, ADD } verb;
    uint64_t busy_until; /* After LARDER_EXISTS: the deadline of the hold that is in the way. */
};

static size_t holds_allowed(const struct arena *arena)
{
    uint64_t bytes = MIN(arena_size(arena) / SHARE / GROUPS - GROUP_OVERHEAD, body_max(arena));

    return MIN(bytes / sizeof(struct hold), HOLDS_MAX);
}

/* The hash's low bits choose the stripe, so others choose the group. */
static uint8_t group_number(const struct key *name)
{
    return (uint8_t)(name->hash >> 16);
}

/*
 * The record is NULL if the group has never been written. Read the clock before looking it up, or a
 * hold that was extended meanwhile could seem to have run out.
 */
static void read_holds(struct holds *holds, const struct record *group)
{
    size_t stored = group ? MIN(group->body_len / sizeof(struct hold), HOLDS_MAX) : 0;

    holds->last_fence = group ? group->field[FIELD_NOTE] : 0;
    holds->count = 0;
    for (size_t i = 0; i < stored; i++) {
        struct hold *hold = &holds->at[holds->count];

        shared_read(hold, group->body + i * sizeof *hold, sizeof *hold);
        holds->count += !due(hold->deadline, holds->now);
    }
}

static struct hold *find_hold(struct holds *holds, uint64_t name)
{
    for (struct hold *hold = holds->at; hold < holds->at + holds->count; hold++)
        if (hold->name == name)
            return hold;
    return NULL;
}

static void drop_hold(struct holds *holds, struct hold *hold)
{
    *hold = holds->at[--holds->count];
}

static bool alive(const struct arena *arena, uint64_t token)
{
    return token == arena_token(arena) || liveness_alive(&arena->liveness, token);
}

/* Each of a process's handles has its own token. */
static bool is_own(const struct arena *arena, const struct hold *hold)
{
    return hold->holder && (hold->holder == arena_token(arena) || liveness_is_own(hold->holder));
}

/* Checking liveness takes a system call, so this is done only when the group is full. */
static void drop_dead(const struct arena *arena, struct holds *holds)
{
    uint64_t living = 0;

    for (size_t i = holds->count; i-- > 0;) {
        if (holds->at[i].holder == living || alive(arena, holds->at[i].holder))
            living = holds->at[i].holder;
        else
            drop_hold(holds, &holds->at[i]);
    }
}

static enum larder_status add_hold(const struct arena *arena, struct holds *holds,
                                   struct request *request)
{
    struct hold *rival = find_hold(holds, request->name);

    if (rival && alive(arena, rival->holder)) {
        request->busy_until = rival->deadline;
        return LARDER_EXISTS;
    }
    if (rival)
        drop_hold(holds, rival);
    if (holds->count >= holds_allowed(arena))
        drop_dead(arena, holds);
    if (holds->count >= holds_allowed(arena))
        return fail(LARDER_FULL, "too many locks are held for a cache of this size; release some, "
                                 "give them shorter lifetimes, or raise the size");
    request->fence = holds->last_fence = MAX(holds->last_fence + 1, clock_date_ns());
    holds->at[holds->count++] = (struct hold){
        request->name, arena_token(arena),
        request->ttl_ms ? clock_after(holds->now, request->ttl_ms) : 0, request->fence};
    return LARDER_OK;
}

static enum larder_status change_hold(const struct arena *arena, struct holds *holds,
                                      const struct request *request)
{
    struct hold *hold = find_hold(holds, request->name);

    if (!hold || hold->fence != request->fence || !is_own(arena, hold))
        return fail(LARDER_NOT_HELD,
                    "this process does not hold the lock: it was released, its lifetime ran out, "
                    "or the cache was removed; treat the work that it guarded as unprotected, and "
                    "take it again");
    if (request->verb == RELEASE)
        drop_hold(holds, hold);
    else if (request->verb == RENEW)
        hold->deadline = request->ttl_ms ? clock_after(holds->now, request->ttl_ms) : 0;
    else if (hold->deadline)
        hold->deadline = clock_after(hold->deadline, request->ttl_ms);
    return LARDER_OK;
}

static enum larder_status attempt(struct write *write, struct request *request)
{
    struct holds holds;

    write->space = SPACE_LOCKS;
    holds.now = clock_now();
    read_holds(&holds, store_look(write) ? &write->found.record : NULL);

    enum larder_status status = request->verb == TAKE ? add_hold(write->arena, &holds, request)
                                                      : change_hold(write->arena, &holds, request);
    if (status != LARDER_OK)
        return status;

    struct record draft = {.kind = KIND_LOCKS,
                           .body = (const unsigned char *)holds.at,
                           .body_len = (uint32_t)(holds.count * sizeof *holds.at),
                           .field[FIELD_NOTE] = holds.last_fence};
    /* Workers may need a lock in order to empty a full cache. So few add up to under 24 KiB. */
    write->shrinks = request->verb != TAKE || holds.count <= 2;
    status = write_put(write, &draft);
    /* A new lifetime may be shorter than the one that waiters are sleeping through. */
    if (status == LARDER_OK && request->verb != TAKE)
        wake(write->arena, request->name);
    return status;
}

static enum larder_status run(struct arena *arena, const struct key *name, struct request *request)
{
    uint8_t number = group_number(name);
    struct key group = key_make(arena, &number, sizeof number);
    struct write write;

    request->name = name->hash;
    return RUN_WRITE(&write, arena, &group, attempt(&write, request));
}

enum larder_status lock_take(struct arena *arena, const struct key *name, uint64_t ttl_ms,
                             struct larder_wait *wait, uint64_t *fence)
{
    struct request request = {.verb = TAKE, .ttl_ms = ttl_ms};
    enum larder_status status = run(arena, name, &request);

    if (status == LARDER_EXISTS && wait) {
        wait_start(arena, wait);
        wait_for(arena, wait, name->hash);
        status = run(arena, name, &request);
        wait_limit_for_holder(wait, request.busy_until);
    }
    if (status == LARDER_OK && fence)
        *fence = request.fence;
    return status;
}

enum larder_status lock_release(struct arena *arena, const struct key *name, uint64_t fence)
{
    return run(arena, name, &(struct request){.verb = RELEASE, .fence = fence});
}

enum larder_status lock_extend(struct arena *arena, const struct key *name, uint64_t fence,
                               uint64_t ttl_ms, bool add)
{
    return run(arena, name,
               &(struct request){.verb = add ? ADD : RENEW, .fence = fence, .ttl_ms = ttl_ms});
}

enum larder_status lock_describe(struct arena *arena, const struct key *name,
                                 struct larder_holder *holder)
{
    uint8_t number = group_number(name);
    struct key key = key_make(arena, &number, sizeof number);
    struct snapshot group;
    struct holds holds;

    holds.now = clock_now();
    do {
        if (!snapshot_find(arena, &key, SPACE_LOCKS, &group))
            return LARDER_MISS;
        read_holds(&holds, &group.record);
    } while (!snapshot_intact(arena, &group));

    const struct hold *hold = find_hold(&holds, name->hash);
    if (!hold || !alive(arena, hold->holder))
        return LARDER_MISS;
    *holder = (struct larder_holder){hold->fence,
                                     clock_left_ms(hold->deadline),
                                     liveness_pid(hold->holder),
                                     is_own(arena, hold),
                                     {0}};
    return LARDER_OK;
}
