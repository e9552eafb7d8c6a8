/* Real processes. A failed assertion in one fails the test, and they all end with it. */
#ifndef SUPPORT_WORKERS_H
#define SUPPORT_WORKERS_H

#include <sys/types.h>

#include "support/harness.h"

typedef void worker_fn(struct larder *cache, unsigned number);

pid_t worker_start(worker_fn *work, struct larder *cache, unsigned number);

/* Waits for a worker, and asserts that it ended well. */
void worker_wait(pid_t worker);

/* Sends SIGKILL, waits, and asserts that nothing else ended it. */
void worker_kill(pid_t worker);

/* Starts workers 0 to count - 1 together, and waits for them all. */
void workers_run(unsigned count, worker_fn *work, struct larder *cache);

/* Zeroed memory that later workers share. */
void *shared_memory(size_t size);

/* A writer's CPU chooses its lane, and the order of eviction is exact only within a lane. */
void stay_on_one_cpu(void);

uint64_t now_ms(void);
void sleep_ms(uint64_t ms);

/* Waits until a condition holds. The test's own timeout ends a wait for one that never does. */
#define WAIT_UNTIL(condition)                                                                      \
    while (!(condition))                                                                           \
    sleep_ms(1)

#endif
