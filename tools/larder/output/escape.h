/* Arbitrary bytes as one line of text that is safe to print on a terminal. */
#ifndef OUTPUT_ESCAPE_H
#define OUTPUT_ESCAPE_H

#include <stdio.h>

/*
 * Printable UTF-8 stays as it is. Any other byte, and a backslash, is written as redis-cli writes
 * it: \n, \r, \t, \a, \b, \\ or \x1b. Different bytes never give the same text.
 */
void escape_print(FILE *out, const void *bytes, size_t length);

/* The same between double quotes, so that the shell can read it back. */
void escape_print_quoted(FILE *out, const char *bytes, size_t length);

/* What escape_print() writes, as a string, for the caller to free. */
char *escaped(const void *bytes, size_t length);

#endif
