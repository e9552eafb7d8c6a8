/* Checking what callers ask for. */
#ifndef API_OPTIONS_H
#define API_OPTIONS_H

#include "admin/request.h"

/* Validates larder_open()'s name and options, and fills in the request. */
enum larder_status options_check(struct request *request, const char *name,
                                 const struct larder_options *options);

enum larder_status options_policy(const char *name, unsigned *number);

#endif
