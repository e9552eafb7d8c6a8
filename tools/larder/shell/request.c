#include "shell/request.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/clock.h"
#include "shell/verbs.h"

void request_free(struct request *r)
{
    free(r->words.at);
    free(r->value.bytes);
    reply_free(&r->reply);
    larder_members_free(&r->members);
}

void refuse(struct request *r, const char *format, ...)
{
    char text[REPLY_TEXT_MAX];
    va_list values;

    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    for (char *at = text; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    reply_reset(&r->reply);
    reply_add(&r->reply, REPLY_ERROR, text, strlen(text));
    longjmp(r->refusal, 1);
}

void refuse_syntax(struct request *r)
{
    refuse(r, "ERR syntax error");
}

void refuse_arity(struct request *r)
{
    refuse(r, "ERR wrong number of arguments for '%s' command", r->verb->name);
}

void refuse_lifetime(struct request *r)
{
    refuse(r, "ERR invalid expire time in '%s' command", r->verb->name);
}

bool done(struct request *r, enum larder_status status)
{
    switch (status) {
    case LARDER_OK:
        return true;
    case LARDER_MISS:
    case LARDER_EXISTS:
        return false;
    case LARDER_WRONG_TYPE:
        refuse(r, "WRONGTYPE Operation against a key holding the wrong kind of value");
    case LARDER_NOT_INTEGER:
        refuse(r, "ERR value is not an integer or out of range");
    case LARDER_OVERFLOW:
        refuse(r, "ERR increment or decrement would overflow");
    case LARDER_FULL:
        refuse(r, "OOM command not allowed when used memory > 'maxmemory'.");
    case LARDER_BUSY:
        refuse(r, "BUSY %s", larder_last_error());
    case LARDER_READ_ONLY:
        refuse(r, "READONLY %s", r->why_read_only);
    default:
        refuse(r, "ERR %s", larder_last_error());
    }
}

bool key_holds(struct request *r, enum larder_type type)
{
    struct larder_item item = {0};

    return done(r, larder_peek(KEY(r), NULL, 0, &item)) &&
           done(r, item.type == type ? LARDER_OK : LARDER_WRONG_TYPE);
}

const char *word_text(const struct request *r, size_t n)
{
    return r->words.at[n].bytes;
}

bool word_is(const struct request *r, size_t n, const char *name)
{
    return strcasecmp(word_text(r, n), name) == 0;
}

/* An integer has one spelling: no plus sign, space or leading zero. */
static bool read_integer(const struct request *r, size_t n, int64_t *number)
{
    char spelling[sizeof "-9223372036854775808"];

    *number = strtoll(word_text(r, n), NULL, 10);
    size_t length = (size_t)snprintf(spelling, sizeof spelling, "%" PRId64, *number);
    return length == r->words.at[n].length && strcmp(spelling, word_text(r, n)) == 0;
}

int64_t word_integer(struct request *r, size_t n)
{
    int64_t number;

    done(r, read_integer(r, n, &number) ? LARDER_OK : LARDER_NOT_INTEGER);
    return number;
}

uint64_t word_count(struct request *r, size_t n)
{
    int64_t number;

    if (!read_integer(r, n, &number) || number < 0)
        refuse(r, "ERR value is out of range, must be positive");
    return (uint64_t)number;
}

double word_score(struct request *r, size_t n)
{
    const char *text = word_text(r, n);
    char *end;

    errno = 0;
    double score = strtod(text, &end);
    bool lost = errno == ERANGE && (isinf(score) || score == 0);
    if (end == text || end != text + r->words.at[n].length || isspace((unsigned char)*text) ||
        lost || isnan(score))
        refuse(r, "ERR value is not a valid float");
    return score;
}

/* Redis is laxer with a bound than with a score: an empty one is 0, and 1e999 is infinite. */
static double word_bound(struct request *r, size_t n, bool *open)
{
    const char *text = word_text(r, n);
    char *end;

    *open = *text == '(';
    double bound = strtod(text + *open, &end);
    if (*end || isnan(bound))
        refuse(r, "ERR min or max is not a float");
    return bound;
}

struct larder_scores word_scores(struct request *r, size_t min, size_t max)
{
    struct larder_scores scores = {0};

    scores.min = word_bound(r, min, &scores.min_open);
    scores.max = word_bound(r, max, &scores.max_open);
    return scores;
}

int64_t word_lifetime(struct request *r, size_t n, int64_t unit_ms)
{
    int64_t ms;

    if (__builtin_mul_overflow(word_integer(r, n), unit_ms, &ms) ||
        ms > INT64_MAX - (int64_t)clock_ms(CLOCK_REALTIME))
        refuse_lifetime(r);
    return ms;
}
