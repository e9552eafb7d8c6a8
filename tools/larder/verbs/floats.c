#include "verbs/floats.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FLOAT_TEXT_MAX = 5 << 10 }; /* Enough for LDBL_MAX in full. */

/* Whether strtod() or strtold() took the whole word, and lost nothing of its range. */
static bool well_read(const struct larder_member *word, const char *end, long double number)
{
    const char *text = word->bytes;
    bool lost = errno == ERANGE && (isinf(number) || number == 0);

    return end != text && end == text + word->length && !isspace((unsigned char)*text) && !lost &&
           !isnan(number);
}

double word_score(struct request *r, size_t n)
{
    char *end;

    errno = 0;
    double score = strtod(word_text(r, n), &end);
    if (!well_read(&r->words.at[n], end, score))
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

bool word_read_float(const struct larder_member *word, long double *number)
{
    char *end;

    if (word->length >= FLOAT_TEXT_MAX)
        return false;
    errno = 0;
    *number = strtold(word->bytes, &end);
    return well_read(word, end, *number);
}

long double word_float(struct request *r, size_t n)
{
    long double number;

    if (!word_read_float(&r->words.at[n], &number))
        refuse(r, "ERR value is not a valid float");
    return number;
}

struct larder_member float_text(struct request *r, long double sum)
{
    if (!isfinite(sum))
        refuse(r, "ERR increment would produce NaN or Infinity");
    buffer_reserve(&r->value, FLOAT_TEXT_MAX);

    const char *text = r->value.bytes;
    size_t length = (size_t)snprintf(r->value.bytes, FLOAT_TEXT_MAX, "%.17Lf", sum);
    while (text[length - 1] == '0')
        length--;
    length -= text[length - 1] == '.';
    if (length == 2 && text[0] == '-' && text[1] == '0')
        return (struct larder_member){"0", 1};
    return (struct larder_member){text, length};
}
