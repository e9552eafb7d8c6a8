/*
 * The rig's disk. A tier's file is real, but the values that the library reads and writes there are
 * in shared memory, which is quicker, and which a scene can save. A write has a fault point in its
 * middle, so a death or a stop there tears it.
 */
#ifndef RIG_PLATTER_H
#define RIG_PLATTER_H

#define PLATTER_BYTES (2 << 20)

unsigned char *platter(void);

/* If not 0, this caller's reads and writes fail with this error. A write does its first half. */
extern __thread int platter_error;

#endif
