/* Words that say when a key expires. */
#ifndef VERBS_LIFETIMES_H
#define VERBS_LIFETIMES_H

#include "verbs/request.h"

/* How a time is given. With neither bit, it is a lifetime in milliseconds. */
enum { IN_SECONDS = 1, AS_DATE = 2 };

/* The arguments of larder_expire(). */
struct expiry {
    int64_t ms;
    unsigned flags;
};

/* With `positive`, a time of 0 or less is refused. */
struct expiry word_expiry(struct request *r, size_t n, int64_t how, bool positive);

/* For EX, PX, EXAT and PXAT, gives how the next word is to be read. Otherwise gives -1. */
int word_expiry_option(const struct request *r, size_t n);

#endif
