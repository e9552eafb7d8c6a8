#include "support/workers.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A worker waits for the end of this pipe, if it is open. */
static int gate[2] = {-1, -1};

pid_t worker_start(worker_fn *work, struct larder *cache, unsigned number)
{
    pid_t worker = fork();

    REQUIRE(worker >= 0);
    if (worker > 0)
        return worker;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (gate[0] >= 0) {
        close(gate[1]);
        REQUIRE(read(gate[0], &(char){0}, 1) == 0);
        gate[0] = gate[1] = -1;
    }
    work(cache, number);
    _exit(EXIT_SUCCESS);
}

/* If the worker failed, this exits silently, so that Check reports the worker's message. */
void worker_wait(pid_t worker)
{
    int status;

    REQUIRE(waitpid(worker, &status, 0) == worker);
    if (WIFSIGNALED(status))
        ck_abort_msg("a worker died of signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status) != EXIT_SUCCESS)
        _exit(EXIT_FAILURE);
}

void worker_kill(pid_t worker)
{
    int status;

    REQUIRE(kill(worker, SIGKILL) == 0 && waitpid(worker, &status, 0) == worker);
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
        ck_abort_msg("a worker died of signal %d", WTERMSIG(status));
    if (WIFEXITED(status) && WEXITSTATUS(status) != EXIT_SUCCESS)
        _exit(EXIT_FAILURE);
}

void workers_run(unsigned count, worker_fn *work, struct larder *cache)
{
    static pid_t workers[1024];

    REQUIRE(count <= COUNT(workers) && pipe(gate) == 0);
    for (unsigned number = 0; number < count; number++)
        workers[number] = worker_start(work, cache, number);
    close(gate[0]);
    close(gate[1]);
    gate[0] = gate[1] = -1;
    for (unsigned number = 0; number < count; number++)
        worker_wait(workers[number]);
}

void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    REQUIRE(memory != MAP_FAILED);
    return memory;
}

void stay_on_one_cpu(void)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
}

uint64_t now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void sleep_ms(uint64_t ms)
{
    struct timespec left = {(time_t)(ms / 1000), (long)(ms % 1000 * 1000000)};

    while (nanosleep(&left, &left))
        continue;
}
