/*
 * Keys as operands: escapes for bytes that cannot be typed, and the "UID:" prefix that PHP's
 * default cache puts before each key.
 */
#ifndef CLI_KEY_H
#define CLI_KEY_H

#include "cli/command.h"
#include "cli/units.h"

/* clang-format off */
#define ESCAPED_FLAG {"escaped", NULL, "KEY is written as scan prints it: a\\x00b.", 'e'}
#define USER_FLAG {"user", "USER", "Use this user's keys in PHP's default cache."}
/* clang-format on */

struct key {
    const char *bytes;
    size_t length;
};

/*
 * An operand as a key, after USER_FLAG's prefix. It lasts until the next call. With ESCAPED_FLAG it
 * is decoded in place, so call this only once per operand.
 */
struct key key_operand(const struct args *args, int position);

/* What USER_FLAG puts before each key, such as "33:", or else nothing. */
struct label key_prefix(const struct args *args);

/* Takes the prefix off a key, or gives false if the key does not have it. */
bool key_strip(struct key *key, const char *prefix);

/* Takes any user's prefix off a key, or gives false if it has none. */
bool key_strip_user(struct key *key, uid_t *user);

/* Whether the cache may prefix its keys with user ids, but --user was not given. */
bool key_lacks_user(const struct args *args);

/* Prints a hint to add --user with this user. */
void key_suggest_user(uid_t user);

/* After a miss, prints that hint if key_lacks_user() and some user has the key. */
void key_explain_miss(const struct args *args, struct larder *cache, struct key missed);

#endif
