#include <stdlib.h>

#include "cli/key.h"
#include "inspect/glob.h"
#include "inspect/source.h"
#include "output/table.h"
#include "rdb/explain.h"

enum { KEY, TYPE, LENGTH, MEMORY, TTL, DATABASE, WIDTH };

static const struct column key_columns[WIDTH] = {
    [KEY] = {"key", "KEY"},        [TYPE] = {"type", "TYPE"},
    [LENGTH] = {"length", "SIZE"}, [MEMORY] = {"memory_bytes", "MEMORY"},
    [TTL] = {"ttl_ms", "TTL"},     [DATABASE] = {"db", "DB"},
};

static const char *wanted_columns(const struct args *args, bool is_snapshot)
{
    bool size = args_text(args, "size"), ttl = args_text(args, "ttl");

    if (args_text(args, "output"))
        return args_text(args, "output");
    if (args_text(args, "long") || args_text(args, "json"))
        return is_snapshot ? "key,type,size,memory,ttl,db" : "key,type,size,memory,ttl";
    if (size)
        return ttl ? "key,size,ttl" : "key,size";
    return ttl ? "key,ttl" : "key";
}

struct filter {
    const char *pattern; /* NULL for every key. */
    struct label prefix;
    bool explain; /* Suggest --user, once, if a key would match without its user prefix. */
};

static bool matches(const struct filter *filter, struct key key)
{
    return !filter->pattern ||
           glob_matches(filter->pattern, strlen(filter->pattern), key.bytes, key.length);
}

/* Whether a key passes the filter. If so, strips its user prefix. */
static bool passes(struct filter *filter, struct key *key)
{
    struct key bare = *key;
    uid_t user;

    if (filter->explain && key_strip_user(&bare, &user) && matches(filter, bare)) {
        key_suggest_user(user);
        filter->explain = false;
    }
    return key_strip(key, filter->prefix.text) && matches(filter, *key);
}

static struct cell length_cell(const struct larder_item *item)
{
    if ((unsigned)item->type == RDB_MODULE)
        return NO_CELL;
    return item->type == LARDER_STRING ? SIZE_CELL(item->length) : COUNT_CELL(item->length);
}

static void explain_snapshot(const struct source *source, const struct args *args)
{
    if (source->snapshot->database_count > 1 && !args_text(args, "db")) {
        char *databases = rdb_databases_text(source->snapshot);

        notice("these are the keys of several databases; --db chooses among %s", databases);
        free(databases);
    }
    rdb_notice_omissions(source->snapshot);
    rdb_notice_later_writes(source->snapshot, source->name);
}

static enum exit_status run(const struct args *args)
{
    struct filter filter = {
        .pattern = args->operands[1], .prefix = key_prefix(args), .explain = key_lacks_user(args)};
    struct style style = style_of(args);
    struct source *source = source_open(args);
    size_t chosen[CHOSEN_MAX];
    size_t width =
        columns_choose(key_columns, WIDTH, wanted_columns(args, source->snapshot), chosen);
    struct column columns[CHOSEN_MAX];
    struct larder_item item = {0};
    struct dump_bytes stored;

    for (size_t i = 0; i < width; i++)
        columns[i] = key_columns[chosen[i]];
    while (!ferror(stdout) && source_next(source, &stored, &item)) {
        struct key key = {stored.bytes, stored.length};

        if (!passes(&filter, &key))
            continue;

        struct cell shown[CHOSEN_MAX];
        const struct cell row[WIDTH] = {
            [KEY] = BYTES_CELL(key.bytes, key.length),
            [TYPE] = text_cell(type_name(item.type)),
            [LENGTH] = length_cell(&item),
            [MEMORY] = SIZE_CELL(item.footprint),
            [TTL] = item.ttl_ms ? MS_CELL(item.ttl_ms) : NO_CELL,
            [DATABASE] = source->snapshot ? COUNT_CELL(source->database) : NO_CELL,
        };
        for (size_t i = 0; i < width; i++)
            shown[i] = row[chosen[i]];
        row_print(columns, width, shown, style);
    }
    flush_output();
    if (source->snapshot)
        explain_snapshot(source, args);
    source_close(source);
    return EXIT_DONE;
}

const struct command scan_command = {
    .name = "scan",
    .operands = "SOURCE [PATTERN]",
    .least = 1,
    .most = 2,
    .summary = "List the keys, one a line.",
    .details = SOURCE_DETAILS
    "\n"
    "PATTERN is a glob as in Redis, with *, ?, [a-z], [^a] and a quoting backslash.\n"
    "Each key that exists throughout the scan appears exactly once. Columns have tabs\n"
    "between them: key, type, size (bytes or members), memory, ttl and db.",
    .flags = {{"size", NULL, "Add each key's size."},
              {"ttl", NULL, "Add each key's time left."},
              {"long", NULL, "Print every column.", 'l'},
              {"output", "LIST", "Print only these columns, with commas between.", 'o'},
              {"json", NULL, "Print a JSON object on each line."},
              BYTES_FLAG,
              USER_FLAG,
              DB_FLAG},
    .examples = {"larder scan pages 'user:*' --size --ttl", "larder scan pages.dump --json",
                 "larder scan dump.rdb --db 0 --long"},
    .run = run,
};
