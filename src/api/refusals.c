/* What the public calls refuse before they reach the store, and counting what the store refuses. */
#include "api/handle.h"

enum larder_status refuse_key(size_t length)
{
    return fail(LARDER_TOO_BIG,
                "a key of %zu bytes is over the limit of %d; shorten it, or hash it", length,
                LARDER_KEY_MAX);
}

enum larder_status refuse_reserve(const char *structure)
{
    return fail(LARDER_INVALID,
                "the reserve of a struct %s is not zero; zero the struct or, if it has an option "
                "of a later release, upgrade the library, which is " LARDER_VERSION,
                structure);
}

enum larder_status count_refusal(struct arena *arena, enum larder_status status)
{
    if (status == LARDER_FULL)
        count_shared(arena, LARDER_STAT_refused_full, 1);
    else if (status == LARDER_BUSY)
        count_shared(arena, LARDER_STAT_refused_busy, 1);
    else if (status == LARDER_TOO_BIG)
        count_shared(arena, LARDER_STAT_refused_too_big, 1);
    return status;
}
