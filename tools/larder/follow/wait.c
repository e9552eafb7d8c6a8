#include "follow/wait.h"

#include <errno.h>
#include <larder.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "cli/fail.h"

static volatile sig_atomic_t ending;
static sigset_t endings;

static void note_ending(int number)
{
    (void)number;
    ending = true;
}

void catch_signals(void)
{
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    signal(SIGINT, note_ending);
    signal(SIGTERM, note_ending);
    signal(SIGPIPE, SIG_IGN);
}

bool told_to_end(void)
{
    return ending;
}

/* Signals are blocked from the check of `ending` until the wait begins, or one could be missed. */
void wait_until(uint64_t time, struct pollfd *sockets, size_t count)
{
    uint64_t now = larder_link_clock();
    sigset_t usual;

    sigprocmask(SIG_BLOCK, &endings, &usual);

    uint64_t left = time > now && !ending ? time - now : 0;
    struct timespec span = {(time_t)(left / 1000000), (long)(left % 1000000) * 1000};
    for (size_t i = 0; i < count; i++)
        sockets[i].revents = 0;
    if (ppoll(sockets, count, &span, &usual) < 0 && errno != EINTR)
        fail("cannot wait for the server: %s", strerror(errno));
    sigprocmask(SIG_SETMASK, &usual, NULL);
}
