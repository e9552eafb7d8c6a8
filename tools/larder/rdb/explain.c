#include "rdb/explain.h"

#include <inttypes.h>
#include <stdlib.h>

#include "rdb/input.h"

#define AS_WORDS(kind, one, several) {one, several},
static const struct {
    const char *one, *several;
} words[] = {RDB_OMISSIONS(AS_WORDS)};

static uint64_t unlisted_keys(const struct rdb_contents *contents)
{
    uint64_t keys = contents->keys;

    for (size_t i = 0; i < contents->database_count; i++)
        keys -= contents->databases[i].keys;
    return keys;
}

char *rdb_databases_text(const struct rdb_contents *contents)
{
    char *text = NULL;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));

    for (size_t i = 0; i < contents->database_count; i++) {
        const struct rdb_database *database = &contents->databases[i];

        fprintf(out, "%s%" PRIu64 " (%s)", i ? ", " : "", database->number,
                rdb_keys_label(database->keys).text);
    }
    fputs(unlisted_keys(contents) ? ", and more" : "", out);
    fclose(out);
    return allocated(text);
}

void rdb_notice_omissions(const struct rdb_contents *contents)
{
    for (size_t kind = 0; kind < OMISSION_KINDS; kind++) {
        const struct rdb_omission *omission = &contents->omissions[kind];

        if (omission->count == 0)
            continue;

        char *message = formatted("a restore leaves out %" PRIu64 " %s", omission->count,
                                  omission->count == 1 ? words[kind].one : words[kind].several);
        if (omission->length)
            notice_about(omission->names, omission->length, message);
        else
            notice("%s", message);
        free(message);
    }
}

void rdb_notice_later_writes(const struct rdb_contents *contents, const char *name)
{
    if (contents->commands_offset)
        notice("%s is an append-only file, and only the snapshot that begins it was read; the "
               "later writes are the commands that 'tail -c +%" PRIu64 "' gives, and 'larder "
               "shell' runs",
               name, contents->commands_offset + 1);
    else if (contents->is_aof_base)
        notice("%s is the base of an append-only file; any later writes are the commands in the "
               ".incr.aof files beside it, which 'larder shell' runs",
               name);
}

struct table rdb_databases_table(const struct rdb_contents *contents)
{
    static const struct column columns[] = {{"db", "DB"}, {"items", "ITEMS"}};
    struct table table = TABLE("databases", "Keys by database", columns);

    for (size_t i = 0; i < contents->database_count; i++)
        table_add(&table, (struct cell[]){COUNT_CELL(contents->databases[i].number),
                                          COUNT_CELL(contents->databases[i].keys)});
    if (unlisted_keys(contents))
        table_add(&table,
                  (struct cell[]){ABSENT_CELL("(the rest)"), COUNT_CELL(unlisted_keys(contents))});
    return table;
}

struct table rdb_omissions_table(const struct rdb_contents *contents)
{
    static const struct column columns[] = {
        {"kind", "KIND"}, {"items", "ITEMS"}, {"names", "NAMES"}};
    struct table table = TABLE("left_out", "What a restore leaves out", columns);

    for (size_t kind = 0; kind < OMISSION_KINDS; kind++) {
        const struct rdb_omission *omission = &contents->omissions[kind];

        if (omission->count)
            table_add(&table,
                      (struct cell[]){text_cell(words[kind].several), COUNT_CELL(omission->count),
                                      BYTES_CELL(omission->names, omission->length)});
    }
    return table;
}
