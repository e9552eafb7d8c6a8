/* INFO: what has a counterpart in Redis under its name there, and then larder's own statistics. */
#ifndef VERBS_INFO_H
#define VERBS_INFO_H

#include "verbs/request.h"

void run_info(struct request *r);

/* Each adds a field. */
void info_text(struct request *r, const char *name, const char *value);
void info_number(struct request *r, const char *name, uint64_t value);

#endif
