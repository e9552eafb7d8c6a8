/* A line cut into words, by the quoting rules of redis-cli. */
#ifndef SHELL_WORDS_H
#define SHELL_WORDS_H

#include <larder.h>

/* Words are members, so that a run of them goes to the library as it is. */
struct words {
    struct larder_member *at; /* The owner frees it. */
    size_t count, capacity;
};

/*
 * Decodes a line in place. The words point into it, and a zero byte follows each.
 *
 * Between double quotes, \xff, \n, \r, \t, \b and \a are bytes, and a backslash quotes anything
 * else. Between single quotes only \' is special. Gives false if a quote is left open, or if
 * anything but a space follows its end.
 */
bool words_split(struct words *words, char *line);

#endif
