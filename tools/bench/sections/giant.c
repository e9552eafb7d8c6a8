/* The slowest small set in a very large cache, in the states where the cleaner must copy most. */
#include <sys/param.h>

#include "harness/options.h"
#include "harness/stalls.h"
#include "sections.h"

enum { VALUE_SIZE_LEAST = 1000 }; /* Smaller values would take minutes to fill the cache. */

void bench_giant(void)
{
    options.value_size = MAX(options.value_size, VALUE_SIZE_LEAST);
    stall_explain();
    stall_report(ALL_WARM, options.giant, 1);
    stall_report(WARM_LARGE_VALUES, options.giant, 1);
}
