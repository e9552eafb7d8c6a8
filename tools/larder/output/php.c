#include "output/php.h"

#include <inttypes.h>
#include <larder/php_values.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "output/escape.h"

enum { INDENT = 4, SERIALIZED_DEPTH_MAX = 512 };

struct text {
    const char *bytes;
    size_t length;
};

/* Any program may store any bytes under these flags, so a first pass only checks them. */
struct printer {
    FILE *out; /* NULL in that pass. */
    const char *at, *end;
    int depth;
    struct text keys[LARDER_PACKED_SLOTS];
};

/* ---- Writing. Each gives true, so that it can stand in a chain of checks. ---- */

__attribute__((format(printf, 2, 3))) static bool say(struct printer *p, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    if (p->out)
        vfprintf(p->out, format, values);
    va_end(values);
    return true;
}

static bool say_bare(struct printer *p, struct text text)
{
    if (p->out)
        escape_print(p->out, text.bytes, text.length);
    return true;
}

static bool say_quoted(struct printer *p, struct text text)
{
    if (p->out)
        escape_print_quoted(p->out, text.bytes, text.length);
    return true;
}

/* In the fewest digits that read back the same, and never as an integer is written. */
static bool say_double(struct printer *p, double number)
{
    char text[32];

    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*G", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    return say(p, "%s%s", text, strpbrk(text, ".EN") ? "" : ".0");
}

/* One entry a line. `key` is NULL for a list. */
static bool say_entries(struct printer *p, uint64_t count, bool (*key)(struct printer *),
                        bool (*value)(struct printer *))
{
    say(p, "[");
    p->depth++;
    for (uint64_t i = 0; i < count; i++)
        if (!(say(p, "\n%*s", INDENT * p->depth, "") && (!key || (key(p) && say(p, " => "))) &&
              value(p) && say(p, ",")))
            return false;
    p->depth--;
    return count ? say(p, "\n%*s]", INDENT * p->depth, "") : say(p, "]");
}

/* ---- Reading ---- */

static bool take(struct printer *p, uint64_t length, struct text *text)
{
    if (length > (size_t)(p->end - p->at))
        return false;
    *text = (struct text){p->at, length};
    p->at += length;
    return true;
}

/* Gives -1 at the end. */
static int take_byte(struct printer *p)
{
    return p->at < p->end ? (unsigned char)*p->at++ : -1;
}

static bool take_until(struct printer *p, char stop, struct text *text)
{
    const char *end = memchr(p->at, stop, (size_t)(p->end - p->at));

    return end && take(p, (size_t)(end - p->at), text) && take_byte(p) >= 0;
}

static bool raw_double(struct printer *p)
{
    struct text bytes;
    double number;

    return take(p, sizeof number, &bytes) && memcpy(&number, bytes.bytes, sizeof number) &&
           say_double(p, number);
}

/* ---- Packed arrays ---- */

