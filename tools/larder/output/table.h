/* Rows of cells under named columns, printed as text, JSON or CSV. */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

#include <stdio.h>

#include "output/cell.h"

struct table {
    const char *name;  /* In JSON and CSV. */
    const char *title; /* Printed above it, unless NULL. */
    const struct column *columns;
    size_t width;
    struct cell *cells; /* Row after row. */
    size_t rows, capacity;
};

#define TABLE(table_name, table_title, column_array)                                               \
    ((struct table){.name = (table_name),                                                          \
                    .title = (table_title),                                                        \
                    .columns = (column_array),                                                     \
                    .width = COUNT_OF(column_array)})

/* Adds a row, with a cell for each column. Texts are copied. */
void table_add(struct table *table, const struct cell *row);
void table_free(struct table *table);

static inline const struct cell *table_row(const struct table *table, size_t row)
{
    return table->cells + row * table->width;
}

/* A row's cell in the column of that name, or NO_CELL. */
struct cell table_cell(const struct table *table, size_t row, const char *name);

/* Whether a column holds text, which is left-aligned, rather than numbers. */
bool table_column_is_text(const struct table *table, size_t column);

/*
 * Finds the columns in a list such as "name,size", by name or heading, in any letter case.
 * Gives how many there are, and their positions in chosen.
 */
enum { CHOSEN_MAX = 64 };
size_t columns_choose(const struct column *columns, size_t width, const char *list,
                      size_t chosen[CHOSEN_MAX]);

/* Aligned text, under its title. */
void table_print_text(const struct table *table, struct style style, FILE *out);

/* An array with an object for each row. */
json_t *table_json(const struct table *table);

/*
 * Prints tables as one document. JSON is an object with a member for each. CSV is one rectangle
 * with the columns of all, after a column that names each row's table.
 */
void tables_print(const struct table *tables, size_t count, struct style style);

/* Prints one row of a stream that is too long to keep: between tabs, or as a JSON object. */
void row_print(const struct column *columns, size_t width, const struct cell *row,
               struct style style);

#endif
