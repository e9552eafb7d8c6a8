/* The scripts that EVALSHA can name. Any thread may use them. The oldest go once they take 32 MiB.
 */
#ifndef VERBS_SCRIPT_STORE_H
#define VERBS_SCRIPT_STORE_H

#include <sha1.h>

#include "cli/buffer.h"

enum { SCRIPT_BYTES_MAX = 1 << 20 };

/* A script's SHA-1, in lower case. */
struct digest {
    char hex[SHA1_DIGEST_STRING_LENGTH];
};

struct digest digest_of(const struct larder_member *text);

void script_store(const struct digest *digest, const struct larder_member *source);

/*
 * Tells whether there is such a script. Unless `copy` is NULL, it copies the source there with a
 * zero byte after it, and sets its length.
 */
bool script_find(const struct digest *digest, struct buffer *copy, size_t *length);

void scripts_forget(void);

#endif
