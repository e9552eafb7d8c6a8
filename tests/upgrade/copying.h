/* Copying the cache "test" through the library's inner calls. */
#ifndef UPGRADE_COPYING_H
#define UPGRADE_COPYING_H

#include "upgrade/contents.h"

#undef fail /* Check's macro clashes with the library's fail(). */
#include "admin/copy/copy.h"
#include "api/handle.h"

/* The two kinds of source. */
enum source { FROM_LAYOUT1, FROM_ARENA, SOURCES };

struct client source_open(enum source source, const struct larder_options *options);

/* Opens the reader of layout 1 on the cache "test". */
enum larder_status reader_open(struct layout1 **old);

/* Makes an anonymous cache with an event ring, or without. */
struct larder *destination(uint64_t size, const char *policy, uint64_t events_size);

/* Fills in how.to. */
enum larder_status copy_into(struct larder *to, struct client from, struct copy how);

#endif
