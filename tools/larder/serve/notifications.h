/*
 * Keyspace notifications. While they are on and anyone is subscribed, a thread for each cache reads
 * its event ring, which also expires keys on time, and passes the events to the loop through a
 * pipe.
 */
#ifndef SERVE_NOTIFICATIONS_H
#define SERVE_NOTIFICATIONS_H

#include "cli/units.h"
#include "serve/server.h"

#define NOTIFY_SETTING "notify-keyspace-events"

/* Reads the setting's letters. Gives NULL, or why they cannot be had. Any thread may call it. */
const char *notifications_parse(const char *letters, unsigned *notify);

struct label notifications_label(unsigned notify);

/* Starts the threads, if notifications are on, for a client that is about to subscribe. */
enum larder_status notifications_listen(void);

/* Starts or stops them, after the subscribers have changed. */
void notifications_settle(void);

/* The same, if server.notify has changed. */
void notifications_heed_setting(void);

#endif
