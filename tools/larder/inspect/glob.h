/* Patterns as in Redis's KEYS. fnmatch() would stop at a NUL, and treats [!a] as a negation. */
#ifndef INSPECT_GLOB_H
#define INSPECT_GLOB_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Matches bytes against *, ?, [abc], [a-z], [^a] and a backslash that quotes the next byte.
 * Takes time in proportion to the product of the lengths at worst.
 */
bool glob_matches(const char *pattern, size_t pattern_len, const void *key, size_t key_len);

#endif
