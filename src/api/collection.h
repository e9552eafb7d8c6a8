/* The body of a public call on a collection. */
#ifndef API_COLLECTION_H
#define API_COLLECTION_H

#include "api/handle.h"
#include "store/overlay.h"
#include "types/collection.h"

/*
 * Evaluates an attempt, which may use the collection `it`. The rest of the arguments initialise a
 * struct job. The attempt's numeric result goes to `result`, which may be NULL.
 */
#define ON_COLLECTION(cache, key, key_len, result, attempt, ...)                                   \
    __extension__({                                                                                \
        const struct job job = {__VA_ARGS__};                                                      \
        struct collection collection, *it = &collection;                                           \
        it->exists = false;                                                                        \
        it->answer = 0;                                                                            \
        enum larder_status outcome = check_members_given(job.given, job.count);                    \
        if (outcome == LARDER_OK)                                                                  \
            outcome = AS_STEP(                                                                     \
                cache, job.access == ACCESS_WRITE ? INTENT_WRITE : INTENT_READ, key, key_len,      \
                call_count_write(&job, arena,                                                      \
                                 WITH_KEY(key, key_len, __extension__({                            \
                                              it = subject->overlay ? subject->overlay->collection \
                                                                    : it;                          \
                                              COLLECTION_DO(it, arena, subject, &job, attempt);    \
                                              call_note(it);                                       \
                                          }))));                                                   \
        call_finish(&job, it, outcome, result);                                                    \
    })

/* Counts a read, or samples a change. A read is a hit if the collection is there at all. */
static inline enum larder_status call_note(const struct collection *it)
{
    if (it->job->access == ACCESS_READ && (it->status == LARDER_OK || it->status == LARDER_MISS))
        count_read(it->arena, it->key, it->exists ? LARDER_OK : LARDER_MISS);
    else if (it->job->access >= ACCESS_WRITE && it->status == LARDER_OK && collection_changed(it))
        sample_write(it->arena, it->key);
    return it->status;
}

static inline enum larder_status call_count_write(const struct job *job, struct arena *arena,
                                                  enum larder_status status)
{
    return job->access >= ACCESS_WRITE ? count_write(arena, status) : status;
}

static inline enum larder_status check_members_given(const struct larder_member *given,
                                                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (CHECK_RESERVE(member, &given[i]) != LARDER_OK)
            return LARDER_INVALID;
    return LARDER_OK;
}

/* Hands over the call's results. */
enum larder_status call_finish(const struct job *job, const struct collection *it,
                               enum larder_status status, uint64_t *answer);

/* Does a hash or a set have this member? */
enum larder_status call_has(struct larder *cache, const void *key, size_t key_len,
                            enum larder_type type, const struct text *name);

enum larder_status call_length(struct larder *cache, const void *key, size_t key_len,
                               enum larder_type type, enum access access, uint64_t *length);

#endif
