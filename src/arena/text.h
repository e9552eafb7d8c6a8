/* The small text files of /proc and /sys. */
#ifndef ARENA_TEXT_H
#define ARENA_TEXT_H

#include <stddef.h>

/* Reads the start of a file as a string, which is empty on failure. Safe in a forked child. */
char *text_read(const char *path, char *text, size_t size);

/* What follows the label on the line that starts with it, or NULL. */
const char *text_after(const char *text, const char *label);

#endif
