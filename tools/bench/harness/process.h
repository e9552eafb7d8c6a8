/* Children, other programs and servers. None outlives its parent. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include <stddef.h>
#include <sys/types.h>

/* As fork(). The child ends with _exit(). */
pid_t child_fork(void);

/* Waits for a child, and ends this process if it failed. */
void child_wait(pid_t child);

/* Ends a child at once, with its process group if it leads one. */
void child_kill(pid_t child);

/* Shares tasks 0 to count - 1 among one child for each core. Not for timed work. */
void in_parallel(size_t count, void (*task)(void *arg, size_t number), void *arg);

/* Keeps this thread on the nth of the cores that it may use, counting round them. */
void pin_to_core(unsigned nth);

/* Starts a program in a process group of its own, with `output` as its standard output. */
pid_t program_start(const char *const argv[], int output);

/* Starts a program, and waits until it listens on a unix socket. child_kill() stops it. */
pid_t server_start(const char *const argv[], const char *socket_path);

/* Connects to a unix socket, or gives -1. */
int socket_connect(const char *path);

#endif
