/* What daemons do to the descriptors that a handle keeps. */
#ifndef SUPPORT_DAEMON_H
#define SUPPORT_DAEMON_H

#include <stdbool.h>

/* The first descriptor of this process that is a cache's file, or -1. */
int cache_descriptor(void);

/* Closes all such. The others are the test's own. */
void close_cache_descriptors(void);

/* While forbidden, this process and its new children can open no file, as if root had gone. */
void forbid_opening(bool forbidden);

#endif
