/* A handle follows a name from one arena to the next. */
#ifndef API_HANDLE_H
#define API_HANDLE_H

#include <time.h>

#include "admin/upgrade.h"
#include "base/grace.h"
#include "counters/counters.h"
#include "disk/load.h"
#include "disk/spill.h"
#include "policy/misses.h"
#include "sampling/samples.h"
#include "store/snapshot.h"

/* What a call needs of the cache. */
enum intent {
    INTENT_DESCRIBE, /* Its settings or counters. */
    INTENT_READ,     /* Its keys, to read or remove them. A missing cache counts as empty. */
    INTENT_WRITE,    /* To store in it. A missing cache is created. */
    INTENT_COUNT
};

/* An arena, and what the handle keeps about it. */
struct attachment {
    /* By intent: the time() at which handle_follow() last found nothing more to do. */
    time_t checked[INTENT_COUNT];
    struct arena arena;
    struct legacy legacy;

    /* These two are used once the handle has left this arena: */
    struct attachment *older;
    uint64_t generation; /* The grace period to wait for, or 0 if none has begun. */
};

struct larder {
    struct arena *arena; /* Part of an attachment. Use it only inside a grace section. */
    struct grace grace;
    bool is_view; /* It is a transaction's, and has none of the fields below. */

    /* An empty, private arena that the handle has while the name has no cache. Made when needed. */
    struct attachment *stand_in;
    struct attachment *left; /* Arenas left, newest first. Calls may still be using them. */
    bool has_written;        /* It has written, or was not opened with LARDER_CREATE_ON_WRITE. */
    int has_reopened;        /* Its first write has considered reopening for a rebuild. */
    time_t tended;           /* The second in which it last gave memory back. */

    /* A try-lock for the fields below. A thread that finds it taken skips the work. */
    int busy;
    struct attachment *waiting; /* Moved from `left`, and waiting for their grace periods. */
    struct {
        const struct arena *arena;
        uint64_t generation;
        unsigned count;
    } stale; /* Old mappings of a grown arena, waiting for a grace period. */
    struct declarer declarer;
    time_t declared;       /* The second in which it last called declare(). */
    unsigned writes_to_go; /* Writes to skip before calling it again in that second. */

    LIST_ENTRY(larder) link;
    struct request request;
};

static inline struct attachment *attachment_of(struct arena *arena)
{
    return caa_container_of(arena, struct attachment, arena);
}

static inline struct attachment *handle_attachment(const struct larder *cache)
{
    return attachment_of(uatomic_load(&cache->arena, CMM_ACQUIRE));
}

static inline bool handle_stands_in(const struct larder *cache, const struct arena *arena)
{
    const struct attachment *stand_in = uatomic_read(&cache->stand_in);

    return stand_in && arena == &stand_in->arena;
}

/* The arena, or NULL if handle_follow() must run first. time() is the cheapest clock. */
static ALWAYS_INLINE struct arena *handle_ready(const struct larder *cache, enum intent intent)
{
    time_t second = time(NULL);
    struct attachment *at = handle_attachment(cache);

    return caa_likely(second == CMM_ACCESS_ONCE(at->checked[intent]) &&
                      !(arena_gate(&at->arena) & GATE_RETIRED))
               ? &at->arena
               : NULL;
}

/* A read-side critical section: the arena stays mapped until the call leaves it. */
struct section {
    struct arena *arena;
    struct grace_pass pass;
    struct overlay *overlay; /* If the call is a step of a transaction. */
};

/* Checks the name, moves to the arena that has it now, and does the once-a-second upkeep. */
enum larder_status handle_follow(struct larder *cache, enum intent intent, struct section *section);

static ALWAYS_INLINE enum larder_status handle_enter(struct larder *cache, enum intent intent,
                                                     struct section *section)
{
    section->overlay = NULL;
    section->pass = grace_enter(&cache->grace);
    section->arena = handle_ready(cache, intent);
    if (caa_likely(section->arena))
        return LARDER_OK;
    grace_leave(section->pass);
    return handle_follow(cache, intent, section);
}

/* ---- For a transaction's view ---- */

/* As handle_enter(), for a step. Any other key than the transaction's is refused. */
enum larder_status view_enter(struct larder *handle, const void *key, size_t key_len,
                              struct section *section);
void view_note_conflict(struct overlay *overlay);
enum larder_status view_refuse(void);
void view_close(struct larder *handle);

/* ---- Leaving ---- */

/* For a call that failed in a truncated arena. Forces handle_follow() next, and returns AGAIN. */
enum larder_status handle_truncated(struct arena *arena);

/* Returns AGAIN if the arena was retired meanwhile, since what was read there may be zeros. */
static ALWAYS_INLINE enum larder_status handle_leave(const struct section *section,
                                                     enum larder_status status)
{
    if (caa_unlikely(arena_retired(section->arena)))
        status = AGAIN;
    else if (status != LARDER_OK && arena_truncated(section->arena))
        status = handle_truncated(section->arena);
    else if (caa_unlikely(status == LARDER_CONFLICT) && section->overlay)
        view_note_conflict(section->overlay);
    grace_leave(section->pass);
    return status;
}

