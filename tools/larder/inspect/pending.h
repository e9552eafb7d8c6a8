/* Settings that an application has declared, and that the cache has not applied yet. */
#ifndef INSPECT_PENDING_H
#define INSPECT_PENDING_H

#include "output/table.h"

enum pending_setting {
    PENDING_SIZE,
    PENDING_POLICY,
    PENDING_EVENTS,
    PENDING_DISK_SIZE,
    PENDING_DISK,
    PENDING_SETTINGS
};

/* The pending value, or NO_CELL. A size of 0 means that the ring or the disk is to go. */
struct cell pending_cell(const struct larder_info *info, enum pending_setting setting);

/* Whether the cache has an older release's layout, which the next writer will upgrade. */
bool awaits_upgrade(const struct larder_info *info);

/* How many settings are pending, counting an upgrade as one. */
unsigned pending_count(const struct larder_info *info);

/*
 * One word, such as "size=64M,policy=noeviction", for the caller to free. NULL if none is pending.
 */
char *pending_summary(const struct larder_info *info);

/* The same, with the cause and the remedy. */
char *pending_explanation(const struct larder_info *info);

/* Prints that to standard error, if anything is pending. */
void pending_tell(const struct larder_info *info);

/* Adds a row to a table of statistics for each pending change. */
void pending_add_rows(struct table *statistics, const struct larder_info *info);

/* Adds the layout, and a member for each setting, which is null unless it is pending. */
void pending_put_json(json_t *object, const struct larder_info *info);

#endif
