#include "policy/misses.h"

#include <stdalign.h>

alignas(2 * CACHE_LINE) uint16_t recent_misses[MISS_TABLES][MISSES_PER_TABLE];
