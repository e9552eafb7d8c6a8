#include "chart.h"

#include <bsd/string.h>
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "util.h"

enum { BARS_MAX = 128 };
enum { WIDTH = 760, MARGIN = 16, BARS_LEFT = 170, BAR_WIDTH = 510, ROW = 22, TITLE_ROW = 40 };

/* Shared with the sections' processes. */
static struct {
    size_t count;
    struct bar {
        char title[96], label[32];
        double value;
    } bars[BARS_MAX];
} * chart;

void chart_begin(void)
{
    chart = allocate_shared(1, sizeof *chart);
}

void chart_bar(const char *title, const char *label, double value)
{
    if (chart->count == BARS_MAX)
        errx(FAILED, "the chart holds at most %d bars", BARS_MAX);
    struct bar *bar = &chart->bars[chart->count++];
    strlcpy(bar->title, title, sizeof bar->title);
    strlcpy(bar->label, label, sizeof bar->label);
    bar->value = value;
}

void chart_rates(const char *what, const struct job *jobs, size_t count)
{
    char *title = format("%s: millions a second", what);
    for (size_t i = 0; i < count; i++)
        chart_bar(title, jobs[i].name, job_median_rate(&jobs[i]) / 1e6);
    free(title);
}

static bool starts_panel(size_t bar)
{
    return bar == 0 || strcmp(chart->bars[bar].title, chart->bars[bar - 1].title) != 0;
}

static double longest_in_panel(size_t bar)
{
    double longest = chart->bars[bar].value;
    while (++bar < chart->count && !starts_panel(bar))
        longest = fmax(longest, chart->bars[bar].value);
    return longest;
}

static void draw_bar(FILE *svg, const struct bar *bar, double longest, int y)
{
    double width = fmax(1, BAR_WIDTH * bar->value / longest);
    fprintf(svg, "<text x='%d' y='%d' text-anchor='end'>%s</text>\n", BARS_LEFT - 8, y, bar->label);
    fprintf(svg, "<rect x='%d' y='%d' width='%.1f' height='16' fill='%s'/>\n", BARS_LEFT, y - 12,
            width, strcmp(bar->label, "larder") == 0 ? "#c2571a" : "#9aa5b1");
    fprintf(svg, "<text x='%.1f' y='%d'>%.3g</text>\n", BARS_LEFT + width + 6, y, bar->value);
}

void chart_write(const char *path)
{
    int height = MARGIN;
    for (size_t i = 0; i < chart->count; i++)
        height += ROW + (starts_panel(i) ? TITLE_ROW : 0);

    FILE *svg = fopen(path, "we");
    if (!svg)
        err(FAILED, "cannot write the chart to %s", path);
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
            "font-family='sans-serif' font-size='13' fill='#1f2933'>\n"
            "<title>larder beside its peers. Longer is better.</title>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            WIDTH, height);
    double longest = 0;
    int y = 0;
    for (size_t i = 0; i < chart->count; i++) {
        if (starts_panel(i)) {
            y += TITLE_ROW;
            longest = longest_in_panel(i);
            fprintf(svg, "<text x='%d' y='%d' font-weight='bold'>%s</text>\n", MARGIN, y - 4,
                    chart->bars[i].title);
        }
        y += ROW;
        draw_bar(svg, &chart->bars[i], longest, y);
    }
    fputs("</svg>\n", svg);
    if (fclose(svg) != 0)
        err(FAILED, "cannot write the chart to %s", path);
}
