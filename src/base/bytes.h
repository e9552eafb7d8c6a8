/*
 * Copying and comparing the few bytes of a typical key or value. A call to the C library would
 * cost more than the work, in registers saved. Each size class is two moves that may overlap.
 */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <urcu/compiler.h>

/* Inlined at -O0, the branches for other sizes would stay, and GCC would warn of overflows there.
 */
#ifdef __OPTIMIZE__
#define ALWAYS_INLINE inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE inline
#endif

/* A function that inlines all that it can, and none of whose branches is compiled for size. */
#define FAST_PATH __attribute__((flatten, hot))

static ALWAYS_INLINE void copy_ends(char *to, const char *from, size_t size, size_t end)
{
    memcpy(to, from, end);
    memcpy(to + size - end, from + size - end, end);
}

/* Unlike memcpy(), this accepts NULL pointers when the size is 0. */
static ALWAYS_INLINE void bytes_copy(void *to, const void *from, size_t size)
{
    if (size > 32) {
        if (size > 128)
            memcpy(to, from, size);
        else if (size > 64)
            copy_ends(to, from, size, 64);
        else
            copy_ends(to, from, size, 32);
    } else if (size >= 16) {
        copy_ends(to, from, size, 16);
    } else if (size >= 8) {
        copy_ends(to, from, size, 8);
    } else if (size >= 4) {
        copy_ends(to, from, size, 4);
    } else if (size >= 2) {
        copy_ends(to, from, size, 2);
    } else if (size == 1) {
        memcpy(to, from, 1);
    }
}

#define MASKED_STEP 16

/*
 * A copy for when `size` is still being loaded from memory, but the buffer's capacity is known. It
 * may read MASKED_STEP bytes past the source's end, and leaves the rest of the buffer unchanged.
 *
 * A copy that ends with a move to `to + size - 16` cannot know that address until the size has
 * loaded, and later loads, the next get's included, queue behind such a store. Here every address
 * follows from predicted branches, and the size only masks the last move.
 */
static ALWAYS_INLINE void bytes_copy_masked(void *to, size_t capacity, const void *from,
                                            size_t size)
{
    typedef signed char step __attribute__((vector_size(MASKED_STEP), aligned(1), may_alias));
    const step lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t at = 0;

    if (caa_unlikely(size > 256 || capacity < MASKED_STEP)) {
        if (size > 0)
            memcpy(to, from, size);
        return;
    }
#pragma GCC unroll 16
    for (int i = 1; i < 256 / MASKED_STEP; i++, at += MASKED_STEP) {
        if (size <= at + MASKED_STEP)
            break;
        *(step *)((char *)to + at) = *(const step *)((const char *)from + at);
    }
    if (at + MASKED_STEP <= capacity) {
        step *last = (step *)((char *)to + at), wanted = lanes < (signed char)(size - at);

        *last = (*(const step *)((const char *)from + at) & wanted) | (*last & ~wanted);
        return;
    }
    /*
     * No space is left for a full step, and a masked move would overlap the previous one and wait
     * for it. If the buffer has the exact size, its capacity gives the address without waiting for
     * `size`. The asm stops the compiler from undoing that choice.
     */
    at = size;
    if (size == capacity) {
        at = capacity;
        __asm__ volatile("" : "+r"(at));
    }
    *(step *)((char *)to + at - MASKED_STEP) =
        *(const step *)((const char *)from + at - MASKED_STEP);
}

static ALWAYS_INLINE uint64_t word_differs(const char *one, const char *other, size_t at)
{
    uint64_t ones, others;

    memcpy(&ones, one + at, sizeof ones);
    memcpy(&others, other + at, sizeof others);
    return ones ^ others;
}

static ALWAYS_INLINE bool bytes_equal(const void *one, const void *other, size_t size)
{
    if (caa_likely(size - 16 <= 16))
        return !(word_differs(one, other, 0) | word_differs(one, other, 8) |
                 word_differs(one, other, size - 16) | word_differs(one, other, size - 8));
    if (size - 8 < 8)
        return !(word_differs(one, other, 0) | word_differs(one, other, size - 8));
    return size == 0 || memcmp(one, other, size) == 0;
}

#endif
