/* The files that people take for a dump or a snapshot. */
#ifndef RDB_LOOKALIKES_H
#define RDB_LOOKALIKES_H

#include <stddef.h>

/* What a file that starts so is, and what to do, to follow its name in a message. Or NULL. */
const char *lookalike(const void *start, size_t length);

#endif
