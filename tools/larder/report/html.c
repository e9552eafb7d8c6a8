#include "report/html.h"

#include <math.h>
#include <stdlib.h>

#include "cli/units.h"
#include "report/stylesheet.h"

/* The characters that fit beside a half's figures, and the columns that fit on a phone. */
enum { SHORT_TEXT_MAX = 28, PHONE_COLUMNS_MAX = 4 };

static void put_cell(FILE *out, struct cell cell)
{
    char *text = cell_text(cell, false);

    for (const char *at = text; *at; at++) {
        if (strchr("<>&\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
        if (cell.kind == CELL_COUNT && at[1] && strlen(at + 1) % 3 == 0)
            fputc(',', out);
    }
    free(text);
}

static void put_element(FILE *out, const char *tag, struct cell cell)
{
    fprintf(out, "<%s>", tag);
    put_cell(out, cell);
    fprintf(out, "</%s>", tag);
}

void html_page_begin(FILE *out, const char *title, const char *subtitle)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
          out);
    put_element(out, "title", text_cell(title));
    fputs("\n<style>\n" STYLESHEET "</style>\n</head>\n<body>\n<header>", out);
    put_element(out, "h1", text_cell(title));
    html_paragraph(out, subtitle);
    fputs("</header>\n<main>\n", out);
}

void html_page_end(FILE *out)
{
    fputs("</main>\n</body>\n</html>\n", out);
}

void html_section_begin(FILE *out, const char *title, enum html_width width)
{
    fputs(width == HTML_FULL ? "<section class=\"full\">" : "<section>", out);
    put_element(out, "h2", text_cell(title));
    fputc('\n', out);
}

void html_section_end(FILE *out)
{
    fputs("</section>\n", out);
}

void html_paragraph(FILE *out, const char *text)
{
    put_element(out, "p", text_cell(text));
}

void html_tiles(FILE *out, const struct html_figure *figures, size_t count)
{
    fputs("<dl class=\"full\">\n", out);
    for (size_t i = 0; i < count; i++) {
        fputs("<div>", out);
        put_element(out, "dt", text_cell(figures[i].caption));
        put_element(out, "dd", figures[i].value);
        fputs("</div>\n", out);
    }
    fputs("</dl>\n", out);
}

static double percent(struct cell cell, double total)
{
    return total > 0 ? 100 * cell_amount(cell) / total : 0;
}

void html_stack(FILE *out, const struct html_figure *parts, size_t count)
{
    double total = 0;

    for (size_t i = 0; i < count; i++)
        total += cell_amount(parts[i].value);
    fputs("<div class=\"stack\">", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "<i class=\"part%zu\" style=\"width:%.2f%%\"></i>", i,
                percent(parts[i].value, total));
    fputs("</div>\n<ul class=\"legend\">\n", out);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "<li><i class=\"part%zu\"></i>", i);
        put_cell(out, text_cell(parts[i].caption));
        put_element(out, "b", parts[i].value);
        put_element(out, "span", SHARE_CELL(percent(parts[i].value, total) / 100));
        fputs("</li>\n", out);
    }
    fputs("</ul>\n", out);
}

static double greatest(const struct table *table, const char *column)
{
    double most = 0;

    for (size_t row = 0; row < table->rows; row++)
        most = fmax(most, cell_amount(table_cell(table, row, column)));
    return most;
}

/* A column is narrow, so a long count over it is rounded. */
static void put_column_figure(FILE *out, struct cell cell)
{
    double amount = cell_amount(cell);
    bool millions = amount >= 999500;
    struct label rounded = label("%.3g%c", amount / (millions ? 1e6 : 1e3), millions ? 'M' : 'k');

    put_element(out, "b",
                cell.kind == CELL_COUNT && amount >= 1000 ? text_cell(rounded.text) : cell);
}

void html_chart(FILE *out, const struct table *table, const char *column)
{
    double most = greatest(table, column);

    fputs("<ol class=\"chart\">\n", out);
    for (size_t row = 0; row < table->rows; row++) {
        struct cell cell = table_cell(table, row, column);

        fputs("<li>", out);
        put_column_figure(out, cell);
        fprintf(out, "<i style=\"--size:%.1f\"></i>", percent(cell, most));
        put_element(out, "span", table_row(table, row)[0]);
        fputs("</li>\n", out);
    }
    fputs("</ol>\n", out);
}

/* Where a table's longest text is, and its characters once escaped. */
struct longest {
    size_t column, length;
};

static struct longest longest_text(const struct table *table)
{
    struct longest longest = {.column = table->width};

    for (size_t i = 0; i < table->rows * table->width; i++) {
        if (table->cells[i].kind != CELL_TEXT)
            continue;

        char *text = cell_text(table->cells[i], false);
        if (strlen(text) >= longest.length)
            longest = (struct longest){i % table->width, strlen(text)};
        free(text);
    }
    return longest;
}

enum html_width html_width_for(const struct table *table)
{
    return longest_text(table).length > SHORT_TEXT_MAX ? HTML_FULL : HTML_HALF;
}

/*
 * Each column's attribute. Text is left-aligned, and numbers are right-aligned. One column may
 * wrap, and on a narrow screen has a line to itself.
 */
static const char **column_classes(const struct table *table, size_t wrapping)
{
    const char **classes = allocated(calloc(table->width, sizeof *classes));

    for (size_t i = 0; i < table->width; i++)
        classes[i] = i == wrapping                    ? " class=\"text wraps\""
                     : table_column_is_text(table, i) ? " class=\"text\""
                                                      : "";
    return classes;
}

void html_table(FILE *out, const struct table *table, const char *bars)
{
    struct longest longest = longest_text(table);
    bool is_long = longest.length > SHORT_TEXT_MAX;
    bool is_wide = is_long || table->width > PHONE_COLUMNS_MAX;
    size_t wrapping = is_long ? longest.column : table->width - 1;
    const char **classes = column_classes(table, is_wide ? wrapping : table->width);
    double most = bars ? greatest(table, bars) : 0;

    fprintf(out, "<table class=\"%s\">\n<tr>", is_long ? "wide long" : is_wide ? "wide" : "");
    for (size_t i = 0; i < table->width; i++) {
        fprintf(out, "<th%s>", classes[i]);
        put_cell(out, text_cell(table->columns[i].heading));
        fputs("</th>", out);
    }
    fputs(bars ? "<th class=\"bar\"></th></tr>\n" : "</tr>\n", out);

    for (size_t row = 0; row < table->rows; row++) {
        fputs("<tr>", out);
        for (size_t i = 0; i < table->width; i++) {
            fprintf(out, "<td%s>", classes[i]);
            put_cell(out, table_row(table, row)[i]);
            fputs("</td>", out);
        }
        if (bars)
            fprintf(out, "<td class=\"bar\"><i style=\"width:%.2f%%\"></i></td>",
                    percent(table_cell(table, row, bars), most));
        fputs("</tr>\n", out);
    }
    fputs("</table>\n", out);
    free(classes);
}
