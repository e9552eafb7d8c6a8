/* CONFIG. */
#ifndef VERBS_CONFIG_H
#define VERBS_CONFIG_H

#include "verbs/request.h"

/* Adds a setting to the reply of CONFIG GET, if it was asked for. */
void config_add(struct request *r, const char *name, const char *value);

/* Refuses the value of the setting that word n names. */
_Noreturn void config_refuse(struct request *r, size_t n, const char *why);

#endif
