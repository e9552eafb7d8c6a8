#include "reference.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "harness/util.h"
#include "lines.h"

enum { TRACE = TEXTBOOKS, CAPACITY, COLUMNS };
enum { CELLS_MAX = 64, CAPACITY_MAX = 10000000 };

static const char *const titles[COLUMNS] = {
    [TRACE] = "trace",
    [CAPACITY] = "capacity_items",
    [BY_LRU] = "lru",
    [BY_CLOCK] = "clock",
    [BY_S3FIFO] = "s3fifo",
    [BY_ARC] = "arc",
    [BY_REDIS_LRU] = "redis_lru",
    [BY_REDIS_LFU] = "redis_lfu",
};

struct reader {
    const char *path;
    size_t line;
    const char *cells[CELLS_MAX]; /* The line's cells. Those past its end are empty. */
    size_t place[COLUMNS];        /* Each column's index in `cells`. */
};

/* Tells whether any cell has text. Spaces and quotes around a cell are not part of it. */
static bool split(struct reader *reader, char *line)
{
    bool any = false;
    for (size_t i = 0; i < CELLS_MAX; i++) {
        char *cell = strsep(&line, "\t");
        if (cell) {
            cell += strspn(cell, " \"");
            for (char *end = strchr(cell, '\0'); end > cell && strchr(" \"", end[-1]);)
                *--end = '\0';
            any |= *cell != '\0';
        }
        reader->cells[i] = cell ? cell : "";
    }
    return any;
}

static size_t find(const struct reader *reader, size_t column)
{
    size_t place = 0;
    while (place < CELLS_MAX && strcasecmp(reader->cells[place], titles[column]) != 0)
        place++;
    return place;
}

/* Tells whether this line has the titles, and if so notes their places. */
static bool read_titles(struct reader *reader)
{
    if (find(reader, CAPACITY) == CELLS_MAX)
        return false;
    for (size_t i = 0; i < COLUMNS; i++)
        if ((reader->place[i] = find(reader, i)) == CELLS_MAX)
            errx(FAILED, "%s:%zu: add a column '%s'", reader->path, reader->line, titles[i]);
    return true;
}

static double number(const struct reader *reader, size_t column, double least, double most)
{
    const char *cell = reader->cells[reader->place[column]];
    char *end;
    double value = strtod(cell, &end);
    if (*end || !(value >= least && value <= most) ||
        (column == CAPACITY && value != (double)(size_t)value))
        errx(FAILED, "%s:%zu: %s must be a plain %s from %.9g to %.9g", reader->path, reader->line,
             titles[column], column == CAPACITY ? "whole number" : "number", least, most);
    return value;
}

struct reference *reference_read(const char *path, size_t *count)
{
    size_t line_count;
    char **lines = lines_read(path, &line_count);
    struct reference *rows = allocate(line_count + 1, sizeof *rows);
    struct reader reader = {.path = path};
    bool titled = false;
    *count = 0;
    while (reader.line < line_count) {
        if (!split(&reader, lines[reader.line++]))
            continue;
        if (read_titles(&reader)) {
            titled = true;
        } else if (titled) {
            struct reference *row = &rows[(*count)++];
            row->trace = reader.cells[reader.place[TRACE]];
            row->capacity = number(&reader, CAPACITY, 1000, CAPACITY_MAX);
            for (size_t i = 0; i < TEXTBOOKS; i++)
                row->miss_ratio[i] = number(&reader, i, 1e-9, 1);
        }
    }
    if (*count == 0)
        errx(FAILED, "%s needs titles such as '%s', and rows under them, with tabs between cells",
             path, titles[CAPACITY]);
    free(lines);
    return rows;
}
