#include "columns.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "harness/options.h"
#include "harness/report.h"
#include "harness/util.h"

enum { CELLS_MAX = 256, LINES_SAMPLED = 1000 };

/* In order of precedence. Two of the same rank in one trace leave it in doubt. */
static const struct separator {
    char character;
    int rank;
    const char *name, *plural;
} separators[] = {
    {'\t', 0, "tab", "tabs"}, {',', 1, "comma", "commas"}, {';', 1, "semicolon", "semicolons"},
    {'|', 1, "bar", "bars"},  {' ', 2, "space", "spaces"},
};

struct reader {
    const char *path;
    char **lines;
    size_t count;
    char separator; /* '\0' if there is one column. */
};

struct row {
    size_t count;
    char *cells[CELLS_MAX];
};

/* ---- The separator ---- */

/* Whether the character stands outside quotes, and not as padding. */
static bool divides(const char *line, char character)
{
    bool quoted = false;
    for (line += strspn(line, " \t"); *line; line++) {
        quoted ^= *line == '"';
        if (*line == character && !quoted)
            return line[strspn(line, " \t")];
    }
    return false;
}

/* A few keys may have a comma or a space, so only what divides most lines makes columns. */
static bool divides_most(const struct reader *reader, char character)
{
    size_t seen = 0, divided = 0;
    for (size_t i = 0; i < reader->count && seen < LINES_SAMPLED; i++) {
        seen += reader->lines[i][strspn(reader->lines[i], " \t")] != '\0';
        divided += divides(reader->lines[i], character);
    }
    return 2 * divided > seen;
}

static const struct separator *given_separator(void)
{
    for (const struct separator *s = separators; s < separators + COUNT(separators); s++)
        if (strcasecmp(options.separator, s->name) == 0 ||
            (options.separator[0] == s->character && !options.separator[1]))
            return s;
    errx(FAILED, "--separator takes tab, comma, semicolon, bar or space, not '%s'",
         options.separator);
}

/* Gives NULL if there is one column. */
static const struct separator *find_separator(const struct reader *reader)
{
    const struct separator *found = NULL;
    if (options.separator)
        return given_separator();
    for (const struct separator *s = separators; s < separators + COUNT(separators); s++) {
        if ((found && found->rank < s->rank) || !divides_most(reader, s->character))
            continue;
        if (found && options.key_column)
            errx(FAILED, "%s has both %s and %s; --separator says which are between its columns",
                 reader->path, found->plural, s->plural);
        found = s;
    }
    return found;
}

/* ---- Cells ---- */

/* Ends a cell in place, without its padding or its quotes, and gives what follows it or NULL. */
static char *end_cell(const struct reader *reader, size_t number, char *cell)
{
    char *from = cell, *to = cell;
    if (*from == '"') {
        /* Within quotes, two stand for one. */
        for (from++; *from != '"' || *++from == '"'; *to++ = *from++)
            if (!*from)
                errx(FAILED, "%s:%zu: a quote is not closed; put each request on one line",
                     reader->path, number + 1);
    }

    char *quoted_end = to;
    while (*from && *from != reader->separator)
        *to++ = *from++;
    char *next = *from ? from + 1 : NULL;
    while (to > quoted_end && to[-1] == ' ')
        to--;
    *to = '\0';
    return next;
}

/* Splits a line in place. A row whose cells are all empty has none. */
static void split(const struct reader *reader, size_t number, struct row *row)
{
    bool any = false;
    row->count = 0;
    for (char *at = reader->lines[number]; at;) {
        char *cell = at + strspn(at, " ");
        if (row->count == CELLS_MAX)
            errx(FAILED, "%s:%zu: a trace has at most %d columns", reader->path, number + 1,
                 CELLS_MAX);
        at = end_cell(reader, number, cell);
        row->cells[row->count++] = cell;
        any |= cell[strspn(cell, " \t")] != '\0';
    }
    row->count = any ? row->count : 0;
}

static bool has_number(const struct row *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (*row->cells[i] && !row->cells[i][strspn(row->cells[i], "0123456789.,")])
            return true;
    return false;
}

/* ---- The key's column ---- */

/* Empties the lines up to the titles, and gives the key's column, from 1. */
static size_t pass_titles(const struct reader *reader)
{
    static char none[] = "";
    struct row row;
    for (size_t i = 0; i < reader->count && i < LINES_SAMPLED; i++) {
        split(reader, i, &row);
        reader->lines[i] = none;
        for (size_t column = 0; column < row.count; column++)
            if (strcasecmp(row.cells[column], options.key_column) == 0)
                return column + 1;
    }
    errx(FAILED, "%s has no column with the title '%s'; --key-column also takes a number, from 1",
         reader->path, options.key_column);
}

/* Only a log with spaces between its columns may have more in one line than in another. */
static char *key_of(const struct reader *reader, size_t number, const struct row *row,
                    size_t column, size_t width)
{
    if (row->count < column || !*row->cells[column - 1])
        errx(FAILED,
             "%s:%zu: there is no key in column %zu; check --key-column, or remove the line",
             reader->path, number + 1, column);
    if (row->count != width && reader->separator != ' ')
        errx(FAILED,
             "%s:%zu: there are %zu columns, and the first row has %zu; put quotes around a key "
             "that contains the separator",
             reader->path, number + 1, row->count, width);
    return row->cells[column - 1];
}

/* If `may_have_titles`, a first row with no number, above one that has some, is left out. */
static void keep_column(const struct reader *reader, size_t column, bool may_have_titles)
{
    char *titles = NULL;
    size_t rows = 0, width = 0;
    struct row row;
    for (size_t i = 0; i < reader->count; i++) {
        split(reader, i, &row);
        if (row.count == 0) {
            *reader->lines[i] = '\0';
            continue;
        }
        width = ++rows == 1 ? row.count : width;
        reader->lines[i] = key_of(reader, i, &row, column, width);
        if (rows == 1 && may_have_titles && !has_number(&row))
            titles = reader->lines[i];
        else if (rows == 2 && titles && has_number(&row))
            *titles = '\0';
    }
}

void columns_keep_keys(const char *path, char **lines, size_t count)
{
    struct reader reader = {path, lines, count, '\0'};
    if (options.key_column && strcasecmp(options.key_column, "all") == 0)
        return;

    const struct separator *separator = find_separator(&reader);
    if (!options.key_column && separator)
        errx(FAILED,
             "%s has columns, with %s between them; give the key's number or title with "
             "--key-column, or 'all' if each whole line is a key",
             path, separator->plural);
    if (!options.key_column)
        return;

    char *end;
    long number = strtol(options.key_column, &end, 10);
    if (!*end && (number < 1 || number > CELLS_MAX))
        errx(FAILED, "--key-column takes a number from 1 to %d, a title, or 'all'", CELLS_MAX);
    if (separator)
        reader.separator = separator->character;
    size_t column = *end ? pass_titles(&reader) : (size_t)number;
    keep_column(&reader, column, !*end);
    if (separator)
        report_note("The keys of %s are in column %zu, with %s between columns.", basename(path),
                    column, separator->plural);
}
