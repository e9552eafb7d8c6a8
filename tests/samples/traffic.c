#include "traffic.h"

static char value[64 * KIB];

bool serve(struct larder *cache, uint64_t n, size_t length)
{
    enum larder_status status = larder_get(cache, KEY(n), value, sizeof value, NULL);

    if (status == LARDER_MISS)
        OK(larder_set(cache, KEY(n), value, length, 0));
    else
        OK(status);
    return status == LARDER_OK;
}

uint64_t draw_skewed(uint64_t *seed, unsigned bits)
{
    uint64_t first = UINT64_C(1) << draw(seed) % bits;

    return first + draw(seed) % first;
}
