/* A key on the command line, where a NUL cannot be typed. */
#ifndef CLI_KEY_H
#define CLI_KEY_H

#include "cli/command.h"

/* clang-format off */
#define ESCAPED_FLAG {"escaped", NULL, "KEY is written as scan prints it: a\\x00b.", 'e'}
/* clang-format on */

struct key {
    const char *bytes;
    size_t length;
};

/* An operand as a key. With ESCAPED_FLAG it is decoded in place, so ask once. */
struct key key_operand(const struct args *args, int position);

#endif
