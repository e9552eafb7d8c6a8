/* The PHP extension's values, written as PHP's own literals are. */
#ifndef OUTPUT_PHP_H
#define OUTPUT_PHP_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Prints nothing, and gives false, unless the flags are PHP's and the bytes are what they say. */
bool php_print(FILE *out, uint16_t flags, const char *bytes, size_t length);

#endif
