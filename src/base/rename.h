/* renameat2(2), which musl does not wrap. */
#ifndef BASE_RENAME_H
#define BASE_RENAME_H

#include <linux/fs.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int rename_at(int from_folder, const char *from, int to_folder, const char *to,
                            unsigned flags)
{
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

#endif
