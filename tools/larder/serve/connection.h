/* The verbs about a client's own connection, and about other clients. */
#ifndef SERVE_CONNECTION_H
#define SERVE_CONNECTION_H

#include "verbs/verbs.h"

extern const struct verb connection_verbs[];

#endif
