#include "process.h"

#include <bsd/string.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <urcu/uatomic.h>

#include "util.h"

pid_t child_fork(void)
{
    fflush(stdout);
    pid_t child = fork();
    if (child < 0)
        err(FAILED, "fork");
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

void child_wait(pid_t child)
{
    int status;
    if (waitpid(child, &status, 0) < 0)
        err(FAILED, "waitpid");
    if (WIFSIGNALED(status))
        errx(FAILED, "a child process ended: %s", strsignal(WTERMSIG(status)));
    if (status != 0)
        exit(FAILED); /* The child has printed the reason. */
}

void child_kill(pid_t child)
{
    kill(getpgid(child) == child ? -child : child, SIGKILL);
    waitpid(child, NULL, 0);
}

static cpu_set_t allowed_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        err(FAILED, "sched_getaffinity");
    return cores;
}

void pin_to_core(unsigned nth)
{
    cpu_set_t cores = allowed_cores();
    unsigned wanted = nth % (unsigned)CPU_COUNT(&cores), seen = 0;
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && seen++ != wanted)
            CPU_CLR(core, &cores);
    if (sched_setaffinity(0, sizeof cores, &cores) != 0)
        err(FAILED, "sched_setaffinity");
}

void in_parallel(size_t count, void (*task)(void *arg, size_t number), void *arg)
{
    cpu_set_t cores = allowed_cores();
    size_t *taken = allocate_shared(1, sizeof *taken);
    pid_t children[CPU_SETSIZE];
    size_t started = 0;
    for (; started < (size_t)CPU_COUNT(&cores) && started < count; started++) {
        children[started] = child_fork();
        if (children[started] == 0) {
            for (size_t next; (next = uatomic_add_return(taken, 1)) <= count;)
                task(arg, next - 1);
            _exit(0);
        }
    }
    while (started > 0)
        child_wait(children[--started]);
}

pid_t program_start(const char *const argv[], int output)
{
    pid_t child = child_fork();
    if (child == 0) {
        setpgid(0, 0);
        dup2(output, STDOUT_FILENO);
        execvp(argv[0], (char *const *)argv);
        err(FAILED, "cannot run %s, which `make deps bench` installs", argv[0]);
    }
    return child;
}

int socket_connect(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        errx(FAILED, "%s is too long for a socket; set LARDER_DIR to a shorter path", path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        err(FAILED, "socket");
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

pid_t server_start(const char *const argv[], const char *socket_path)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    pid_t server = program_start(argv, nowhere);
    close(nowhere);

    for (int waited_ms = 0; waited_ms < 30000; waited_ms++) {
        int fd = socket_connect(socket_path);
        if (fd >= 0) {
            close(fd);
            return server;
        }
        if (waitpid(server, NULL, WNOHANG) == server)
            break;
        sleep_ns(1000000);
    }
    errx(FAILED, "%s did not start", argv[0]);
}
