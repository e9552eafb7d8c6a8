#include "verbs/scans.h"

#include <bsd/stdlib.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "inspect/glob.h"
#include "inspect/source.h"
#include "verbs/members.h"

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

/*
 * JavaScript and PHP clients read a cursor as a number of their own, which 64 bits do not fit. So a
 * step ends only where the library's cursor has its low bits set, and they are left out.
 */
static uint64_t shortened(uint64_t cursor)
{
    return cursor / (LARDER_CURSOR_LOW_BITS + 1) + 1;
}

static uint64_t lengthened(uint64_t cursor)
{
    return cursor ? cursor * (LARDER_CURSOR_LOW_BITS + 1) - 1 : 0;
}

/* Replies with an array of keys, and gives the cursor to go on from. */
static uint64_t list_keys(struct request *r, uint64_t given, struct filter filter)
{
    size_t start = r->reply->length, listed = 0, key_len;
    uint64_t cursor = lengthened(given);
    struct larder_item item = {0};
    char key[LARDER_KEY_MAX];
    bool more = true;

    for (uint64_t seen = 0; more && (seen < filter.count || ~cursor & LARDER_CURSOR_LOW_BITS);
         seen++) {
        more = done(r, larder_scan(r->cache, &cursor, key, &key_len, &item));
        if (more && matches(&filter, key, key_len) &&
            (!filter.type || strcasecmp(filter.type, type_name(item.type)) == 0)) {
            reply_bytes(r->reply, key, key_len);
            listed++;
        }
    }
    reply_enclose(r->reply, start, REPLY_ARRAY, listed);
    return more ? shortened(cursor) : 0;
}

void run_keys(struct request *r)
{
    list_keys(r, 0, (struct filter){.pattern = &r->words.at[1], .count = UINT64_MAX});
}

/* Takes the first key after a random hash, going round to the start if there is none. */
void run_randomkey(struct request *r)
{
    char key[LARDER_KEY_MAX];
    size_t key_len = 0;
    uint64_t cursor;

    arc4random_buf(&cursor, sizeof cursor);
    cursor |= LARDER_CURSOR_LOW_BITS;

    bool any = done(r, larder_scan(r->cache, &cursor, key, &key_len, NULL)) ||
               done(r, larder_scan(r->cache, &(uint64_t){0}, key, &key_len, NULL));
    reply_bytes(r->reply, any ? key : NULL, key_len);
}

/* The `items` gauge would not do: it counts an expired key until it is removed. */
void run_dbsize(struct request *r)
{
    uint64_t cursor = 0, count = 0;
    char key[LARDER_KEY_MAX];
    size_t key_len;

    while (done(r, larder_scan(r->cache, &cursor, key, &key_len, NULL)))
        count++;
    reply_count(r->reply, count);
}

/* Makes a step's reply of its cursor and the array from the offset `start` on. */
static void enclose_step(struct request *r, size_t start, uint64_t cursor)
{
    size_t end = r->reply->length;

    reply_begin(r->reply, REPLY_ARRAY, 2);
    reply_text(r->reply, label("%" PRIu64, cursor).text);
    reply_move_ahead(r->reply, start, end);
}

void run_scan(struct request *r)
{
    uint64_t cursor = word_cursor(r, 1);
    size_t start = r->reply->length;

    enclose_step(r, start, list_keys(r, cursor, read_filter(r, 2, true)));
}

static void scan_members(struct request *r, enum larder_type type, typeof(larder_hscan) scan,
                         unsigned with)
{
    uint64_t cursor = word_cursor(r, 2);
    size_t start = r->reply->length, listed = 0;

    if (key_holds(r, type, NULL)) {
        struct filter filter = read_filter(r, 3, false);

        done(r, scan(KEY(r), &cursor, filter.count, &r->members));
        for (size_t i = 0; i < r->members.count; i++) {
            if (matches(&filter, r->members.at[i].bytes, r->members.at[i].length)) {
                reply_member(r->reply, &r->members.at[i], with);
                listed += with == WITH_NAMES ? 1 : 2;
            }
        }
    } else {
        cursor = 0;
    }
    reply_enclose(r->reply, start, REPLY_ARRAY, listed);
    enclose_step(r, start, cursor);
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
    scan_members(r, LARDER_ZSET, larder_zscan, WITH_NAMES | WITH_SCORES | SCORES_AS_TEXT);
}
