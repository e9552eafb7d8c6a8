/* A command's words, and how redis-cli cuts a line into them. */
#ifndef VERBS_WORDS_H
#define VERBS_WORDS_H

#include <larder.h>
#include <string.h>

/* Words are members, so that a run of them goes to the library as it is. */
struct words {
    struct larder_member *at; /* The owner frees it. */
    size_t count, capacity;
};

/* A zero byte must follow the word. */
void words_add(struct words *words, const char *bytes, size_t length);

static inline bool words_equal(const struct larder_member *one, const struct larder_member *other)
{
    return one->length == other->length && memcmp(one->bytes, other->bytes, one->length) == 0;
}

/* Orders by length, and then by bytes. Each argument begins with a struct larder_member. */
int words_compare(const void *one, const void *other);

/* An integer has one spelling: no plus sign, space or leading zero. */
bool word_read_integer(const struct larder_member *word, int64_t *number);

/*
 * Decodes a line in place. The words point into it, and a zero byte follows each.
 *
 * Between double quotes, \xff, \n, \r, \t, \b and \a are bytes, and a backslash quotes anything
 * else. Between single quotes only \' is special. Gives false if a quote is left open, or if
 * anything but a space follows its end.
 */
bool words_split(struct words *words, char *line);

#endif
