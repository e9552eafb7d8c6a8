/* Why a declared setting is still pending. The numbers are part of the file format. */
#ifndef ADMIN_OBSTACLE_H
#define ADMIN_OBSTACLE_H

#include "admin/request.h"

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_OUTRANKED,   /* An attached handle declares more. */
    OBSTACLE_UNDER_WAY,   /* Writes are lowering the size. */
    OBSTACLE_PROTECTED,   /* The policy may not evict enough. */
    OBSTACLE_NO_SPACE,    /* No memory for the growth, or for a second file. */
    OBSTACLE_ATTACHED,    /* It needs a rebuild, but others have always been attached. */
    OBSTACLE_OWNER,       /* The rebuilder could not keep the file's owner. */
    OBSTACLE_INTERRUPTED, /* The last rebuild was killed or cancelled, or is still running. */
    OBSTACLE_SPILLED,     /* The policy would protect keys that are on the disk. */
    OBSTACLE_DISK_SPACE,  /* The disk tier's file system is too full. */
    OBSTACLE_DISK_FILE,   /* The disk tier's file cannot be made, reused or moved. */
    OBSTACLE_COUNT
};

/* The obstacle that a failed resize or rebuild has met. */
enum obstacle obstacle_of(enum larder_status status);

/* The same for a setting that could not be applied in place. */
enum obstacle obstacle_to(enum setting setting, enum larder_status status);

/* The cause and the remedy, for users. Accepts any number, since it comes from the file. */
const char *obstacle_text(uint64_t obstacle);

#endif
