/* The settings and roles that are explored. */
#ifndef MODEL_SCENARIOS_H
#define MODEL_SCENARIOS_H

#include "explorer.h"

extern const struct scenario scenarios[], big_scenarios[];
extern const unsigned scenario_count, big_scenario_count;

/* One in which the protocol is known to fail. */
extern const struct scenario unpinned_helper;

#endif
