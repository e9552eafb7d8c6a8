/*
 * Every access to the arena goes through these, so that each states its ordering, and so that the
 * fault tests can kill, stop or reschedule a process at any of them. A write is given a name: its
 * fault point. The release build compiles the names and the hooks out.
 *
 * All atomics are liburcu's. Words that only one process's threads share use them directly.
 */
#ifndef BASE_SHARED_H
#define BASE_SHARED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <urcu/arch.h>
#include <urcu/compiler.h>
#include <urcu/uatomic.h>

#include "base/bytes.h"

_Static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "an arena is made of little-endian 64-bit words");

#define CACHE_LINE 64

/* liburcu has one-way barriers from 0.15 on. These give older releases the same spelling. */
#ifndef uatomic_load
#define CMM_ACQUIRE __ATOMIC_ACQUIRE
#define CMM_RELEASE __ATOMIC_RELEASE
#define uatomic_load(word, order) __atomic_load_n(word, order)
#define uatomic_store(word, value, order) __atomic_store_n(word, value, order)
#endif

/*
 * The C library's MIN and MAX evaluate an argument twice, and a shared word may change in between.
 */
#undef MIN
#undef MAX
#define MIN(a, b) CHOOSE(a, <, b, __COUNTER__)
#define MAX(a, b) CHOOSE(a, >, b, __COUNTER__)
#define CHOOSE(a, before, b, n) CHOOSE_NUMBERED(a, before, b, n)
#define CHOOSE_NUMBERED(a, before, b, n)                                                           \
    __extension__({                                                                                \
        __typeof__((a) + (b)) first_##n = (a), second_##n = (b);                                   \
        first_##n before second_##n ? first_##n : second_##n;                                      \
    })

/* Subtracts, stopping at 0. */
static inline uint64_t less(uint64_t amount, uint64_t by)
{
    return amount - MIN(by, amount);
}

#ifdef LARDER_FAULTS
/* The test program defines these. Each is called just before the access. */
void fault_before_write(const char *point);
void fault_before_read(void);

/* The section lists every point in the build, reached or not. */
#define FAULT_POINT(name)                                                                          \
    __extension__({                                                                                \
        static const char *fault_point __attribute__((section("fault_points"), used)) = #name;     \
        fault_before_write(fault_point);                                                           \
    })
#define READ_POINT() fault_before_read()
#define FIRST_PART(size) ((size) / 2)
#else
#define FAULT_POINT(name) ((void)0)
#define READ_POINT() ((void)0)
#define FIRST_PART(size) ((size_t)0)
#endif

/* No ordering. */
#define shared_load(word) (READ_POINT(), CMM_ACCESS_ONCE(*(word)))
#define shared_store(point, word, value) (FAULT_POINT(point), CMM_ACCESS_ONCE(*(word)) = (value))

/* No later access moves before an acquire, and no earlier one after a release. */
#define shared_acquire(word) (READ_POINT(), uatomic_load(word, CMM_ACQUIRE))
#define shared_release(point, word, value)                                                         \
    (FAULT_POINT(point), uatomic_store(word, value, CMM_RELEASE))

/* These are full barriers (shared_cas() only if it succeeds). shared_add() returns the sum. */
#define shared_cas(point, word, seen, value) (FAULT_POINT(point), word_cas(word, seen, value))
#define shared_swap(point, word, value) (FAULT_POINT(point), word_swap(word, value))
#define shared_add(point, word, amount) (FAULT_POINT(point), word_add(word, amount))

/* Earlier loads, a copy's included, complete before later ones. */
#define shared_read_fence() cmm_smp_rmb()

/* Copies into the arena, with no ordering. The fault point is in the middle. */
#define shared_write(point, to, from, size)                                                        \
    (copy_part(to, from, 0, FIRST_PART(size)), FAULT_POINT(point),                                 \
     copy_part(to, from, FIRST_PART(size), size))

/*
 * On arm64, GCC's __sync builtins, which liburcu uses, may be one acquire-release instruction.
 * The protocols here need a store before it to be ordered with a load after it.
 */
static inline void after_atomic(void)
{
#ifndef __x86_64__
    cmm_smp_mb();
#endif
}

static inline bool word_cas(uint64_t *word, uint64_t seen, uint64_t value)
{
    bool won = uatomic_cmpxchg(word, seen, value) == seen;

    after_atomic();
    return won;
}

static inline uint64_t word_swap(uint64_t *word, uint64_t value)
{
    uint64_t old = uatomic_xchg(word, value);

    after_atomic();
    return old;
}

static inline uint64_t word_add(uint64_t *word, uint64_t amount)
{
    uint64_t sum = uatomic_add_return(word, amount);

    after_atomic();
    return sum;
}

/* Without -march, GCC would load the line as shared. Every x86-64 processor accepts this hint. */
static ALWAYS_INLINE void prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

static ALWAYS_INLINE void copy_part(void *to, const void *from, size_t start, size_t end)
{
    if (end > start)
        bytes_copy((char *)to + start, (const char *)from + start, end - start);
}

/* Copies out of the arena, with no ordering. The bytes may be torn until they are validated. */
static ALWAYS_INLINE void shared_read(void *to, const void *from, size_t size)
{
    copy_part(to, from, 0, FIRST_PART(size));
    READ_POINT();
    copy_part(to, from, FIRST_PART(size), size);
}

/* As shared_read(), using bytes_copy_masked(). */
static ALWAYS_INLINE void shared_read_masked(void *to, size_t capacity, const void *from,
                                             size_t size)
{
    size_t first = FIRST_PART(size);

    copy_part(to, from, 0, first);
    READ_POINT();
    bytes_copy_masked(first ? (char *)to + first : to, capacity - first, (const char *)from + first,
                      size - first);
}

/* Compares with bytes of the arena, which may also be torn. */
static ALWAYS_INLINE bool shared_equal(const void *theirs, const void *ours, size_t size)
{
    READ_POINT();
    return bytes_equal(theirs, ours, size);
}

#endif
