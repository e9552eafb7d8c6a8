/* The small text files of /proc and /sys. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Reads the start of a file as a string, which is empty on failure. Safe in a forked child. */
char *text_read(const char *path, char *text, size_t size);

/* What follows the label on the line that starts with it, or NULL. */
const char *text_after(const char *text, const char *label);

/*
 * Searches a file of any length for a marker, and gives the rest of that line, in `line`. A marker
 * that starts with a newline matches at the start of any line, also the first. Returns NULL on
 * failure or if there is no match. Lines that do not fit in `size` are passed over.
 */
char *text_find(const char *path, const char *marker, char *line, size_t size);

/* The number that follows the marker, or 0 if there is none. */
uint64_t text_number(const char *path, const char *marker);

#endif
