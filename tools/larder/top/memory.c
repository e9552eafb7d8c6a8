/* The cache's name and settings, over a bar of where each byte of its ceiling is. */
#include <math.h>

#include "top/panels.h"

static const struct {
    enum ink ink;
    const char *glyph; /* The parts differ without colour too. */
} looks[MEMORY_PARTS] = {{INK_BLUE, "█"}, {INK_GREEN, "▓"}, {INK_YELLOW, "▒"}, {INK_FAINT, "░"}};

static void draw_title(const struct watched *watched)
{
    screen_cell(INK_BOLD, 0, text_cell(watched->name));
    screen_print(INK_PLAIN, "  %s, ", watched->meter.info.policy);
    screen_cell(INK_PLAIN, 0, SIZE_CELL(watched->meter.total.size_bytes));
    screen_print(INK_PLAIN, ", ");
    screen_cell(INK_PLAIN, 0, COUNT_CELL(watched->meter.total.items));
    screen_print(INK_PLAIN, " items");
    screen_newline();
}

static void draw(const void *state, const struct watched *watched)
{
    const struct larder_stats *stats = &watched->meter.total;
    int width = screen_columns_left(), drawn = 0;
    double share = 0;

    (void)state;
    draw_title(watched);
    for (size_t i = 0; i < MEMORY_PARTS; i++) {
        share += (double)statistic_value(stats, memory_parts[i].statistic) /
                 fmax(1, (double)stats->size_bytes);
        for (; drawn < round(fmin(share, 1) * width); drawn++)
            screen_print(looks[i].ink, "%s", looks[i].glyph);
    }
    screen_newline();
    for (size_t i = 0; i < MEMORY_PARTS; i++) {
        screen_print(looks[i].ink, "%s", looks[i].glyph);
        screen_print(INK_PLAIN, " %s ", memory_parts[i].name);
        screen_cell(INK_PLAIN, 0, statistic_cell(stats, memory_parts[i].statistic));
        screen_print(INK_PLAIN, "   ");
    }
    screen_newline();
}

const struct top_panel top_memory = {.draw = draw};
