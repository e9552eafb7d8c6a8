/*
 * What went wrong upstream. Unlike the tool's other errors it does not end the process, since the
 * follower tries again. In this folder, false or NULL means that trouble() has been called.
 */
#ifndef FOLLOW_TROUBLE_H
#define FOLLOW_TROUBLE_H

#include <larder.h>

enum { TROUBLE_MAX = 1024 };

void trouble_set(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *trouble_text(void);

/* Records the cause and the remedy, and gives false. */
#define trouble(...) (trouble_set(__VA_ARGS__), false)

/* Gives true for LARDER_OK. Otherwise passes the library's message to trouble(). */
static inline bool untroubled(enum larder_status status)
{
    return status == LARDER_OK || trouble("%s", larder_last_error());
}

#endif
