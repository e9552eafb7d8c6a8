/* The panels of top. commands/top.c has their order. */
#ifndef TOP_PANELS_H
#define TOP_PANELS_H

#include "inspect/statistics.h"
#include "top/screen.h"

struct watched {
    char *name;
    struct larder *cache; /* Read-only. */
    struct meter meter;
};

struct top_panel {
    /* Its state is zeroed whenever another cache is shown. It owns no memory. */
    size_t state_size;
    /* Called once an interval, after the meter has been read. May be NULL. */
    void (*read)(void *state, const struct watched *watched);
    /* Called after that, and again if the window changes. It ends its last line. */
    void (*draw)(const void *state, const struct watched *watched);
    bool joins_previous; /* No blank line comes before it. */
};

extern const struct top_panel top_memory, top_disk, top_rates, top_advice, top_hot_keys;

#endif
