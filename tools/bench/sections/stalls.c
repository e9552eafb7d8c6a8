/* The slowest small set in each hard state, at the usual size and at a larger one. */
#include "harness/stalls.h"

#include "harness/options.h"
#include "sections.h"

void bench_stalls(void)
{
    stall_explain();
    for (enum stall stall = 0; stall < STALLS; stall++)
        stall_report(stall, options.size, 4);
    for (enum stall stall = 0; stall < STALLS; stall++)
        stall_report(stall, options.medium, 1);
}
