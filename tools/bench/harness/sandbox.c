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

static char *folder;

char *scratch_path(const char *suffix)
{
    static unsigned serial;
    return format("%s/%d-%u.%s", folder, getpid(), serial++, suffix);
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

    folder = format("%s/larder-bench.XXXXXX", larder_folder());
    if (!mkdtemp(folder))
        err(FAILED, "cannot make a folder in %s; LARDER_DIR names another", larder_folder());
    pid_t child = child_fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        body();
        _exit(0);
    }

    int status = 0, interrupt = await(child, &signals, &status);
    end_descendants();
    if (nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0)
        warn("cannot remove %s", folder);
    free(folder);

    sigprocmask(SIG_SETMASK, &before, NULL);
    if (interrupt)
        raise(interrupt);
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE)
        warnx("%s", strsignal(WTERMSIG(status)));
    return !interrupt && status == 0;
}
