#include "support/machine.h"

#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/cache.h"

void become(unsigned user)
{
    ck_assert(setgroups(0, NULL) == 0 && setgid(user) == 0 && setuid(user) == 0);
}

bool private_mounts(void)
{
    return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

bool small_shm(uint64_t bytes)
{
    char options[32];

    snprintf(options, sizeof options, "size=%" PRIu64, bytes);
    return private_mounts() && mount("tmpfs", larder_folder(), "tmpfs", 0, options) == 0;
}

bool can_unshare(unsigned flags)
{
    pid_t child = fork();
    int status;

    if (child == 0)
        _exit(unshare((int)flags) != 0);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);

    return fd >= 0 && write(fd, S(text)) == (ssize_t)strlen(text) && close(fd) == 0;
}

bool cover_file(const char *path, const char *text)
{
    const char *cover = cache_path("cover");

    return write_file(cover, text) && mount(cover, path, NULL, MS_BIND, NULL) == 0 &&
           unlink(cover) == 0;
}
