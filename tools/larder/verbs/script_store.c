#include "verbs/script_store.h"

#include <bsd/sys/queue.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "cli/fail.h"

enum { STORE_BYTES_MAX = 32 << 20 };

struct script {
    struct digest digest;
    STAILQ_ENTRY(script) link;
    size_t length;
    char source[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static STAILQ_HEAD(, script) by_age = STAILQ_HEAD_INITIALIZER(by_age);
static void *by_digest;
static size_t stored_bytes;

struct digest digest_of(const struct larder_member *text)
{
    struct digest digest;

    SHA1Data(text->bytes, text->length, digest.hex);
    return digest;
}

static int compare(const void *one, const void *other)
{
    return strcmp(one, other);
}

static void trim_to(size_t bytes)
{
    for (struct script *oldest; stored_bytes > bytes && (oldest = STAILQ_FIRST(&by_age));) {
        STAILQ_REMOVE_HEAD(&by_age, link);
        tdelete(oldest, &by_digest, compare);
        stored_bytes -= sizeof *oldest + oldest->length;
        free(oldest);
    }
}

void script_store(const struct digest *digest, const struct larder_member *source)
{
    pthread_mutex_lock(&lock);
    if (!tfind(digest, &by_digest, compare)) {
        struct script *script = allocated(malloc(sizeof *script + source->length));

        *script = (struct script){*digest, .length = source->length};
        memcpy(script->source, source->bytes, source->length);
        allocated(tsearch(script, &by_digest, compare));
        STAILQ_INSERT_TAIL(&by_age, script, link);
        stored_bytes += sizeof *script + script->length;
        trim_to(STORE_BYTES_MAX);
    }
    pthread_mutex_unlock(&lock);
}

bool script_find(const struct digest *digest, struct buffer *copy, size_t *length)
{
    pthread_mutex_lock(&lock);

    struct script *const *found = tfind(digest, &by_digest, compare);
    if (found && copy) {
        *length = (*found)->length;
        buffer_reserve(copy, *length + 1);
        *(char *)mempcpy(copy->bytes, (*found)->source, *length) = '\0';
    }
    pthread_mutex_unlock(&lock);
    return found;
}

void scripts_forget(void)
{
    pthread_mutex_lock(&lock);
    trim_to(0);
    pthread_mutex_unlock(&lock);
}
