#include "survey/survey.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/progress.h"
#include "cli/units.h"
#include "rdb/explain.h"
#include "survey/prefixes.h"
#include "survey/ranking.h"

enum { SIZE_CLASSES = 65, SMALLEST_SIZE_CLASS = 4, SECOND = 1000, MINUTE = 60 * SECOND };

/* The longest TTL of each class. One more class follows, for keys that never expire. */
static const uint64_t ttl_bounds[] = {SECOND,           10 * SECOND,          MINUTE,
                                      10 * MINUTE,      60 * MINUTE,          6 * 60 * MINUTE,
                                      24 * 60 * MINUTE, 7 * 24 * 60 * MINUTE, UINT64_MAX};
enum { NO_TTL = COUNT_OF(ttl_bounds) };

struct counts {
    uint64_t threshold, members;
    bool has_databases;
    struct totals all, big, types[RDB_TYPES_END], sizes[SIZE_CLASSES], ttls[NO_TTL + 1];
    struct ranking largest, most_members, big_keys;
    struct prefixes *prefixes;
};

/* A string's size is its length, as the application sees it, and a collection's is its memory. */
static uint64_t size_of(const struct larder_item *item)
{
    return item->type == LARDER_STRING ? item->length : item->footprint;
}

static uint64_t members_of(const struct larder_item *item)
{
    return item->type == LARDER_STRING ? 0 : item->length;
}

/* Class n holds sizes up to 2 to the n. */
static unsigned size_class(uint64_t size)
{
    return size <= 1 << SMALLEST_SIZE_CLASS ? SMALLEST_SIZE_CLASS
                                            : 64 - (unsigned)__builtin_clzll(size - 1);
}

static unsigned ttl_class(uint64_t ttl_ms)
{
    unsigned which = 0;

    while (ttl_ms > ttl_bounds[which])
        which++;
    return ttl_ms ? which : NO_TTL;
}

static void add(struct totals *totals, const struct larder_item *item)
{
    totals->items++;
    totals->memory += item->footprint;
}

static void count(struct counts *counts, struct dump_bytes key, const struct larder_item *item,
                  uint64_t database)
{
    uint64_t size = size_of(item), members = members_of(item);

    add(&counts->all, item);
    add(&counts->sizes[size_class(size)], item);
    add(&counts->ttls[ttl_class(item->ttl_ms)], item);
    if ((unsigned)item->type < RDB_TYPES_END)
        add(&counts->types[item->type], item);
    prefixes_add(counts->prefixes, key, item->footprint);
    ranking_add(&counts->largest, size, key, item, database);
    if (members)
        ranking_add(&counts->most_members, members, key, item, database);
    if (size > counts->threshold || members > counts->members) {
        add(&counts->big, item);
        ranking_add(&counts->big_keys, size, key, item, database);
    }
}

/* clang-format off */
#define TOTALS_COLUMNS {"items", "ITEMS"}, {"memory_bytes", "MEMORY"}, {"share", "SHARE"}
/* clang-format on */

static void add_totals(struct table *table, struct cell name, struct totals totals,
                       const struct counts *counts)
{
    double share = counts->all.memory ? (double)totals.memory / (double)counts->all.memory : NAN;

    table_add(table, (struct cell[]){name, COUNT_CELL(totals.items), SIZE_CELL(totals.memory),
                                     SHARE_CELL(share)});
}

static struct table summary_table(const struct counts *counts)
{
    static const struct column columns[] = {{"keys", "KEYS"}, TOTALS_COLUMNS};
    struct table table = TABLE("summary", NULL, columns);

    add_totals(&table, text_cell("all"), counts->all, counts);
    add_totals(&table, text_cell("big"), counts->big, counts);
    return table;
}

static struct table types_table(const struct counts *counts)
{
    static const struct column columns[] = {{"type", "TYPE"}, TOTALS_COLUMNS};
    struct table table = TABLE("types", "Memory by type", columns);

    for (unsigned type = 0; type < RDB_TYPES_END; type++)
        if (counts->types[type].items)
            add_totals(&table, text_cell(type_name(type)), counts->types[type], counts);
    return table;
}

/* A histogram runs from the first class that has items to the last. */
static bool is_within(const struct totals *classes, size_t count, size_t which)
{
    bool below = false, above = false;

    for (size_t i = 0; i < count; i++) {
        below |= i <= which && classes[i].items;
        above |= i >= which && classes[i].items;
    }
    return below && above;
}

static struct table sizes_table(const struct counts *counts)
{
    static const struct column columns[] = {{"up_to_bytes", "UP TO"}, TOTALS_COLUMNS};
    struct table table = TABLE("sizes", "Values by size", columns);

    for (unsigned i = 0; i < SIZE_CLASSES - 1; i++)
        if (is_within(counts->sizes, SIZE_CLASSES, i))
            add_totals(&table, SIZE_CELL(UINT64_C(1) << i), counts->sizes[i], counts);
    return table;
}

static struct table ttls_table(const struct counts *counts)
{
    static const struct column columns[] = {{"up_to", "UP TO"}, TOTALS_COLUMNS};
    struct table table = TABLE("ttls", "Keys by time left", columns);

