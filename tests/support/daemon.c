#include "support/daemon.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/harness.h"

#define DESCRIPTORS_MAX 256

int cache_descriptor(void)
{
    char start[7];

    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS_MAX; fd++)
        if (pread(fd, start, sizeof start, 0) == sizeof start && memcmp(start, "larder", 7) == 0)
            return fd;
    return -1;
}

void close_cache_descriptors(void)
{
    for (int fd; (fd = cache_descriptor()) >= 0;)
        close(fd);
}

void forbid_opening(bool forbidden)
{
    struct rlimit limit;

    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = forbidden ? 0 : limit.rlim_max;
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}
