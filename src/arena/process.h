/*
 * Telling by its id whether a process has ended. An id means something only within one PID
 * namespace, and only together with the process's start time, since ids are reused.
 *
 * A domain is a number for a PID namespace. Two processes of one domain are in one namespace.
 */
#ifndef ARENA_PROCESS_H
#define ARENA_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define DOMAIN_BITS 25
#define START_BITS 14

/* This process's domain, or 0 if there is no /proc to tell. */
uint32_t process_domain(void);

/* A random domain, for a process that cannot find its own. Its children may inherit it. */
uint32_t process_invent_domain(void);

/*
 * A digest of this process's start time. If that is unknown, a random digest that is flagged as
 * such.
 */
uint32_t process_start(void);

/* In a preforking server's worker, returns the master's id and stores its start digest. Else 0. */
pid_t process_master(uint32_t *start);

/* Is it certain that the process of our domain with this id and digest has ended? */
bool process_ended(pid_t pid, uint32_t start);

#endif
