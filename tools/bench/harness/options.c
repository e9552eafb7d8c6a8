#include "options.h"

#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "keys.h"
#include "util.h"

struct options options;

enum kind { FLAG, SIZE, INTEGER, REAL, POLICY, PATH, WORD };
static const char *const placeholders[] = {"", "SIZE", "N", "X", "NAME", "PATH", "WORD"};

static const struct row {
    const char *name;
    enum kind kind;
    void *field;
    const char *initial;
    double least, most;
    const char *help;
} rows[] = {
    {"size", SIZE, &options.size, "64M", 8 * MIB, LARDER_SIZE_MAX, "The cache's ceiling"},
    {"keys", INTEGER, &options.keys, "100000", 1, 1e9, "Distinct keys"},
    {"key-size", SIZE, &options.key_size, "20", KEY_SIZE_MIN, KEY_SIZE_MAX, "Bytes in a key"},
    {"value-size", SIZE, &options.value_size, "100", 1, 512 * KIB, "Bytes in a value"},
    {"zipf", REAL, &options.zipf, "0.99", 0, 10, "The skew of the keys; 0 is uniform"},
    {"processes", INTEGER, &options.processes, "2", 1, 256, "Workers at once"},
    {"policy", POLICY, &options.policy, NULL, 0, 0, "larder's eviction policy"},
    {"crowd", INTEGER, &options.crowd, "16", 1, 256, "Workers in the crowded run"},
    {"medium", SIZE, &options.medium, "256M", 8 * MIB, LARDER_SIZE_MAX,
     "The cache for stalls, resized"},
    {"large", SIZE, &options.large, "4G", 8 * MIB, LARDER_SIZE_MAX,
     "The cache for attach, scaling"},
    {"giant", SIZE, &options.giant, "8G", 8 * MIB, LARDER_SIZE_MAX, "The cache for giant"},
    {"small-pages", FLAG, &options.small_pages, NULL, 0, 0, "Give the baseline no huge pages"},
    {"traces", PATH, &options.traces, NULL, 0, 0, "A trace, or a folder with a reference.tsv"},
    {"key-column", WORD, &options.key_column, NULL, 0, 0,
     "A trace's key column: a number, a title or all"},
    {"separator", WORD, &options.separator, NULL, 0, 0, "Between a trace's columns, if in doubt"},
    {"seconds", REAL, &options.seconds, "0.15", 0.001, 60, "The length of a timed round"},
    {"rounds", INTEGER, &options.rounds, "9", 1, ROUNDS_MAX, "Rounds for each contender"},
    {"trials", INTEGER, &options.trials, "30", 1, 1e4, "Times to send each signal"},
    {"markdown", FLAG, &options.markdown, NULL, 0, 0, "Print Markdown tables"},
    {"times", PATH, &options.times, NULL, 0, 0, "Write the peers' times as a Markdown table"},
    {"chart", PATH, &options.chart, NULL, 0, 0, "Draw the results in an SVG file"},
    {"help", FLAG, &options.help, NULL, 0, 0, "Print this"},
};

static double parse_number(const struct row *row, const char *text)
{
    double number;
    if (row->kind == SIZE) {
        uint64_t bytes;
        if (larder_parse_size(text, &bytes) != LARDER_OK)
            errx(FAILED, "--%s: %s", row->name, larder_last_error());
        number = (double)bytes;
    } else {
        char *end;
        number = strtod(text, &end);
        if (end == text || *end || isnan(number) ||
            (row->kind == INTEGER && number != floor(number)))
            errx(FAILED, "--%s takes a number such as %s, not '%s'", row->name, row->initial, text);
    }
    if (number < row->least || number > row->most)
        errx(FAILED, "--%s must be from %.15g to %.15g, such as %s", row->name, row->least,
             row->most, row->initial);
    return number;
}

static const char *parse_policy(const char *text)
{
    for (size_t i = 0; larder_policy_name(i); i++)
        if (strcasecmp(text, larder_policy_name(i)) == 0)
            return larder_policy_name(i);
    errx(FAILED, "there is no policy '%s'; larder(1) lists them, such as %s", text,
         larder_policy_name(0));
}

static void assign(const struct row *row, const char *text)
{
    switch (row->kind) {
    case FLAG:
        *(bool *)row->field = true;
        break;
    case SIZE:
    case INTEGER:
        *(uint64_t *)row->field = (uint64_t)parse_number(row, text);
        break;
    case REAL:
        *(double *)row->field = parse_number(row, text);
        break;
    case POLICY:
        *(const char **)row->field = parse_policy(text);
        break;
    case PATH:
    case WORD:
        *(const char **)row->field = text;
        break;
    }
}

int options_parse(int argc, char **argv)
{
    struct option known[COUNT(rows) + 1] = {0};
    for (size_t i = 0; i < COUNT(rows); i++) {
        /* Distinct values make getopt refuse an ambiguous abbreviation. */
        known[i] = (struct option){rows[i].name, rows[i].kind != FLAG, NULL, (int)i};
        if (rows[i].initial)
            assign(&rows[i], rows[i].initial);
    }
    for (int row; (row = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (row == '?')
            errx(FAILED, "--help lists the options");
        assign(&rows[row], optarg);
    }
    return optind;
}

void options_print_help(void)
{
    for (const struct row *row = rows; row < rows + COUNT(rows); row++) {
        printf("  --%s %-*s%s", row->name, 17 - (int)strlen(row->name), placeholders[row->kind],
               row->help);
        if (row->initial)
            printf(" (%s)", row->initial);
        putchar('\n');
    }
}
