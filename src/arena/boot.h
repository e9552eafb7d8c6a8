/* Whether a file was made since the machine last started. If not, its contents mean nothing. */
#ifndef ARENA_BOOT_H
#define ARENA_BOOT_H

#include <stdbool.h>
#include <stdint.h>

struct boot {
    char id[40];      /* As /proc shows it. Empty where there is no /proc. */
    uint64_t genuine; /* 1 if that is the kernel's own. LXC and nspawn mount another over it. */
    uint64_t started; /* When the machine started, in seconds since 1970, or 0 if unknown. */
};

void boot_describe(struct boot *boot);

/* Is this the boot in which the file of this descriptor was made? */
bool boot_is_current(const struct boot *made_in, int fd);

#endif
