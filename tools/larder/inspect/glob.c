#include "inspect/glob.h"

#include <sys/param.h>

typedef const unsigned char *position;

/* Steps *at past the class that it is inside of. One that is never closed ends with the pattern. */
static bool class_matches(position *at, position end, unsigned char byte)
{
    position p = *at;
    bool negated = p < end && *p == '^', member = false;

    for (p += negated; p < end && *p != ']'; p++) {
        if (*p == '\\' && end - p >= 2) {
            member |= *++p == byte;
        } else if (end - p >= 3 && p[1] == '-') {
            member |= byte >= MIN(p[0], p[2]) && byte <= MAX(p[0], p[2]);
            p += 2;
        } else {
            member |= *p == byte;
        }
    }
    *at = p < end ? p + 1 : end;
    return member != negated;
}

/* Steps *at past one element other than a star. */
static bool element_matches(position *at, position end, unsigned char byte)
{
    unsigned char first = *(*at)++;

    if (first == '[')
        return class_matches(at, end, byte);
    if (first == '\\' && *at < end)
        return *(*at)++ == byte;
    return first == '?' || first == byte;
}

bool glob_matches(const char *pattern, size_t pattern_len, const void *key, size_t key_len)
{
    position p = (position)pattern, p_end = p + pattern_len, k = key, k_end = k + key_len;
    position after_star = NULL, star_took = NULL;

    /* Backtrack only to the latest star: it can match whatever an earlier one could. */
    while (k < k_end) {
        if (p < p_end && *p == '*') {
            after_star = ++p;
            star_took = k;
        } else if (p < p_end && element_matches(&p, p_end, *k)) {
            k++;
        } else if (after_star) {
            p = after_star;
            k = ++star_took;
        } else {
            return false;
        }
    }
    while (p < p_end && *p == '*')
        p++;
    return p == p_end;
}
