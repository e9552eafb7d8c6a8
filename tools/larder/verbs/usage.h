/* A verb's usage as the arguments of COMMAND DOCS, from which redis-cli makes its hints. */
#ifndef VERBS_USAGE_H
#define VERBS_USAGE_H

#include "verbs/reply.h"

/*
 * Adds an array. In a usage, [a b] is optional, [a b ...] repeats, and a word in capitals stands
 * for itself. Between brackets a bar parts whole sequences, and outside them only single words.
 */
void usage_reply(struct reply *reply, const char *usage);

#endif
