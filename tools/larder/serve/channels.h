/* Subscriptions to channels, and the messages that go to them. */
#ifndef SERVE_CHANNELS_H
#define SERVE_CHANNELS_H

#include "serve/client.h"

extern const struct verb channel_verbs[];

bool channels_have_subscribers(void);

/* A subscriber that is too far behind is disconnected. */
void channels_publish(const struct larder_member *channel, const struct larder_member *message);

/* Disconnects each subscriber that has a pattern, or a channel whose name contains this text. */
void channels_disconnect(const char *part, const char *why);

/* Ends all of a client's subscriptions, with no reply. */
void channels_leave(struct client *client);

size_t channels_memory(const struct client *client);

#endif
