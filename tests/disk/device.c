#include "disk/device.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/workers.h"

#define BLOCK 4096

volatile struct device *device;
uint64_t device_own_writes;

void device_begin(void)
{
    device = shared_memory(sizeof *device);
}

/* The first block is the label. No other file is read in whole, aligned blocks. */
static bool is_of_values(const void *bytes, size_t size, off_t offset)
{
    return device && offset >= BLOCK && ((uintptr_t)bytes | size | (size_t)offset) % BLOCK == 0;
}

static bool strikes(unsigned one_in)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return draw(&(uint64_t){(uint64_t)now.tv_nsec}) % one_in == 0;
}

/* Returns the error that the transfer is to give, or 0. */
static int begin(volatile struct direction *direction)
{
    __atomic_add_fetch(&direction->begun, 1, __ATOMIC_SEQ_CST);
    if (direction->hangs) {
        __atomic_add_fetch(&direction->waiting, 1, __ATOMIC_SEQ_CST);
        WAIT_UNTIL(!direction->hangs);
        __atomic_sub_fetch(&direction->waiting, 1, __ATOMIC_SEQ_CST);
    }

    unsigned one_in = direction->one_in;
    return !one_in || strikes(one_in) ? direction->error : 0;
}

/* A hung read has its bytes already, as when only its completion is late. */
ssize_t pread(int fd, void *to, size_t size, off_t offset)
{
    ssize_t got = syscall(SYS_pread64, fd, to, size, offset);
    int error = is_of_values(to, size, offset) ? begin(&device->reads) : 0;

    if (!error)
        return got;
    errno = error;
    return -1;
}

ssize_t pwrite(int fd, const void *from, size_t size, off_t offset)
{
    if (!is_of_values(from, size, offset))
        return syscall(SYS_pwrite64, fd, from, size, offset);
    device_own_writes++;

    int error = begin(&device->writes);
    unsigned garbles = device->garbles_one_in;
    if (garbles && strikes(garbles))
        ((unsigned char *)from)[size / 3] ^= 1;
    if (!error)
        return syscall(SYS_pwrite64, fd, from, size, offset);
    syscall(SYS_pwrite64, fd, from, size / 2 / BLOCK * BLOCK, offset);
    errno = error;
    return -1;
}