static bool take_count(struct printer *p, uint64_t *count)
{
    *count = 0;
    for (int shift = 0, byte; shift < 64 && (byte = take_byte(p)) >= 0; shift += 7) {
        *count |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool take_packed_string(struct printer *p, struct text *text)
{
    uint64_t length;

    return take_count(p, &length) && take(p, length, text);
}

static bool packed_long(struct printer *p)
{
    uint64_t zigzag;

    return take_count(p, &zigzag) &&
           say(p, "%" PRId64, (int64_t)(zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1));
}

static bool packed_key(struct printer *p)
{
    int tag = take_byte(p);

    if (tag == LARDER_PACKED_LONG)
        return packed_long(p);

    int slot = take_byte(p);
    if (slot < 0 || slot >= LARDER_PACKED_SLOTS)
        return false;
    if (tag == LARDER_PACKED_STRING ? !take_packed_string(p, &p->keys[slot])
                                    : tag != LARDER_PACKED_AGAIN)
        return false;
    return p->keys[slot].bytes && say_quoted(p, p->keys[slot]);
}

static bool packed_value(struct printer *p)
{
    int tag = take_byte(p);
    struct text text;
    uint64_t count;

    switch (tag) {
    case LARDER_PACKED_NULL:
        return say(p, "null");
    case LARDER_PACKED_FALSE:
        return say(p, "false");
    case LARDER_PACKED_TRUE:
        return say(p, "true");
    case LARDER_PACKED_LONG:
        return packed_long(p);
    case LARDER_PACKED_DOUBLE:
        return raw_double(p);
    case LARDER_PACKED_STRING:
        return take_packed_string(p, &text) && say_quoted(p, text);
    case LARDER_PACKED_LIST:
    case LARDER_PACKED_MAP:
        return p->depth <= LARDER_PACKED_DEPTH_MAX && take_count(p, &count) &&
               say_entries(p, count, tag == LARDER_PACKED_MAP ? packed_key : NULL, packed_value);
    default:
        return false;
    }
}

/* ---- What serialize() writes ---- */

/* Reads the `3:` and the opening mark of `3:"abc"` or `3:{...}`. */
static bool take_length(struct printer *p, char opening, uint64_t *length)
{
    struct text digits;

    if (!take_until(p, ':', &digits) || !digits.length ||
        strspn(digits.bytes, "0123456789") != digits.length)
        return false;
    *length = strtoull(digits.bytes, NULL, 10);
    return take_byte(p) == opening;
}

static bool take_quoted(struct printer *p, char after, struct text *text)
{
    uint64_t length;

    return take_length(p, '"', &length) && take(p, length, text) && take_byte(p) == '"' &&
           take_byte(p) == after;
}

static bool serialized_value(struct printer *p);

/* The name of a property that is not public follows its scope, which is between NULs. */
static bool serialized_property(struct printer *p)
{
    struct text name;

    if (p->end - p->at < 2 || memcmp(p->at, "s:", 2) != 0)
        return serialized_value(p);
    p->at += 2;
    if (!take_quoted(p, ';', &name))
        return false;

    const char *last =
        name.length && !name.bytes[0] ? memrchr(name.bytes, '\0', name.length) : NULL;
    return say_quoted(
        p, last ? (struct text){last + 1, (size_t)(name.bytes + name.length - last - 1)} : name);
}

static bool serialized_entries(struct printer *p, bool (*key)(struct printer *))
{
    uint64_t count;

    return p->depth < SERIALIZED_DEPTH_MAX && take_length(p, '{', &count) &&
           say_entries(p, count, key, serialized_value) && take_byte(p) == '}';
}

static bool serialized_value(struct printer *p)
{
    int kind = take_byte(p);
    struct text text;
    uint64_t length;

    if (take_byte(p) != (kind == 'N' ? ';' : ':'))
        return false;
    switch (kind) {
    case 'N':
        return say(p, "null");
    case 'b':
        return take_until(p, ';', &text) && say(p, *text.bytes == '1' ? "true" : "false");
    case 'i':
        return take_until(p, ';', &text) && say_bare(p, text);
    case 'd':
        return take_until(p, ';', &text) && say_double(p, strtod(text.bytes, NULL));
    case 's':
        return take_quoted(p, ';', &text) && say_quoted(p, text);
    case 'E': /* A case of an enum. */
        return take_quoted(p, ';', &text) && say_bare(p, text);
    case 'r':
    case 'R':
        return take_until(p, ';', &text) && say(p, "*REFERENCE*");
    case 'a':
        return serialized_entries(p, serialized_value);
    case 'O':
        return take_quoted(p, ':', &text) && say_bare(p, text) && say(p, " ") &&
               serialized_entries(p, serialized_property);
    case 'C': /* An object that has serialized itself. */
        return take_quoted(p, ':', &text) && say_bare(p, text) && say(p, " ") &&
               take_length(p, '{', &length) && take(p, length, &text) && say_quoted(p, text) &&
               take_byte(p) == '}';
    default:
        return false;
    }
}

/* Another serializer's output is only named and escaped. */
static bool serialized(struct printer *p)
{
    struct text name, rest;

    if (!take_until(p, '\0', &name))
        return false;
    if (strcmp(name.bytes, "php") == 0)
        return serialized_value(p);
    return say_bare(p, name) && say(p, " ") && take(p, (size_t)(p->end - p->at), &rest) &&
           say_quoted(p, rest);
}

static bool any_value(struct printer *p, uint16_t flags)
{
    switch (flags) {
    case LARDER_PHP_NULL:
        return say(p, "null");
    case LARDER_PHP_FALSE:
        return say(p, "false");
    case LARDER_PHP_TRUE:
        return say(p, "true");
    case LARDER_PHP_DOUBLE:
        return raw_double(p);
    case LARDER_PHP_PACKED:
        return packed_value(p);
    case LARDER_PHP_SERIALIZED:
        return serialized(p);
    default:
        return false;
    }
}

bool php_print(FILE *out, uint16_t flags, const char *bytes, size_t length)
{
    struct printer checker = {NULL, bytes, bytes + length}, printer = {out, bytes, bytes + length};

    return any_value(&checker, flags) && checker.at == checker.end && any_value(&printer, flags) &&
           say(&printer, "\n");
}
