#include "times.h"

#include <bsd/string.h>
#include <err.h>
#include <math.h>
#include <stdio.h>

#include "util.h"

enum { LABELS_MAX = 16 };

struct labels {
    size_t count;
    char text[LABELS_MAX][48];
};

/* Shared with the sections' processes. */
static struct {
    struct labels rows, columns;
    double ns[LABELS_MAX][LABELS_MAX];
} * table;

void times_begin(void)
{
    table = allocate_shared(1, sizeof *table);
}

static size_t place_of(struct labels *labels, const char *text)
{
    for (size_t i = 0; i < labels->count; i++)
        if (strcmp(labels->text[i], text) == 0)
            return i;
    if (labels->count == LABELS_MAX)
        errx(FAILED, "the table of times holds at most %d rows and columns", LABELS_MAX);
    strlcpy(labels->text[labels->count], text, sizeof *labels->text);
    return labels->count++;
}

void times_add(const char *title, const struct job *jobs, size_t count)
{
    size_t column = place_of(&table->columns, title);
    for (const struct job *job = jobs; job < jobs + count; job++)
        table->ns[place_of(&table->rows, job->name)][column] = job_ns(job, median_round(job->rate));
}

/* Two digits are all that hold from run to run. */
static void write_cell(FILE *page, double ns)
{
    double grain = ns ? pow(10, floor(log10(ns)) - 1) : 1, rounded = round(ns / grain) * grain;
    if (ns)
        fprintf(page, " %g %s", rounded < 1000 ? rounded : rounded / 1000,
                rounded < 1000 ? "ns" : "µs");
    fputs(" |", page);
}

void times_write(const char *path)
{
    FILE *page = fopen(path, "we");
    if (!page)
        err(FAILED, "cannot write the table to %s", path);
    fputs("| |", page);
    for (size_t column = 0; column < table->columns.count; column++)
        fprintf(page, " %s |", table->columns.text[column]);
    fputs("\n|---|", page);
    for (size_t column = 0; column < table->columns.count; column++)
        fputs("--:|", page);
    for (size_t row = 0; row < table->rows.count; row++) {
        fprintf(page, "\n| %s |", table->rows.text[row]);
        for (size_t column = 0; column < table->columns.count; column++)
            write_cell(page, table->ns[row][column]);
    }
    fputc('\n', page);
    if (fclose(page) != 0)
        err(FAILED, "cannot write the table to %s", path);
}