    for (unsigned i = 0; i < NO_TTL; i++) {
        struct label bound = i + 1 < NO_TTL ? duration_label(ttl_bounds[i]) : label("longer");

        if (is_within(counts->ttls, NO_TTL, i))
            add_totals(&table, text_cell(bound.text), counts->ttls[i], counts);
    }
    if (counts->ttls[NO_TTL].items)
        add_totals(&table, text_cell("no expiry"), counts->ttls[NO_TTL], counts);
    return table;
}

/* A last row with no prefix holds all the other keys. */
static struct table prefixes_table(const struct counts *counts, size_t top)
{
    static const struct column columns[] = {{"prefix", "PREFIX"}, TOTALS_COLUMNS};
    struct table table = TABLE("prefixes", "Memory by prefix", columns);
    struct totals rest = counts->all;

    prefixes_sort(counts->prefixes);
    for (size_t i = 0; i < top && i < counts->prefixes->count; i++) {
        const struct prefix *prefix = &counts->prefixes->all[i];

        add_totals(&table, BYTES_CELL(prefix->bytes, prefix->length), prefix->totals, counts);
        rest.items -= prefix->totals.items;
        rest.memory -= prefix->totals.memory;
    }
    if (rest.items)
        add_totals(&table, ABSENT_CELL("(the rest)"), rest, counts);
    free(counts->prefixes);
    return table;
}

static struct table keys_table(const struct counts *counts, const char *name, const char *title,
                               struct ranking *ranking)
{
    static const struct column columns[] = {{"db", "DB"},           {"size_bytes", "SIZE"},
                                            {"members", "MEMBERS"}, {"memory_bytes", "MEMORY"},
                                            {"ttl_ms", "TTL"},      {"type", "TYPE"},
                                            {"key", "KEY"}};
    size_t first = counts->has_databases ? 0 : 1;
    struct table table = {name, title, columns + first, COUNT_OF(columns) - first};

    ranking_settle(ranking);
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranked *ranked = &ranking->keys[i];
        const struct larder_item *item = &ranked->item;
        const struct cell row[] = {COUNT_CELL(ranked->database),
                                   SIZE_CELL(size_of(item)),
                                   members_of(item) ? COUNT_CELL(members_of(item)) : NO_CELL,
                                   SIZE_CELL(item->footprint),
                                   item->ttl_ms ? MS_CELL(item->ttl_ms) : NO_CELL,
                                   text_cell(type_name(item->type)),
                                   BYTES_CELL(ranked->key.bytes, ranked->key.length)};

        table_add(&table, row + first);
    }
    ranking_free(ranking);
    return table;
}

static char *big_title(const struct counts *counts)
{
    size_t limit = counts->big_keys.limit;
    struct label cut = label(": the largest %zu of %" PRIu64, limit, counts->big.items);

    return formatted("Keys past %s or %" PRIu64 " members%s", size_label(counts->threshold).text,
                     counts->members, counts->big.items > limit ? cut.text : "");
}

struct survey survey_take(struct source *source, const struct args *args, uint64_t limit)
{
    const char *separators = args_text(args, "separator");
    size_t top = args_number(args, "top", parse_count, 10);
    uint64_t depth = args_number(args, "depth", parse_count, 1);
    struct counts counts = {.threshold = args_number(args, "threshold", parse_size, 10 << 10),
                            .members = args_number(args, "members", parse_count, 10000),
                            .has_databases = source->snapshot,
                            .largest.limit = top,
                            .most_members.limit = top,
                            .big_keys.limit = args_number(args, "limit", parse_count, limit)};
    struct larder_item item = {0};
    struct dump_bytes key;

    counts.prefixes = prefixes_new(separators ? separators : ":", depth);
    progress_start("reading", source->origin.stats.items);
    while (source_next(source, &key, &item)) {
        count(&counts, key, &item, source->database);
        progress_step(source->file ? item.footprint : 0);
    }
    progress_end();

    char *title = big_title(&counts);
    struct survey survey = {
        .count = source->snapshot ? SURVEY_TABLES : SURVEY_DATABASES,
        .big_title = title,
        .tables = {
            [SURVEY_SUMMARY] = summary_table(&counts),
            [SURVEY_TYPES] = types_table(&counts),
            [SURVEY_LARGEST] = keys_table(&counts, "largest", "Largest keys", &counts.largest),
            [SURVEY_MOST_MEMBERS] = keys_table(&counts, "most_members",
                                               "Keys with the most members", &counts.most_members),
            [SURVEY_SIZES] = sizes_table(&counts),
            [SURVEY_TTLS] = ttls_table(&counts),
            [SURVEY_PREFIXES] = prefixes_table(&counts, top),
            [SURVEY_BIG] = keys_table(&counts, "big", title, &counts.big_keys),
        }};
    if (source->snapshot) {
        survey.tables[SURVEY_DATABASES] = rdb_databases_table(source->snapshot);
        survey.tables[SURVEY_LEFT_OUT] = rdb_omissions_table(source->snapshot);
    }
    return survey;
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < SURVEY_TABLES; i++)
        table_free(&survey->tables[i]);
    free(survey->big_title);
}
