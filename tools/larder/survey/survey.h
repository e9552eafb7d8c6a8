/* One pass over every key, summed up as the tables that bigkeys and report show. */
#ifndef SURVEY_SURVEY_H
#define SURVEY_SURVEY_H

#include "inspect/source.h"
#include "output/table.h"

/* clang-format off */
#define SURVEY_FLAGS                                                                    \
    {"top", "COUNT", "How many keys and prefixes to rank. The default is 10."},         \
    {"threshold", "SIZE", "A key over this size is big. The default is 10K."},          \
    {"members", "COUNT", "So is one over this many members. The default is 10000."},    \
    {"limit", "COUNT", "How many big keys to list, the largest first."},                \
    {"separator", "CHARS", "What ends a part of a key. The default is a colon."},       \
    {"depth", "COUNT", "How many parts make a prefix. The default is 1."},             \
    DB_FLAG
/* clang-format on */

enum survey_table {
    SURVEY_SUMMARY,
    SURVEY_TYPES,
    SURVEY_LARGEST,
    SURVEY_MOST_MEMBERS,
    SURVEY_SIZES,
    SURVEY_TTLS,
    SURVEY_PREFIXES,
    SURVEY_BIG,
    SURVEY_DATABASES, /* Only a snapshot has this table and the next. */
    SURVEY_LEFT_OUT,
    SURVEY_TABLES
};

struct survey {
    struct table tables[SURVEY_TABLES];
    size_t count; /* The tables that this kind of source has. The rest are empty. */
    char *big_title;
};

/* Reads the whole source, as SURVEY_FLAGS ask. `limit` is the default of that flag. */
struct survey survey_take(struct source *source, const struct args *args, uint64_t limit);
void survey_free(struct survey *survey);

#endif
