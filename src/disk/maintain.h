/* Spilling and cleaning in the writers' place. All that it shares with them is advisory. */
#ifndef DISK_MAINTAIN_H
#define DISK_MAINTAIN_H

#include "arena/arena.h"

/* As larder_maintain(). */
enum larder_status maintain(struct arena *arena, uint64_t budget, struct larder_wait *wait);

/* Should writers leave the spilling to a maintainer? Makes system calls if there has been one. */
bool maintainer_runs(const struct arena *arena);

/*
 * For a writer that is outrunning the maintainer, and would soon evict: pauses until there is space
 * for `more` bytes, for up to 10 ms. It does not pause if the maintainer's last round took longer.
 */
void maintainer_await(struct arena *arena, uint64_t more);

#endif
