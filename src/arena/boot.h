/* Whether a file was made since the machine last started. If not, its contents mean nothing. */
#ifndef ARENA_BOOT_H
#define ARENA_BOOT_H

#include <stdbool.h>
#include <stdint.h>

struct boot {
    char id[40];      /* As /proc shows it. Empty where there is no /proc. */
    uint64_t genuine; /* 1 if the id is the kernel's. LXC and nspawn mount their own over it. */
    uint64_t started; /* When the machine started, in seconds since 1970, or 0 if unknown. */
};

void boot_describe(struct boot *boot);

/* Was the file behind fd, whose header holds `made_in`, made since the last boot? */
bool boot_is_current(const struct boot *made_in, int fd);

#endif