/* ---- For opening and closing ---- */

/* Gives a new handle its first arena, and applies its declarations. */
enum larder_status handle_start(struct larder *cache);

/* Unmaps every arena of a handle that no other thread is using. */
void handle_end(struct larder *cache);

/* ---- For the public calls ---- */

static inline enum larder_status handle_writable(const struct larder *cache)
{
    return cache->request.read_only ? fail_read_only() : LARDER_OK;
}

enum larder_status refuse_key(size_t length);
enum larder_status refuse_reserve(const char *structure);

static inline bool all_zero(const uint64_t *words, size_t count)
{
    uint64_t bits = 0;

    for (size_t i = 0; i < count; i++)
        bits |= words[i];
    return !bits;
}

/* Checks that the `reserve` words are zero in a caller's struct larder_NAME. */
#define CHECK_RESERVE(name, pointer)                                                               \
    (caa_likely(all_zero((pointer)->reserve, sizeof(pointer)->reserve / sizeof(uint64_t)))         \
         ? LARDER_OK                                                                               \
         : refuse_reserve("larder_" #name))

/* Counts a write's refusal by its cause, and passes the status on. */
enum larder_status count_refusal(struct arena *arena, enum larder_status status);

/* Ends any write, which by now holds no lane, and so may spill. */
static inline enum larder_status count_write(struct arena *arena, enum larder_status status)
{
    if (caa_unlikely(status >= LARDER_FULL))
        return count_refusal(arena, status);
    spill_if_due(arena);
    return status;
}

/* If a write needs a value that is on the disk, brings that back, for the write to start again. */
static ALWAYS_INLINE enum larder_status with_value(struct arena *arena, const struct key *key,
                                                   enum larder_status status)
{
    return caa_unlikely(status == ON_DISK) ? load_for_write(arena, key) : status;
}

/* Samples a write or a delete if it succeeded, and passes the status on. */
static ALWAYS_INLINE enum larder_status note_write(struct arena *arena, const struct key *key,
                                                   enum larder_status status)
{
    if (status == LARDER_OK)
        sample_write(arena, key);
    return status;
}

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
 * does so again in the next arena if that one was retired meanwhile.
 */
#define IN_SECTION(entry, expression)                                                              \
    __extension__({                                                                                \
        enum larder_status reply;                                                                  \
        struct section section;                                                                    \
        do {                                                                                       \
            if ((reply = (entry)) != LARDER_OK)                                                    \
                break;                                                                             \
            struct arena *arena = section.arena;                                                   \
            reply = handle_leave(&section, expression);                                            \
        } while (caa_unlikely(reply == AGAIN));                                                    \
        reply;                                                                                     \
    })

#define WITH_INTENT(cache, intent, expression)                                                     \
    IN_SECTION(handle_enter(cache, intent, &section), expression)

/* For a call that may be a step of a transaction on this key. */
#define AS_STEP(cache, intent, key, key_len, expression)                                           \
    IN_SECTION(caa_unlikely((cache)->is_view) ? view_enter(cache, key, key_len, &section)          \
                                              : handle_enter(cache, intent, &section),             \
               expression)

#define IN_ARENA(cache, expression) WITH_INTENT(cache, INTENT_READ, expression)
#define DESCRIBE_ARENA(cache, expression) WITH_INTENT(cache, INTENT_DESCRIBE, expression)
#define WRITE_ARENA(cache, expression) WITH_INTENT(cache, INTENT_WRITE, expression)

/* The expression may use `subject` too: the key, checked and hashed. */
#define ON_KEY(cache, key, key_len, expression)                                                    \
    AS_STEP(cache, INTENT_READ, key, key_len, WITH_KEY(key, key_len, expression))

/* As ON_KEY. WRITE_KEY may store a new key, so it creates a missing cache. CHANGE_KEY does not. */
#define WRITE_KEY(cache, key, key_len, expression)                                                 \
    UPDATE_KEY(cache, INTENT_WRITE, key, key_len, expression)
#define CHANGE_KEY(cache, key, key_len, expression)                                                \
    UPDATE_KEY(cache, INTENT_READ, key, key_len, expression)

#define UPDATE_KEY(cache, intent, key, key_len, expression)                                        \
    AS_STEP(cache, intent, key, key_len,                                                           \
            count_write(arena, WITH_KEY(key, key_len, with_value(arena, subject, expression))))

#define WITH_KEY(bytes, length, expression)                                                        \
    ((length) > LARDER_KEY_MAX ? refuse_key(length) : __extension__({                              \
        const struct key hashed = {bytes, length, arena_hash(arena, bytes, length),                \
                                   section.overlay};                                               \
        const struct key *subject = &hashed;                                                       \
        expression;                                                                                \
    }))

#endif
