/* The caches that top follows: one by name, or all that can be read, as they come and go. */
#ifndef TOP_WATCHLIST_H
#define TOP_WATCHLIST_H

#include "top/panels.h"

/* Set `only`, and zero the rest. */
struct watchlist {
    const char *only; /* NULL for all. */
    struct watched *caches;
    size_t count, selected;
};

/* Reads every cache's meter. The selection stays with its cache. */
void watchlist_read(struct watchlist *list);

/* A row for each cache, in at most so many lines, with the selected one among them. */
void watchlist_draw(const struct watchlist *list, size_t lines);

void watchlist_free(struct watchlist *list);

#endif
