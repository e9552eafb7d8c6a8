/*
 * The C library does the rounding. Only its decimal point follows the locale, so strtod() is never
 * given one, and the one that snprintf() writes is skipped.
 */
#include "types/decimal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define EXPONENT_MAX 9999 /* Any number with a greater one is zero or infinite. */

/* The number digits * 10^exponent. */
struct scaled {
    uint64_t digits;
    int exponent;
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static double value_of(struct scaled scaled)
{
    char text[48];

    snprintf(text, sizeof text, "%" PRIu64 "e%d", scaled.digits, scaled.exponent);
    return strtod(text, NULL);
}

static struct scaled round_to(double magnitude, int precision)
{
    char text[48];
    uint64_t digits = 0;

    snprintf(text, sizeof text, "%.*e", precision - 1, magnitude);

    const char *exponent = strrchr(text, 'e');
    for (const char *at = text; at < exponent; at++)
        if (is_digit(*at))
            digits = digits * 10 + (uint64_t)(*at - '0');
    return (struct scaled){digits, (int)strtol(exponent + 1, NULL, 10) - (precision - 1)};
}

/*
 * If fewer than DBL_DIG digits will do for a normal number, rounding to DBL_DIG gives them,
 * followed by zeros. Doubles are twice as far apart above a power of two as below it, so there the
 * next decimal up may read back when the nearest does not.
 */
static struct scaled shortest(double magnitude)
{
    for (int precision = magnitude < DBL_MIN ? 1 : DBL_DIG; precision < DBL_DECIMAL_DIG;
         precision++) {
        struct scaled nearest = round_to(magnitude, precision);
        struct scaled above = {nearest.digits + 1, nearest.exponent};
        double value = value_of(nearest);

        if (value == magnitude)
            return nearest;
        if (value < magnitude && value_of(above) == magnitude)
            return above;
    }
    return round_to(magnitude, DBL_DECIMAL_DIG);
}

size_t decimal_format_float(double number, char text[FLOAT_TEXT_MAX])
{
    struct scaled scaled = shortest(fabs(number));
    char buffer[DIGITS_MAX];
    size_t length = 0;

    for (; scaled.digits && scaled.digits % 10 == 0; scaled.digits /= 10)
        scaled.exponent++;

    const char *digits = decimal_format((int64_t)scaled.digits, buffer);
    int first = scaled.exponent + (int)(buffer + DIGITS_MAX - digits) - 1;

    if (number < 0)
        text[length++] = '-';
    for (int power = MAX(first, 0); power >= MIN(scaled.exponent, 0); power--) {
        if (power == -1)
            text[length++] = '.';
        text[length++] =
            (char)(power <= first && power >= scaled.exponent ? digits[first - power] : '0');
    }
    return length;
}

/* Reads what follows the digits: nothing, or an exponent. */
static bool parse_exponent(const char *at, const char *end, int *exponent)
{
    *exponent = 0;
    if (at == end)
        return true;
    if ((*at != 'e' && *at != 'E') || ++at == end)
        return false;

    bool negative = *at == '-';
    if ((negative || *at == '+') && ++at == end)
        return false;
    for (; at < end && is_digit(*at); at++)
        *exponent = MIN(*exponent * 10 + (*at - '0'), EXPONENT_MAX);
    if (negative)
        *exponent = -*exponent;
    return at == end;
}

bool decimal_parse_float(const char *text, size_t length, double *number)
{
    char digits[FLOAT_TEXT_MAX + 16];
    size_t count = 0;
    int decimals = 0, exponent;

    if (length == 0 || length > FLOAT_TEXT_MAX)
        return false;

    const char *at = text + (*text == '-' || *text == '+'), *end = text + length;
    while (at < end && is_digit(*at))
        digits[count++] = *at++;
    if (at < end && *at == '.')
        for (at++; at < end && is_digit(*at); decimals++)
            digits[count++] = *at++;
    if (count == 0 || !parse_exponent(at, end, &exponent))
        return false;
    snprintf(digits + count, sizeof digits - count, "e%d", exponent - decimals);
    *number = strtod(digits, NULL) * (*text == '-' ? -1 : 1);
    return isfinite(*number);
}
