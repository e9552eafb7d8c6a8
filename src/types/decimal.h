/* Numbers as decimal text, for counters and for the fields of hashes. */
#ifndef TYPES_DECIMAL_H
#define TYPES_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define DIGITS_MAX 20 /* "-9223372036854775808" */

/* Writes backward from the end of the text, and returns where the number starts. */
static inline char *decimal_format(int64_t number, char text[DIGITS_MAX])
{
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    char *start = text + DIGITS_MAX;

    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--start = '-';
    return start;
}

/*
 * Accepts only what decimal_format() writes: no plus, space, leading zero or overflow. A text that
 * is longer than DIGITS_MAX is not read at all.
 */
static inline bool decimal_parse(const char *text, size_t length, int64_t *number)
{
    char again[DIGITS_MAX];
    uint64_t sum = 0;

    if (length == 0 || length > DIGITS_MAX)
        return false;
    for (size_t i = text[0] == '-'; i < length; i++)
        sum = sum * 10 + (uint64_t)(text[i] - '0');
    *number = (int64_t)(text[0] == '-' ? -sum : sum);
    return decimal_format(*number, again) == again + DIGITS_MAX - length &&
           memcmp(again + DIGITS_MAX - length, text, length) == 0;
}

#define FLOAT_TEXT_MAX 400 /* The least double has 324 digits after the point. */

/*
 * Writes a finite number in the fewest digits that read back the same, with no exponent and no
 * terminator. Returns the length. Like the next function, it ignores the locale.
 */
size_t decimal_format_float(double number, char text[FLOAT_TEXT_MAX]);

/* Accepts digits with an optional sign, point and exponent, unless the number would be infinite. */
bool decimal_parse_float(const char *text, size_t length, double *number);

#endif
