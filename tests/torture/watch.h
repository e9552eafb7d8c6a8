/* What goes on between two faults: scanning the caches, and swinging the size of the items. */
#ifndef TORTURE_WATCH_H
#define TORTURE_WATCH_H

#include "torture/load.h"

/* Stores keys that nothing removes. */
void watch_begin(struct larder *const *caches);

/* Fails the test if a scan ends that has not given each of those keys exactly once. */
void watch_step(struct larder *const *caches);

/* Has an index grown and shrunk, and a scan of it ended? */
bool watch_has_seen_all(void);

void watch_report(void);

#endif
