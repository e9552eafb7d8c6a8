#include "output/table.h"

#include <bsd/stringlist.h>
#include <libsmartcols.h>
#include <stdlib.h>

void table_add(struct table *table, const struct cell *row)
{
    if (table->rows == table->capacity) {
        table->capacity = 2 * table->capacity + 16;
        table->cells =
            allocated(reallocarray(table->cells, table->capacity, table->width * sizeof *row));
    }

    struct cell *copy = table->cells + table->rows++ * table->width;
    for (size_t i = 0; i < table->width; i++) {
        copy[i] = row[i];
        if (row[i].kind == CELL_TEXT)
            copy[i].bytes =
                memcpy(allocated(malloc(row[i].number + 1)), row[i].bytes, row[i].number);
    }
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->rows * table->width; i++)
        if (table->cells[i].kind == CELL_TEXT)
            free((void *)table->cells[i].bytes);
    free(table->cells);
}

bool table_column_is_text(const struct table *table, size_t column)
{
    for (size_t row = 0; row < table->rows; row++)
        if (table_row(table, row)[column].kind == CELL_TEXT)
            return true;
    return false;
}

static size_t column_position(const struct column *columns, size_t width, const char *word)
{
    char known[2048] = "";

    for (size_t i = 0; i < width; i++) {
        if (strcasecmp(word, columns[i].name) == 0 || strcasecmp(word, columns[i].heading) == 0)
            return i;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", columns[i].name);
    }
    fail("there is no column '%s'; the columns are: %s", word, known);
}

size_t columns_choose(const struct column *columns, size_t width, const char *list,
                      size_t chosen[CHOSEN_MAX])
{
    size_t count = 0;

    while (*(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ", ");
        char word[64];

        if (count == CHOSEN_MAX)
            fail("choose at most %d columns", CHOSEN_MAX);
        snprintf(word, sizeof word, "%.*s", (int)length, list);
        chosen[count++] = column_position(columns, width, word);
        list += length;
    }
    if (count == 0)
        fail("choose at least one column, such as '%s'", columns[0].name);
    return count;
}

void table_print_text(const struct table *table, struct style style, FILE *out)
{
    struct libscols_table *aligned = allocated(scols_new_table());

    if (table->title && !style.no_headings)
        fprintf(out, "%s\n", table->title);
    scols_table_set_stream(aligned, out);
    scols_table_set_termforce(aligned, SCOLS_TERMFORCE_NEVER);
    scols_table_set_column_separator(aligned, "  ");
    scols_table_enable_noheadings(aligned, style.no_headings);
    scols_table_enable_noencoding(aligned, true); /* cell_text() has escaped it. */
    for (size_t i = 0; i < table->width; i++)
        allocated(scols_table_new_column(aligned, table->columns[i].heading, 0,
                                         table_column_is_text(table, i) ? 0 : SCOLS_FL_RIGHT));
    for (size_t row = 0; row < table->rows; row++) {
        struct libscols_line *line = allocated(scols_table_new_line(aligned, NULL));

        for (size_t i = 0; i < table->width; i++)
            scols_line_refer_data(line, i, cell_text(table_row(table, row)[i], style.exact));
    }
    scols_print_table(aligned);
    scols_unref_table(aligned);
}

static json_t *row_json(const struct column *columns, size_t width, const struct cell *row)
{
    json_t *object = json_object();

    for (size_t i = 0; i < width; i++)
        cell_put_json(object, columns[i].name, row[i]);
    return object;
}

json_t *table_json(const struct table *table)
{
    json_t *rows = json_array();

    for (size_t row = 0; row < table->rows; row++)
        if (json_array_append_new(rows,
                                  row_json(table->columns, table->width, table_row(table, row))))
            fail("out of memory");
    return rows;
}

static void print_json(const struct table *tables, size_t count)
{
    json_t *document = json_object();

    for (size_t i = 0; i < count; i++)
        json_put(document, tables[i].name, table_json(&tables[i]));
    json_print(document);
}

struct cell table_cell(const struct table *table, size_t row, const char *name)
{
    for (size_t i = 0; i < table->width; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return table_row(table, row)[i];
    return NO_CELL;
}

static void print_csv(const struct table *tables, size_t count)
{
    StringList *names = allocated(sl_init());

    fputs("table", stdout);
    for (const struct table *table = tables; table < tables + count; table++) {
        for (size_t i = 0; i < table->width; i++) {
            if (sl_find(names, table->columns[i].name))
                continue;
            sl_add(names, allocated(strdup(table->columns[i].name)));
            printf(",%s", table->columns[i].name);
        }
    }
    putchar('\n');

    for (const struct table *table = tables; table < tables + count; table++) {
        for (size_t row = 0; row < table->rows; row++) {
            fputs(table->name, stdout);
            for (size_t i = 0; i < names->sl_cur; i++) {
                putchar(',');
                cell_print_csv(table_cell(table, row, names->sl_str[i]));
            }
            putchar('\n');
        }
    }
    sl_free(names, true);
}

static void print_text(const struct table *tables, size_t count, struct style style)
{
    const char *gap = "";

    for (const struct table *table = tables; table < tables + count; table++) {
        if (table->rows == 0)
            continue;
        fputs(gap, stdout);
        table_print_text(table, style, stdout);
        gap = "\n";
    }
}

void tables_print(const struct table *tables, size_t count, struct style style)
{
    if (style.format == STYLE_JSON)
        print_json(tables, count);
    else if (style.format == STYLE_CSV)
        print_csv(tables, count);
    else
        print_text(tables, count, style);
}

void row_print(const struct column *columns, size_t width, const struct cell *row,
               struct style style)
{
    if (style.format == STYLE_JSON) {
        json_print(row_json(columns, width, row));
        return;
    }
    for (size_t i = 0; i < width; i++) {
        cell_print(row[i], style.exact);
        putchar(i + 1 < width ? '\t' : '\n');
    }
}
