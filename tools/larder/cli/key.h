/* A key on the command line, where a NUL cannot be typed and PHP's prefix is easily forgotten. */
#ifndef CLI_KEY_H
#define CLI_KEY_H

#include "cli/command.h"
#include "cli/units.h"

/* clang-format off */
#define ESCAPED_FLAG {"escaped", NULL, "KEY is written as scan prints it: a\\x00b.", 'e'}
#define USER_FLAG {"user", "USER", "Go by this user's keys in PHP's default cache."}
/* clang-format on */

struct key {
    const char *bytes;
    size_t length;
};

/*
 * An operand as a key, after USER_FLAG's prefix. It lasts until the next call. With ESCAPED_FLAG
 * it is decoded in place, so ask once.
 */
struct key key_operand(const struct args *args, int position);

/* What USER_FLAG puts before each key, such as "33:", or else nothing. */
struct label key_prefix(const struct args *args);

/* Takes the prefix off a key, or gives false if the key does not have it. */
bool key_strip(struct key *key, const char *prefix);

/* Takes any user's prefix off a key, or gives false if it has none. */
bool key_strip_user(struct key *key, uid_t *user);

/* Whether the keys of the first operand may have users' prefixes that USER_FLAG did not name. */
bool key_lacks_user(const struct args *args);

/* Tells that what was sought is under this user's prefix. */
void key_suggest_user(uid_t user);

/* Does so if key_lacks_user(), and some user has the key that was just missed. */
void key_explain_miss(const struct args *args, struct larder *cache, struct key missed);

#endif
