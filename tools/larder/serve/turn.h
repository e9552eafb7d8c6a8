/* A client's turn on the loop: it reads, runs some commands, and writes. */
#ifndef SERVE_TURN_H
#define SERVE_TURN_H

#include "serve/client.h"

/* The client may be closed when it returns. */
void turn_take(struct client *client);

/* What the leader does once a client's command has run, whichever thread ran it. */
void turn_conclude(struct client *client);

/* Frees what the calling thread keeps for commands. */
void turn_retire_thread(void);

#endif
