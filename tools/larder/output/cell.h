/* One typed value of a table: in human units for people, and exact for programs. */
#ifndef OUTPUT_CELL_H
#define OUTPUT_CELL_H

#include <string.h>

#include "cli/command.h"
#include "output/json.h"

/* clang-format off */
#define JSON_FLAG {"json", NULL, "Print JSON."}
#define CSV_FLAG {"csv", NULL, "Print CSV."}
#define BYTES_FLAG {"bytes", NULL, "Print sizes in bytes, and times in milliseconds.", 'b'}
#define NOHEADINGS_FLAG {"noheadings", NULL, "Leave out the headings.", 'n'}
/* clang-format on */

struct style {
    enum { STYLE_TEXT, STYLE_JSON, STYLE_CSV } format;
    bool exact;
    bool no_headings;
};

/* What the flags above ask for, of those that the command has. */
struct style style_of(const struct args *args);

struct column {
    const char *name;    /* In JSON and CSV. */
    const char *heading; /* For people. */
};

struct cell {
    enum { CELL_NONE, CELL_TEXT, CELL_COUNT, CELL_SIZE, CELL_MS, CELL_SHARE, CELL_RATE } kind;
    const void *bytes; /* Of a text: any bytes at all. */
    uint64_t number;   /* A text's length, a count, a size or a duration. */
    double real;       /* A share from 0 to 1, or a rate. NaN is unknown. */
};

#define NO_CELL ((struct cell){.kind = CELL_NONE})
/* As NO_CELL, but people see this constant text in place of a dash. */
#define ABSENT_CELL(text) ((struct cell){.kind = CELL_NONE, .bytes = (text)})
#define BYTES_CELL(at, length) ((struct cell){.kind = CELL_TEXT, .bytes = (at), .number = (length)})
#define COUNT_CELL(count) ((struct cell){.kind = CELL_COUNT, .number = (count)})
#define SIZE_CELL(size) ((struct cell){.kind = CELL_SIZE, .number = (size)})
#define MS_CELL(ms) ((struct cell){.kind = CELL_MS, .number = (ms)})
#define SHARE_CELL(share) ((struct cell){.kind = CELL_SHARE, .real = (share)})
#define RATE_CELL(rate) ((struct cell){.kind = CELL_RATE, .real = (rate)})

static inline struct cell text_cell(const char *text)
{
    return text ? BYTES_CELL(text, strlen(text)) : NO_CELL;
}

/* A cell's figure, to draw to scale. It is 0 for a text or an unknown. */
double cell_amount(struct cell cell);

/* A cell as one line, escaped for a terminal, for the caller to free. */
char *cell_text(struct cell cell, bool exact);

void cell_print(struct cell cell, bool exact);
void cell_print_csv(struct cell cell);
void cell_put_json(json_t *object, const char *name, struct cell cell);

#endif
