#include "keys.h"

#include <math.h>
#include <stdlib.h>

#include "options.h"
#include "util.h"

char *keys_allocate(size_t count)
{
    return memset(allocate(count, options.key_size), 'k', count * options.key_size);
}

struct zipf {
    unsigned short seed[3];
    uint64_t range;
    double *weight_up_to; /* Cumulative, or NULL if uniform. */
};

struct zipf *zipf_new(uint64_t range, double skew)
{
    struct zipf *zipf = allocate(1, sizeof *zipf);
    *zipf = (struct zipf){.seed = {1, 2, 3}, .range = range};
    if (skew > 0) {
        zipf->weight_up_to = allocate(range, sizeof(double));
        double sum = 0;
        for (uint64_t i = 0; i < range; i++)
            zipf->weight_up_to[i] = sum += pow((double)i + 1, -skew);
    }
    return zipf;
}

uint64_t zipf_draw(struct zipf *zipf)
{
    double draw = erand48(zipf->seed);
    if (!zipf->weight_up_to)
        return (uint64_t)(draw * (double)zipf->range);

    uint64_t low = 0, high = zipf->range - 1;
    draw *= zipf->weight_up_to[high];
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (zipf->weight_up_to[middle] <= draw)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void zipf_free(struct zipf *zipf)
{
    free(zipf->weight_up_to);
    free(zipf);
}
