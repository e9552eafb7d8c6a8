/* The follower's waiting, which SIGINT and SIGTERM cut short. */
#ifndef FOLLOW_WAIT_H
#define FOLLOW_WAIT_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* From here on those signals only set told_to_end(), and a broken pipe is an error. */
void catch_signals(void);

bool told_to_end(void);

/* Waits for a time of larder_link_clock(), or until a socket is ready, and sets each revents. */
void wait_until(uint64_t time, struct pollfd *sockets, size_t count);

#endif
