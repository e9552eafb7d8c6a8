#include "verbs/usage.h"

#include <ctype.h>
#include <string.h>

#include "cli/units.h"

#define REPEATS " ..."

enum { OPTIONAL = 1, MULTIPLE = 2 };

struct text {
    const char *start, *end;
};

/* The first of these characters that is outside brackets, or the end. */
static const char *find_outside(struct text text, char wanted)
{
    for (int depth = 0; text.start < text.end && (depth || *text.start != wanted); text.start++)
        depth += (*text.start == '[') - (*text.start == ']');
    return text.start;
}

/* The end of the first argument of a sequence. */
static const char *end_of_first(struct text text)
{
    const char *end = find_outside(text, ' ');

    while (end < text.end && end[1] == '|')
        end = find_outside((struct text){end + strlen(" | "), text.end}, ' ');
    return end;
}

static void add_pair(struct reply *reply, const char *name, const char *value)
{
    reply_text(reply, name);
    reply_text(reply, value);
}

/* The caller adds `more` pairs. */
static void begin_argument(struct reply *reply, const char *name, const char *type, unsigned flags,
                           size_t more)
{
    reply_begin(reply, REPLY_MAP, 3 + more);
    add_pair(reply, "name", name);
    add_pair(reply, "type", type);
    reply_text(reply, "flags");
    reply_begin(reply, REPLY_SET, (size_t)__builtin_popcount(flags));
    if (flags & OPTIONAL)
        reply_line(reply, REPLY_STATUS, "optional");
    if (flags & MULTIPLE)
        reply_line(reply, REPLY_STATUS, "multiple");
}

/* For "a b [a b ...]" at the start of a sequence, gives the length of "a b". Otherwise gives 0. */
static size_t repeated_at(struct text text)
{
    const char *bracket = find_outside(text, '[');
    size_t length = bracket > text.start ? (size_t)(bracket - text.start) - 1 : 0;

    return bracket < text.end && strncmp(bracket + 1, text.start, length) == 0 &&
                   strncmp(bracket + 1 + length, REPEATS, strlen(REPEATS)) == 0
               ? length
               : 0;
}

static void add_argument(struct reply *reply, struct text text, unsigned flags);

/* Adds an array of the alternatives, or else of the arguments in turn. */
static void add_parts(struct reply *reply, struct text text, bool alternatives)
{
    size_t start = reply->length, count = 0;

    for (; text.start < text.end; count++) {
        const char *end = alternatives ? find_outside(text, '|') : end_of_first(text);
        size_t repeated = repeated_at(text);

        if (repeated) {
            add_argument(reply, (struct text){text.start, text.start + repeated}, MULTIPLE);
            end = find_outside((struct text){text.start + repeated + 1, text.end}, ' ');
        } else {
            add_argument(reply, (struct text){text.start, end - (alternatives && end < text.end)},
                         0);
        }
        text.start = end == text.end ? end : end + 1 + alternatives;
    }
    reply_enclose(reply, start, REPLY_ARRAY, count);
}

static void add_argument(struct reply *reply, struct text text, unsigned flags)
{
    size_t length = (size_t)(text.end - text.start);
    bool alternatives = find_outside(text, '|') < text.end;

    if (length > strlen(REPEATS) &&
        strncmp(text.end - strlen(REPEATS), REPEATS, strlen(REPEATS)) == 0) {
        add_argument(reply, (struct text){text.start, text.end - strlen(REPEATS)},
                     flags | MULTIPLE);
    } else if (alternatives || find_outside(text, ' ') < text.end) {
        begin_argument(reply, "group", alternatives ? "oneof" : "block", flags, 1);
        reply_text(reply, "arguments");
        add_parts(reply, text, alternatives);
    } else if (*text.start == '[') {
        add_argument(reply, (struct text){text.start + 1, text.end - 1}, flags | OPTIONAL);
    } else {
        struct label word = label("%.*s", (int)length, text.start);
        bool literal = isupper((unsigned char)*word.text);

        begin_argument(reply, word.text, literal ? "pure-token" : "string", flags, literal);
        if (literal)
            add_pair(reply, "token", word.text);
    }
}

void usage_reply(struct reply *reply, const char *usage)
{
    add_parts(reply, (struct text){usage, usage + strlen(usage)}, false);
}
