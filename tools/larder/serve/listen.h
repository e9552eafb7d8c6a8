/* The sockets that clients connect to. Each function fails if its socket cannot be had. */
#ifndef SERVE_LISTEN_H
#define SERVE_LISTEN_H

#include <sys/types.h>

/* Takes the place of a socket that no server answers on, and removes its own at exit. */
void listen_on_path(const char *path, mode_t mode);

/* On every address that the name has. Gives the port, which the system chooses if it is 0. */
unsigned listen_on_port(const char *name, unsigned port);

#endif
