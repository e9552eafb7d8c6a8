/* The calls of larder/queues.h. */
#include "api/collection.h"
#include "api/wait.h"
#include "waits/waits.h"

static typeof(larder_lpop) *const pops[] = {
    [LARDER_POP_LEFT] = larder_lpop,
    [LARDER_POP_RIGHT] = larder_rpop,
    [LARDER_POP_MIN] = larder_zpopmin,
    [LARDER_POP_MAX] = larder_zpopmax,
};

struct popper {
    struct larder *cache;
    const struct larder_member *keys;
    size_t count, which;
    const struct larder_pop_options *options;
    struct larder_members *popped;
};

static enum larder_status pop_first(struct popper *job)
{
    for (job->which = 0; job->which < job->count; job->which++) {
        const struct larder_member *key = &job->keys[job->which];
        enum larder_status status = pops[job->options->from](
            job->cache, key->bytes, key->length, MAX(job->options->count, 1), job->popped);

        if (status == LARDER_OK ? job->popped->count > 0 : status != LARDER_MISS)
            return status;
    }
    return LARDER_MISS;
}

static enum larder_status wait_for_keys(const struct arena *arena, const struct larder_member *keys,
                                        size_t count, struct larder_wait *wait)
{
    wait_start(arena, wait);
    for (size_t i = 0; i < count; i++)
        wait_for(arena, wait, arena_hash(arena, keys[i].bytes, keys[i].length));
    return LARDER_OK;
}

static enum larder_status step(struct popper *job, struct larder_wait *wait)
{
    enum larder_status status = pop_first(job);

    if (status != LARDER_MISS || !wait)
        return status;
    status = WRITE_ARENA(job->cache, wait_for_keys(arena, job->keys, job->count, wait));
    return status == LARDER_OK ? pop_first(job) : status;
}

enum larder_status larder_bpop(struct larder *cache, const struct larder_member *keys, size_t count,
                               const struct larder_pop_options *options, size_t *which,
                               struct larder_members *popped)
{
    static const struct larder_pop_options plain;
    struct popper job = {cache, keys, count, 0, options ? options : &plain, popped};

    members_clear(popped);
    if (CHECK_RESERVE(pop_options, job.options) != LARDER_OK ||
        check_members_given(keys, count) != LARDER_OK)
        return LARDER_INVALID;
    if ((unsigned)job.options->from > LARDER_POP_MAX)
        return fail(LARDER_INVALID, "%d is no end to pop from; use an enum larder_pop",
                    (int)job.options->from);
    if (count == 0)
        return fail(LARDER_INVALID, "a blocking pop has no keys; give one or more");

    enum larder_status status =
        AWAIT(cache, job.options->timeout_ms, job.options->wait, LARDER_MISS, step(&job, wait));
    if (which && job.which < count)
        *which = job.which;
    return status;
}

enum larder_status larder_await_keys(struct larder *cache, const struct larder_member *keys,
                                     size_t count, struct larder_wait *wait)
{
    if (CHECK_RESERVE(wait, wait) != LARDER_OK || check_members_given(keys, count) != LARDER_OK)
        return LARDER_INVALID;

    enum larder_status status = WRITE_ARENA(cache, wait_for_keys(arena, keys, count, wait));
    wait_for_any(wait);
    return status;
}
