/* One line on the disk tier, if there is one. Its counters are among the rates. */
#include "inspect/disk.h"

#include <math.h>

#include "top/panels.h"

static void draw(const void *state, const struct watched *watched)
{
    const struct meter *meter = &watched->meter;
    double lately = disk_read_time(&meter->change);

    (void)state;
    if (!meter->disk.size)
        return;
    screen_print(INK_BOLD, "DISK ");
    screen_cell(INK_PLAIN, 0, SIZE_CELL(meter->total.disk_used_bytes));
    screen_print(INK_PLAIN, " of ");
    screen_cell(INK_PLAIN, 0, SIZE_CELL(meter->disk.size));
    screen_print(INK_PLAIN, ", ");
    screen_cell(INK_PLAIN, 0, COUNT_CELL(meter->total.disk_items));
    screen_print(INK_PLAIN, " items");
    if (meter->total.disk_hits)
        screen_print(INK_PLAIN, ", %.0f µs a read",
                     isnan(lately) ? disk_read_time(&meter->total) : lately);
    if (meter->disk.maintained)
        screen_print(INK_PLAIN, ", maintained");
    if (meter->disk.problem)
        screen_print(INK_YELLOW, ", unusable: %s", meter->disk.problem);
    screen_newline();
}

const struct top_panel top_disk = {.draw = draw, .joins_previous = true};
