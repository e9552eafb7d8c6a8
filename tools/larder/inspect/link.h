/* The link of a followed cache, as `ls` and `stat` show it. */
#ifndef INSPECT_LINK_H
#define INSPECT_LINK_H

#include "output/table.h"

struct larder_link link_of(struct larder *cache);

/* "up" or "down", and nothing for an ordinary cache. */
struct cell link_cell(const struct larder_link *link);

/* Adds a followed cache's rows to a table of statistics. */
void link_add_rows(struct table *statistics, const struct larder_link *link);

/* An object, or null for an ordinary cache. */
json_t *link_json(const struct larder_link *link);

#endif
