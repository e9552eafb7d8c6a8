#include "output/cell.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/units.h"
#include "output/escape.h"

struct style style_of(const struct args *args)
{
    bool json = args_text(args, "json"), csv = args_text(args, "csv");

    if (json && csv)
        args_refuse(args, "choose --json or --csv");
    return (struct style){.format = json  ? STYLE_JSON
                                    : csv ? STYLE_CSV
                                          : STYLE_TEXT,
                          .exact = args_text(args, "bytes"),
                          .no_headings = args_text(args, "noheadings")};
}

static bool is_real(struct cell cell)
{
    return cell.kind == CELL_SHARE || cell.kind == CELL_RATE;
}

static bool is_unknown(struct cell cell)
{
    return cell.kind == CELL_NONE || (is_real(cell) && isnan(cell.real));
}

double cell_amount(struct cell cell)
{
    if (is_unknown(cell) || cell.kind == CELL_TEXT)
        return 0;
    return is_real(cell) ? cell.real : (double)cell.number;
}

static struct label number_label(struct cell cell, bool exact)
{
    if (is_unknown(cell))
        return label("%s", cell.bytes ? (const char *)cell.bytes : "-");
    if (cell.kind == CELL_SHARE)
        return percent_label(cell.real);
    if (cell.kind == CELL_RATE)
        return label("%.*f", cell.real > 0 && cell.real < 10, cell.real);
    if (cell.kind == CELL_SIZE && !exact)
        return size_label(cell.number);
    if (cell.kind == CELL_MS && !exact)
        return duration_label(cell.number);
    return label("%" PRIu64, cell.number);
}

char *cell_text(struct cell cell, bool exact)
{
    if (cell.kind == CELL_TEXT)
        return escaped(cell.bytes, cell.number);
    return allocated(strdup(number_label(cell, exact).text));
}

void cell_print(struct cell cell, bool exact)
{
    if (cell.kind == CELL_TEXT)
        escape_print(stdout, cell.bytes, cell.number);
    else
        fputs(number_label(cell, exact).text, stdout);
}

static void print_csv_text(struct cell cell)
{
    char *text = cell_text(cell, true);

    putchar('"');
    /*
     * A leading apostrophe keeps a spreadsheet from running a formula. Text that starts with one
     * gets another, so that a program can always strip the first.
     */
    if (*text && strchr("=+-@ '", *text))
        putchar('\'');
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            putchar('"');
        putchar(*at);
    }
    putchar('"');
    free(text);
}

void cell_print_csv(struct cell cell)
{
    if (is_unknown(cell))
        return;
    if (cell.kind == CELL_TEXT)
        print_csv_text(cell);
    else if (is_real(cell))
        printf("%.4f", cell.real);
    else
        printf("%" PRIu64, cell.number);
}

void cell_put_json(json_t *object, const char *name, struct cell cell)
{
    if (is_unknown(cell))
        json_put(object, name, json_null());
    else if (cell.kind == CELL_TEXT)
        json_put_bytes(object, name, cell.bytes, cell.number);
    else
        json_put(object, name, is_real(cell) ? json_measure(cell.real) : json_count(cell.number));
}
