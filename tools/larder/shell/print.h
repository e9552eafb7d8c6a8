/* One reply, as redis-cli prints it. */
#ifndef SHELL_PRINT_H
#define SHELL_PRINT_H

#include <stdio.h>

/* Into a pipe: the bare bytes, a part a line. */
void print_raw(const char *reply, FILE *out);

/* On a terminal: numbered, quoted and escaped. */
void print_decorated(const char *reply, FILE *out);

#endif
