/* What the verbs of the four collections share. */
#ifndef VERBS_MEMBERS_H
#define VERBS_MEMBERS_H

#include "verbs/verbs.h"

/* What a reply tells of each member, and in what form. */
enum {
    WITH_NAMES = 1,
    WITH_VALUES = 2,
    WITH_SCORES = 4,
    SCORES_AS_TEXT = 8,
    NESTED = 16, /* Each member's two parts are an array. */
    NESTED_IN_RESP3 = 32,
    AS_SET = 64,
    AS_MAP = 128,
};

void reply_member(struct reply *reply, const struct larder_member *member, unsigned with);

/* Reply with r->members: answer_members() with all of them, answer_member() with one or nil. */
void answer_members(struct request *r, enum larder_status status, unsigned with);
void answer_member(struct request *r, enum larder_status status, unsigned with);

/* For VERB key [count]: answer_members() if there is a count, else answer_member(). */
void answer_as_counted(struct request *r, enum larder_status status, unsigned with);

/* For VERB key [count [OPTION]], where the option adds a second part to each random member. */
void answer_random(struct request *r, typeof(larder_hrandfield) draw, const char *option,
                   unsigned part);

/* Shared run() functions. run_length() calls the verb's .length, run_has() its .has, and so on. */
void run_length(struct request *r); /* VERB key */
void run_change(struct request *r); /* VERB key member... */
void run_has(struct request *r);    /* VERB key member */

/*
 * Scratch space for pairing words into members. The words must not be changed in place, since a
 * command may be repeated.
 */
struct larder_member *scratch_members(struct request *r, size_t count);

/* The count of VERB key [count], or 1. */
uint64_t optional_count(struct request *r);

#endif
