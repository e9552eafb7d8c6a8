/* One cache line of the index. */
#ifndef INDEX_BUCKET_H
#define INDEX_BUCKET_H

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#else
#error "larder runs on x86-64 and arm64"
#endif

#include "base/shared.h"
#include "index/slot.h"

#define BUCKET_SLOTS 7

/* Keys are of this many classes, by their tags. Each class probes with a stride of its own. */
#define CLASSES 8
#define OVERFLOW_MAX 15

struct bucket {
    uint64_t slot[BUCKET_SLOTS];
    union {
        uint64_t word;
        struct {
            /*
             * Four bits for each class: how many of its keys probed past this bucket, and are in a
             * later one. A count rises before such an insert and falls after the removal, so a
             * crash can only leave it high, which costs a probe. At OVERFLOW_MAX it sticks.
             */
            uint32_t overflow;
            uint32_t ghosts; /* The policy's to interpret. */
        };
    };
};

static inline unsigned tag_class(unsigned tag)
{
    return tag % CLASSES;
}

static ALWAYS_INLINE unsigned bucket_overflow(const struct bucket *bucket, unsigned class)
{
    return shared_load(&bucket->overflow) >> 4 * class & OVERFLOW_MAX;
}

/*
 * A bit for each slot that has the tag. Tag 0 finds the empty ones.
 *
 * The loads are wide and unordered, so a match is a hint, and the slot must be loaded again. A key
 * that is present throughout is never missed, since its tag does not change.
 */
static ALWAYS_INLINE unsigned bucket_match(const struct bucket *bucket, unsigned tag)
{
    READ_POINT();
#if defined(__SSE2__)
    const __m128 *pair = (const __m128 *)bucket;
    __m128i low = _mm_castps_si128(_mm_shuffle_ps(pair[0], pair[1], _MM_SHUFFLE(3, 1, 3, 1)));
    __m128i high = _mm_castps_si128(_mm_shuffle_ps(pair[2], pair[3], _MM_SHUFFLE(3, 1, 3, 1)));
    __m128i tags = _mm_packs_epi32(_mm_srli_epi32(low, 17), _mm_srli_epi32(high, 17));
    __m128i equal = _mm_cmpeq_epi16(tags, _mm_set1_epi16((short)tag));

    return (unsigned)_mm_movemask_epi8(_mm_packs_epi16(equal, equal)) & 0x7f;
#else
    const uint16x8_t bits = {1, 2, 4, 8, 16, 32, 64, 0};
    uint16x8_t tags = vshrq_n_u16(vld4q_u16((const uint16_t *)bucket).val[3], 1);

    return vaddvq_u16(vandq_u16(vceqq_u16(tags, vdupq_n_u16((uint16_t)tag)), bits));
#endif
}

/* The same for each slot whose location has the same low 32 bits as this slot's. */
static ALWAYS_INLINE unsigned bucket_match_location(const struct bucket *bucket, uint64_t slot)
{
    READ_POINT();
#if defined(__SSE2__)
    const __m128 *pair = (const __m128 *)bucket;
    __m128i low = _mm_castps_si128(_mm_shuffle_ps(pair[0], pair[1], _MM_SHUFFLE(2, 0, 2, 0)));
    __m128i high = _mm_castps_si128(_mm_shuffle_ps(pair[2], pair[3], _MM_SHUFFLE(2, 0, 2, 0)));
    __m128i wanted = _mm_set1_epi32((int)slot);
    __m128i equal = _mm_packs_epi32(_mm_cmpeq_epi32(low, wanted), _mm_cmpeq_epi32(high, wanted));

    return (unsigned)_mm_movemask_epi8(_mm_packs_epi16(equal, equal)) & 0x7f;
#else
    const uint16x8_t bits = {1, 2, 4, 8, 16, 32, 64, 0};
    uint16x8x4_t parts = vld4q_u16((const uint16_t *)bucket);
    uint16x8_t equal = vandq_u16(vceqq_u16(parts.val[0], vdupq_n_u16((uint16_t)slot)),
                                 vceqq_u16(parts.val[1], vdupq_n_u16((uint16_t)(slot >> 16))));

    return vaddvq_u16(vandq_u16(equal, bits));
#endif
}

static inline unsigned bucket_occupied(const struct bucket *bucket)
{
    return bucket_match(bucket, 0) ^ 0x7f;
}

#endif
