/* The message behind a failure, kept per thread. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <errno.h>
#include <larder.h>

/* Inside the library only: another process got in between, so look again. */
#define AGAIN ((enum larder_status)31)

/* Likewise: the call needs a value that is on the disk, and has changed nothing. */
#define ON_DISK ((enum larder_status)28)

void error_set(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));
const char *error_message(void);

/* Sets the thread's error message (cause; remedy), and evaluates to status. Accepts %m. */
#define fail(status, ...) (error_set(__VA_ARGS__), (status))

/* The status for errno after a failed system call. */
static inline enum larder_status error_of_errno(void)
{
    switch (errno) {
    case EACCES:
    case EPERM:
        return LARDER_DENIED;
    case ENOMEM:
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return LARDER_NO_MEMORY;
    default:
        return LARDER_SYSTEM;
    }
}

#define fail_errno(...) (error_set(__VA_ARGS__), error_of_errno())

#define fail_damaged(what)                                                                         \
    fail(LARDER_CORRUPT, "the cache is damaged: " what "; see `larder check`, and make it anew "   \
                         "with `larder create --replace`")

#define fail_conflict()                                                                            \
    fail(LARDER_CONFLICT, "the key has changed during the transaction; run its steps again")

/* A size for a message, such as "1.5 MiB". */
struct size_text {
    char text[24];
};
struct size_text size_text(uint64_t bytes);
#define SIZE_TEXT(bytes) size_text(bytes).text

#endif
