/* The hit ratio and the counters: now, in total, and as a graph of the latest intervals. */
#include <math.h>
#include <sys/param.h>

#include "top/panels.h"

enum { HISTORY = 256, NAME_WIDTH = 16, FIGURE_WIDTH = 13 };

/* The rows are the statistics, and this one. */
enum { HIT_RATIO = LARDER_STAT_COUNT, ROWS };

struct history {
    size_t readings;
    double values[ROWS][HISTORY]; /* A ring. */
};

static void record(void *state, const struct watched *watched)
{
    struct history *history = state;
    size_t at = history->readings++ % HISTORY;

    for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++)
        history->values[i][at] = meter_rate(&watched->meter, i);
    history->values[HIT_RATIO][at] = hit_ratio(&watched->meter.change);
}

static void draw_graph(const struct history *history, size_t row)
{
    static const char *const levels[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    size_t count = MIN(MIN(history->readings, HISTORY), (size_t)screen_columns_left());
    size_t highest = COUNT_OF(levels) - 1;
    double most = row == HIT_RATIO ? 1 : 0;

    for (size_t i = history->readings - count; i < history->readings; i++)
        most = fmax(most, history->values[row][i % HISTORY]);
    for (size_t i = history->readings - count; i < history->readings; i++) {
        double value = history->values[row][i % HISTORY];
        size_t level = value > 0 ? (size_t)ceil(value / most * (double)highest) : 0;

        screen_print(row == HIT_RATIO ? INK_GREEN : INK_BLUE, "%s", levels[level]);
    }
}

static void draw_row(const struct history *history, size_t row, struct cell now, struct cell total)
{
    screen_print(INK_PLAIN, "%-*s", NAME_WIDTH,
                 row == HIT_RATIO ? "hit_ratio" : statistics[row].name);
    screen_cell(INK_BOLD, FIGURE_WIDTH, now);
    screen_cell(INK_PLAIN, FIGURE_WIDTH, total);
    screen_print(INK_PLAIN, "  ");
    draw_graph(history, row);
    screen_newline();
}

static void draw(const void *state, const struct watched *watched)
{
    const struct meter *meter = &watched->meter;

    screen_print(INK_HEADING, "%-*s%*s%*s  ", NAME_WIDTH, "STATISTIC", FIGURE_WIDTH, "PER SECOND",
                 FIGURE_WIDTH, "TOTAL");
    screen_print(INK_HEADING, "%-*s", screen_columns_left(), "LATELY");
    screen_newline();
    draw_row(state, HIT_RATIO, SHARE_CELL(hit_ratio(&meter->change)),
             SHARE_CELL(hit_ratio(&meter->total)));
    /* As in varnishstat, a counter is shown once it is above 0. */
    for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++)
        if (statistics[i].kind == STATISTIC_COUNTER && statistic_value(&meter->total, i))
            draw_row(state, i, meter_cell(meter, i), statistic_cell(&meter->total, i));
}

const struct top_panel top_rates = {sizeof(struct history), record, draw};
