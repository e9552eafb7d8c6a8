#include "rdb/contents.h"

#include <string.h>
#include <sys/param.h>

void rdb_count_key(struct rdb_contents *contents, uint64_t database)
{
    size_t i = contents->database_count;

    contents->keys++;
    while (i > 0 && contents->databases[i - 1].number != database)
        i--;
    if (i > 0)
        contents->databases[i - 1].keys++;
    else if (contents->database_count < DATABASES_LISTED)
        contents->databases[contents->database_count++] = (struct rdb_database){database, 1};
}

static void append(struct rdb_omission *omission, const void *bytes, size_t length)
{
    length = MIN(length, sizeof omission->names - omission->length);
    memcpy(omission->names + omission->length, bytes, length);
    omission->length += length;
}

static void append_text(struct rdb_omission *omission, const char *text)
{
    append(omission, text, strlen(text));
}

void rdb_count_omission(struct rdb_contents *contents, enum rdb_omission_kind kind,
                        struct dump_bytes name, const char *remark)
{
    struct rdb_omission *omission = &contents->omissions[kind];

    if (omission->count++ > OMISSIONS_NAMED || name.length == 0)
        return;
    append_text(omission, omission->length ? ", " : "");
    if (omission->count > OMISSIONS_NAMED) {
        append_text(omission, "and more");
        return;
    }
    append(omission, name.bytes, MIN(name.length, OMISSION_NAME_MAX));
    append_text(omission, name.length > OMISSION_NAME_MAX ? "..." : "");
    if (remark) {
        append_text(omission, " (");
        append_text(omission, remark);
        append_text(omission, ")");
    }
}
