/* The hit ratio at other sizes, in one line, and as many hot keys as fit the screen. */
#include "inspect/samples.h"

#include "top/panels.h"

enum { POINTS_PER_DOUBLING = 4 };

static void draw_advice(const void *state, const struct watched *watched)
{
    struct larder_advice advice;

    (void)state;
    if (larder_advise(watched->cache, &advice) != LARDER_OK)
        return;

    struct table table = advice_table(&advice, POINTS_PER_DOUBLING);
    screen_print(INK_PLAIN, "HIT%% AT");
    for (size_t row = 0; row < table.rows; row++) {
        screen_print(INK_PLAIN, " ");
        screen_cell(INK_PLAIN, 4, table_cell(&table, row, "size_bytes"));
        screen_print(INK_PLAIN, " ");
        screen_cell(INK_BOLD, 6, table_cell(&table, row, "hit_ratio"));
    }
    screen_newline();
    table_free(&table);
}

static void draw_hot_keys(const void *state, const struct watched *watched)
{
    int lines = screen_lines_left() - 1;

    (void)state;
    if (lines < 1)
        return;

    struct table table = hot_keys_table(watched->cache, (size_t)lines);
    if (table.rows > 0)
        screen_table(&table, SIZE_MAX);
    table_free(&table);
}

const struct top_panel top_advice = {.draw = draw_advice};
const struct top_panel top_hot_keys = {.draw = draw_hot_keys};
