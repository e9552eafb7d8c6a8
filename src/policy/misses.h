/*
 * The keys that each thread has missed lately. A set that follows such a miss stores a copy of
 * something that can be computed again. Any other write may be the only record of its value.
 *
 * The tables are lossy and private to the process. A thread finds its own by its thread pointer:
 * in a library that was loaded by dlopen(), thread-local storage costs a call for each access, and
 * an allocation for the first. Threads that share a table have different entries and fingerprints
 * for one key. A forked child goes on with the misses of the thread that forked.
 */
#ifndef POLICY_MISSES_H
#define POLICY_MISSES_H

#include "base/shared.h"
#include "base/thread.h"

#define MISS_TABLES 64
#define MISSES_PER_TABLE 256

extern __attribute__((visibility("hidden"))) uint16_t recent_misses[MISS_TABLES][MISSES_PER_TABLE];

/* Threads' addresses differ in their middle bits, which the golden ratio spreads to the top. */
static ALWAYS_INLINE uint32_t miss_thread(void)
{
    return (uint32_t)((uintptr_t)thread_pointer() >> 12) * 0x9e3779b9U;
}

/* Each arena hashes with its own secret, so one table serves them all. */
static ALWAYS_INLINE uint16_t *miss_entry(uint64_t hash)
{
    uint32_t start = miss_thread() / (UINT32_MAX / (MISS_TABLES * MISSES_PER_TABLE) + 1);

    return &recent_misses[start / MISSES_PER_TABLE][(start + hash) % MISSES_PER_TABLE];
}

static ALWAYS_INLINE uint16_t miss_fingerprint(uint64_t hash)
{
    return (uint16_t)((hash >> 48) + miss_thread()) | 1; /* 0 is an empty entry. */
}

static ALWAYS_INLINE void miss_note(uint64_t hash)
{
    uatomic_set(miss_entry(hash), miss_fingerprint(hash));
}

/* Has this thread missed the key since it last created it? */
static ALWAYS_INLINE bool miss_noted(uint64_t hash)
{
    return uatomic_read(miss_entry(hash)) == miss_fingerprint(hash);
}

/* The same, but it forgets the miss. */
static inline bool miss_take(uint64_t hash)
{
    if (!miss_noted(hash))
        return false;
    uatomic_set(miss_entry(hash), 0);
    return true;
}

#endif
