/* Taking back what dead and idle lanes hold. There is no daemon: writers do it as they go. */
#ifndef STORE_RECOVER_H
#define STORE_RECOVER_H

#include "policy/policy.h"
#include "store/write.h"

/* Tidies up after every writer that has died. */
void store_recover_all(struct arena *arena);

/* Looks in on the next lane: recovers it if it is dead, and seals what it has long left open. */
void store_make_round(struct write *write);

/* Before giving up on room for size bytes: seals each open segment that might have some. */
void store_gather(struct write *write, const struct policy *policy, size_t size);

#endif
