/* A handle follows a name from one arena to the next. */
#ifndef API_HANDLE_H
#define API_HANDLE_H

#include <time.h>

#include "arena/file.h"
#include "policy/misses.h"
#include "stats/counters.h"
#include "stats/samples.h"
#include "store/sight.h"

struct larder {
    struct arena *arena; /* Those before it stay mapped, as other threads may be in them. */
    time_t checked;      /* The second in which the name was last looked at. */
    struct request request;
};

static inline struct arena *handle_arena(const struct larder *cache)
{
    return __atomic_load_n(&cache->arena, __ATOMIC_ACQUIRE);
}

/* The arena, or NULL if the name needs a look first. time() is the cheapest clock there is. */
static ALWAYS_INLINE struct arena *handle_ready(const struct larder *cache)
{
    if (caa_unlikely(time(NULL) != __atomic_load_n(&cache->checked, __ATOMIC_ACQUIRE)))
        return NULL;

    struct arena *arena = handle_arena(cache);
    return caa_unlikely(arena_gate(arena) & GATE_RETIRED) ? NULL : arena;
}

/* Looks at the name, and moves to the arena that has it now. */
enum larder_status handle_follow(struct larder *cache, struct arena **arena);

static inline enum larder_status handle_enter(struct larder *cache, struct arena **arena)
{
    *arena = handle_ready(cache);
    return caa_likely(*arena) ? LARDER_OK : handle_follow(cache, arena);
}

/* Applies the options' declaration to the arena. */
enum larder_status handle_declare(struct larder *cache);

enum larder_status refuse_key(size_t length);

/* Counts a write's refusal by its cause, and passes the status on. */
enum larder_status count_refusal(struct arena *arena, enum larder_status status);

/* Counts and samples a hit or a miss, and passes the status on. */
static ALWAYS_INLINE enum larder_status count_read(struct arena *arena, const struct key *key,
                                                   enum larder_status status)
{
    if (status == LARDER_MISS)
        miss_note(key->hash);
    if (status == LARDER_OK || status == LARDER_MISS)
        sample_read(arena, key->bytes, key->length, key->hash, status == LARDER_OK,
                    count_lookup(arena, status == LARDER_OK));
    return status;
}

/*
 * Each of these is the body of a public call. It evaluates an expression that may use `arena`, and
 * does so again in the next arena if that one was retired meanwhile, since what was read there may
 * be zeros.
 */
#define IN_ARENA(cache, expression)                                                                \
    __extension__({                                                                                \
        enum larder_status verdict;                                                                \
        struct arena *arena;                                                                       \
        while ((verdict = handle_enter(cache, &arena)) == LARDER_OK) {                             \
            verdict = (expression);                                                                \
            if (caa_likely(!arena_retired(arena)))                                                 \
                break;                                                                             \
        }                                                                                          \
        verdict;                                                                                   \
    })

/* The expression may use `subject` too: the key, checked and hashed. */
#define ON_KEY(cache, key, key_len, expression) IN_ARENA(cache, WITH_KEY(key, key_len, expression))

/* The same for a write. */
#define WRITE_KEY(cache, key, key_len, expression)                                                 \
    IN_ARENA(cache, count_write(arena, WITH_KEY(key, key_len, expression)))

#define WITH_KEY(key, key_len, expression)                                                         \
    ((key_len) > LARDER_KEY_MAX ? refuse_key(key_len) : __extension__({                            \
        const struct key hashed = key_make(arena, key, key_len), *subject = &hashed;               \
        expression;                                                                                \
    }))

static inline enum larder_status count_write(struct arena *arena, enum larder_status status)
{
    return caa_likely(status < LARDER_FULL) ? status : count_refusal(arena, status);
}

#endif
