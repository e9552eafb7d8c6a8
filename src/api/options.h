/* Checking what callers ask for. */
#ifndef API_OPTIONS_H
#define API_OPTIONS_H

#include "admin/request.h"

/* Validates larder_open()'s name and options, and fills in the request. */
enum larder_status options_check(struct request *request, const char *name,
                                 const struct larder_options *options);

enum larder_status options_policy(const char *name, unsigned *number);

/*
 * Checks a disk tier's options for the cache of this name. The path becomes absolute, or empty if
 * there is none, and the size a whole number of blocks.
 */
enum larder_status options_disk(const struct name *name, const char *given,
                                char path[LARDER_DISK_PATH_MAX + 1], uint64_t *size);

#endif
