#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "cli/open.h"
#include "cli/units.h"
#include "inspect/disk.h"
#include "inspect/link.h"
#include "inspect/metrics.h"
#include "inspect/pending.h"
#include "inspect/statistics.h"

#define USUAL_COLUMNS "items,payload_bytes,hits,misses,hit_ratio,writes,evictions,expirations"
#define TIERED_COLUMNS USUAL_COLUMNS ",disk_hits,disk_spills,disk_errors"

/* The columns of rates are the statistics, and then this one. */
enum { HIT_RATIO = LARDER_STAT_COUNT, WIDTH };

enum { NARROWEST_COLUMN = 9, LINES_PER_HEADING = 22 };

static json_t *totals_json(const struct meter *meter)
{
    json_t *object = json_object();

    json_put(object, "policy", json_string(meter->info.policy));
    for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++)
        cell_put_json(object, statistics[i].name, statistic_cell(&meter->total, i));
    json_put(object, "hit_ratio", json_measure(hit_ratio(&meter->total)));
    json_put(object, "link", link_json(&meter->link));
    json_put(object, "disk", disk_json(&meter->disk, &meter->total));
    pending_put_json(object, &meter->info);
    return object;
}

static void print_totals(const struct meter *meter, struct style style)
{
    if (style.format == STYLE_JSON) {
        json_print(totals_json(meter));
        return;
    }

    struct table table = statistics_table(&meter->total);
    table_add(&table, (struct cell[]){text_cell("hit_ratio"), SHARE_CELL(hit_ratio(&meter->total)),
                                      text_cell("Hits, as a share of all lookups.")});
    table_add(&table, (struct cell[]){text_cell("policy"), text_cell(meter->info.policy),
                                      text_cell("What decides which items are evicted.")});
    disk_add_rows(&table, &meter->disk, &meter->total);
    pending_add_rows(&table, &meter->info);
    link_add_rows(&table, &meter->link);
    table_print_text(&table, style, stdout);
    table_free(&table);
    disk_tell_problem(&meter->disk);
}

static void print_rates_json(const struct meter *meter)
{
    json_t *object = totals_json(meter), *rates = json_object();

    for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++)
        if (statistics[i].kind == STATISTIC_COUNTER)
            json_put(rates, statistics[i].name, json_measure(meter_rate(meter, i)));
    json_put(rates, "hit_ratio", json_measure(hit_ratio(&meter->change)));
    json_put(object, "seconds", json_measure(meter->seconds));
    json_put(object, "rates", rates);
    json_print(object);
}

struct rate_view {
    struct label headings[WIDTH];
    size_t chosen[CHOSEN_MAX], width;
};

static void choose_rates(struct rate_view *view, const char *list)
{
    struct column columns[WIDTH];

    for (size_t i = 0; i < WIDTH; i++) {
        const char *name = i == HIT_RATIO ? "hit_ratio" : statistics[i].name;
        bool counter = i != HIT_RATIO && statistics[i].kind == STATISTIC_COUNTER;

        view->headings[i] = label("%s%s", name, counter ? "/s" : "");
        columns[i] = (struct column){name, view->headings[i].text};
    }
    view->width = columns_choose(columns, WIDTH, list, view->chosen);
}

/* Prints a line of rates or, with no meter, of headings. */
static void print_rates(const struct rate_view *view, const struct meter *meter, bool exact)
{
    for (size_t i = 0; i < view->width; i++) {
        size_t which = view->chosen[i];
        const char *heading = view->headings[which].text;
        struct cell cell = text_cell(heading);

        if (meter)
            cell = which == HIT_RATIO ? SHARE_CELL(hit_ratio(&meter->change))
                                      : meter_cell(meter, (enum larder_stat)which);
        char *text = cell_text(cell, exact);
        printf("%*s%c", (int)MAX(strlen(heading), NARROWEST_COLUMN), text,
               i + 1 < view->width ? ' ' : '\n');
        free(text);
    }
}

static void watch(const struct args *args, struct larder *cache, struct style style)
{
    uint64_t interval_ms = parse_interval(args->operands[1]);
    uint64_t count = args->count == 3 ? parse_count(args->operands[2]) : UINT64_MAX;
    struct timespec pause = {(time_t)(interval_ms / 1000), (long)(interval_ms % 1000) * 1000000};
    uint64_t lines_per_heading = isatty(STDOUT_FILENO) ? LINES_PER_HEADING : UINT64_MAX;
    struct rate_view view;
    struct meter meter = {0};

    const char *list = args_text(args, "output");
    choose_rates(&view, list ? list : disk_of(cache).size ? TIERED_COLUMNS : USUAL_COLUMNS);
    for (uint64_t line = 0; line < count; line++) {
        if (line)
            nanosleep(&pause, NULL);
        meter_read(&meter, cache);
        if (style.format == STYLE_JSON) {
            print_rates_json(&meter);
        } else {
            if (line % lines_per_heading == 0 && !style.no_headings)
                print_rates(&view, NULL, style.exact);
            print_rates(&view, &meter, style.exact);
        }
        flush_output();
    }
}

static enum exit_status run(const struct args *args)
{
    struct style style = style_of(args);
    bool prometheus = args_text(args, "prometheus");

    if (prometheus && (args->count > 1 || style.format == STYLE_JSON))
        args_refuse(args, "--prometheus takes neither an interval nor --json");
    if (args_text(args, "output") && (args->count < 2 || style.format == STYLE_JSON))
        args_refuse(args, "--output needs an interval, and does not go with --json");
    if (prometheus) {
        metrics_print(args->operands[0]);
        return EXIT_DONE;
    }
    if (args->count == 0)
        args_refuse(args, "name a cache, as 'larder ls' lists them");

    struct larder *cache = open_to_look(args->operands[0]);
    if (args->count > 1) {
        watch(args, cache, style);
    } else {
        struct meter meter = {0};

        meter_read(&meter, cache);
        print_totals(&meter, style);
    }
    larder_close(cache);
    return EXIT_DONE;
}

const struct command stat_command = {
    .name = "stat",
    .operands = "NAME [INTERVAL [COUNT]]",
    .most = 3,
    .summary = "Print the statistics once, or their rates at intervals.",
    .details = "As in vmstat, the first line of rates covers the time since the cache was made.\n"
               "With --prometheus and no NAME, it prints every cache.",
    .flags = {JSON_FLAG,
              {"prometheus", NULL, "Print Prometheus's text format."},
              {"output", "LIST", "The statistics to print at intervals.", 'o'},
              BYTES_FLAG,
              NOHEADINGS_FLAG},
    .examples = {"larder stat pages", "larder stat pages 1 2",
                 "larder stat pages 500ms 2 -o hit_ratio,evicted_unread",
                 "larder stat --prometheus > larder.prom"},
    .run = run,
};
