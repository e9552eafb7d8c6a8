/* Every region of this build's arenas. Each is declared by the module that keeps it. */
#ifndef ADMIN_REGIONS_H
#define ADMIN_REGIONS_H

#include "arena/layout.h"

extern const region_specs regions;

#endif
