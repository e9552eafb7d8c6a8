#include "arena/locks.h"

static struct flock span_of(short type, unsigned kind, uint64_t from, uint64_t end)
{
    uint64_t base = LOCK_BASE + kind * LOCK_VALUE_END;

    return lock_span(type, base + from, base + end);
}

bool lock_post(int fd, unsigned kind, uint64_t value)
{
    struct flock lock = span_of(F_RDLCK, kind, value, value + 1);

    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

void lock_withdraw(int fd, unsigned kind, uint64_t value)
{
    struct flock lock = span_of(F_UNLCK, kind, value, value + 1);

    fcntl(fd, F_OFD_SETLK, &lock);
}

bool lock_find(int fd, unsigned kind, uint64_t from, uint64_t end, uint64_t *found)
{
    struct flock lock = span_of(F_WRLCK, kind, from, end);

    if (from >= end || end > LOCK_VALUE_END || fcntl(fd, F_OFD_GETLK, &lock) ||
        lock.l_type == F_UNLCK)
        return false;
    if (found)
        *found = (uint64_t)lock.l_start % LOCK_VALUE_END;
    return true;
}

/* F_GETLK asks on behalf of the process, so this description's own locks conflict too. */
bool lock_absent(int fd, unsigned kind, uint64_t value)
{
    struct flock lock = span_of(F_WRLCK, kind, value, value + 1);

    return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

bool lock_shows_handle(int fd)
{
    struct flock tokens = lock_span(F_WRLCK, 0, LOCK_BASE);

    return lock_find(fd, LOCK_ATTACHED, NO_DOMAIN + 1, LOCK_VALUE_END, NULL) ||
           (fcntl(fd, F_OFD_GETLK, &tokens) == 0 && tokens.l_type != F_UNLCK);
}
