#include "shell/scans.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "inspect/glob.h"
#include "inspect/source.h"
#include "shell/members.h"

struct filter {
    const struct larder_member *pattern; /* NULL matches anything, as does a NULL type. */
    const char *type;
    uint64_t count; /* How many to look at. */
};

static uint64_t word_cursor(struct request *r, size_t n)
{
    const char *text = word_text(r, n);
    char *end;

    errno = 0;
    uint64_t cursor = strtoull(text, &end, 10);
    if (isspace((unsigned char)*text) || *end || errno == ERANGE)
        refuse(r, "ERR invalid cursor");
    return cursor;
}

static struct filter read_filter(struct request *r, size_t n, bool of_keys)
{
    struct filter filter = {.count = 10};

    for (; n + 1 < r->words.count; n += 2) {
        if (word_is(r, n, "match"))
            filter.pattern = &r->words.at[n + 1];
        else if (word_is(r, n, "type") && of_keys)
            filter.type = word_text(r, n + 1);
        else if (word_is(r, n, "count") && word_integer(r, n + 1) > 0)
            filter.count = word_count(r, n + 1);
        else
            refuse_syntax(r);
    }
    if (n < r->words.count)
        refuse_syntax(r);
    return filter;
}

static bool matches(const struct filter *filter, const void *bytes, size_t length)
{
    return !filter->pattern ||
           glob_matches(filter->pattern->bytes, filter->pattern->length, bytes, length);
}

/* Adds keys to the reply, and gives the cursor to go on from. */
static uint64_t list_keys(struct request *r, uint64_t cursor, struct filter filter)
{
    struct larder_item item = {0};
    char key[LARDER_KEY_MAX];
    size_t key_len;

    for (uint64_t seen = 0; seen < filter.count; seen++) {
        if (!done(r, larder_scan(r->cache, &cursor, key, &key_len, &item)))
            return 0;
        if (matches(&filter, key, key_len) &&
            (!filter.type || strcasecmp(filter.type, type_name(item.type)) == 0))
            reply_bytes(&r->reply, key, key_len);
    }
    return cursor;
}

void run_keys(struct request *r)
{
    r->reply.shape = REPLY_ARRAY;
    list_keys(r, 0, (struct filter){.pattern = &r->words.at[1], .count = UINT64_MAX});
}

/* The `items` gauge would not do: it counts an expired key until it is removed. */
void run_dbsize(struct request *r)
{
    uint64_t cursor = 0, count = 0;
    char key[LARDER_KEY_MAX];
    size_t key_len;

    while (done(r, larder_scan(r->cache, &cursor, key, &key_len, NULL)))
        count++;
    reply_count(&r->reply, count);
}

void run_scan(struct request *r)
{
    uint64_t cursor = word_cursor(r, 1);

    r->reply.shape = REPLY_SCAN;
    r->reply.cursor = list_keys(r, cursor, read_filter(r, 2, true));
}

static void scan_members(struct request *r, enum larder_type type, typeof(larder_hscan) scan,
                         unsigned with)
{
    uint64_t cursor = word_cursor(r, 2);

    r->reply.shape = REPLY_SCAN;
    if (!key_holds(r, type))
        return;

    struct filter filter = read_filter(r, 3, false);
    done(r, scan(KEY(r), &cursor, filter.count, &r->members));
    for (size_t i = 0; i < r->members.count; i++)
        if (matches(&filter, r->members.at[i].bytes, r->members.at[i].length))
            reply_member(&r->reply, &r->members.at[i], with);
    r->reply.cursor = cursor;
}

void run_hscan(struct request *r)
{
    scan_members(r, LARDER_HASH, larder_hscan, WITH_NAMES | WITH_VALUES);
}

void run_sscan(struct request *r)
{
    scan_members(r, LARDER_SET, larder_sscan, WITH_NAMES);
}

void run_zscan(struct request *r)
{
    scan_members(r, LARDER_ZSET, larder_zscan, WITH_NAMES | WITH_SCORES);
}
