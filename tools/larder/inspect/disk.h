/* A cache's disk tier, for people and for programs. */
#ifndef INSPECT_DISK_H
#define INSPECT_DISK_H

#include "output/table.h"

/* The mean microseconds of a read from the disk, or NaN if there were none. */
double disk_read_time(const struct larder_stats *stats);

/* Adds rows to a table of statistics, if there is a tier or a maintainer. */
void disk_add_rows(struct table *statistics, const struct larder_disk *disk,
                   const struct larder_stats *stats);

/* An object, or null if there is no tier. */
json_t *disk_json(const struct larder_disk *disk, const struct larder_stats *stats);

/* Says on standard error why the file cannot be used, if that is so. */
void disk_tell_problem(const struct larder_disk *disk);

#endif
