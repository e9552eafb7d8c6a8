/* What the verbs of the four collections share. */
#ifndef SHELL_MEMBERS_H
#define SHELL_MEMBERS_H

#include "shell/verbs.h"

/* What a reply tells of each member. */
enum { WITH_NAMES = 1, WITH_VALUES = 2, WITH_SCORES = 4 };

void reply_member(struct reply *reply, const struct larder_member *member, unsigned with);

/* Each replies with what a call has just left in r->members: all, or the only one or nil. */
void answer_members(struct request *r, enum larder_status status, unsigned with);
void answer_member(struct request *r, enum larder_status status);

/* For VERB key [count]: the first of those two if there is a count, else the second. */
void answer_as_counted(struct request *r, enum larder_status status);

/* Whole verbs, each of which calls its row's function of that name. */
void run_pop(struct request *r);    /* VERB key [count] */
void run_length(struct request *r); /* VERB key */
void run_change(struct request *r); /* VERB key member... */
void run_has(struct request *r);    /* VERB key member */

/* Room to pair up words in. They stay as they are, since a command may be repeated. */
struct larder_member *scratch_members(struct request *r, size_t count);

/* The count of VERB key [count], or 1. */
uint64_t optional_count(struct request *r);

#endif
