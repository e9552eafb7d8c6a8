#include "sandbox.h"

#include <err.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process.h"
#include "util.h"

static char *folder, *disk_folder;

static char *path_in(const char *parent, const char *suffix)
{
    static unsigned serial;
    return format("%s/%d-%u.%s", parent, getpid(), serial++, suffix);
}

char *scratch_path(const char *suffix)
{
    return path_in(folder, suffix);
}

char *scratch_path_on_disk(const char *suffix)
{
    return path_in(disk_folder, suffix);
}

static char *make_folder(const char *parent, const char *variable)
{
    char *made = format("%s/larder-bench.XXXXXX", parent);
    if (!mkdtemp(made))
        err(FAILED, "cannot make a folder in %s; %s names another", parent, variable);
    return made;
}

/* Gives the signal that interrupted the wait, or 0 once the child has ended. */
static int await(pid_t child, const sigset_t *signals, int *status)
{
    for (;;) {
        int received = sigwaitinfo(signals, NULL);
        if (received > 0 && received != SIGCHLD)
            return received;
        for (pid_t ended; (ended = waitpid(-1, status, WNOHANG)) > 0;)
            if (ended == child)
                return 0;
    }
}

/* This process is a subreaper, so it inherits the children of each process that it kills. */
static void end_descendants(void)
{
    char *path = format("/proc/self/task/%d/children", getpid());
    do {
        FILE *children = fopen(path, "re");
        if (!children)
            err(FAILED, "%s", path);
        for (pid_t child; fscanf(children, "%d", &child) == 1;)
            kill(child, SIGKILL);
        fclose(children);
    } while (wait(NULL) > 0);
    free(path);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(char *made)
{
    if (nftw(made, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0)
        warn("cannot remove %s", made);
    free(made);
}

bool sandbox_run(void (*body)(void))
{
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    const char *disk = getenv("TMPDIR");
    folder = make_folder(larder_folder(), "LARDER_DIR");
    disk_folder = make_folder(disk && *disk ? disk : "/var/tmp", "TMPDIR");
    pid_t child = child_fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        body();
        _exit(0);
    }

    int status = 0, interrupt = await(child, &signals, &status);
    end_descendants();
    remove_folder(folder);
    remove_folder(disk_folder);

    sigprocmask(SIG_SETMASK, &before, NULL);
    if (interrupt)
        raise(interrupt);
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE)
        warnx("%s", strsignal(WTERMSIG(status)));
    return !interrupt && status == 0;
}
