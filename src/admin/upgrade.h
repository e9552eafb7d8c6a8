/* Opening a cache of release 0.1.0. A writer rebuilds it, and a reader gets a private copy. */
#ifndef ADMIN_UPGRADE_H
#define ADMIN_UPGRADE_H

#include "admin/blueprint.h"

#define LAYOUT_OLD 1

/* Internal status: the file is of an earlier boot. A writer must replace it with an empty one. */
#define OUTDATED ((enum larder_status)29)

/* Rebuilds the file with all its items and settings. Returns AGAIN once that is done, by anyone. */
enum larder_status upgrade(const struct name *name, int fd);

/* Copies the old file's settings, for a replacement. */
enum larder_status upgrade_inherit(struct blueprint *blueprint, int fd);

/* The old file behind a read-only handle's private arena. */
struct legacy {
    struct layout1 *file; /* NULL for an arena of the present layout. */
    uint64_t version;     /* layout1_version() at the time of the copy. */
    bool copied;          /* Otherwise the arena is empty, and only describes the file. */
};

/* Takes over fd. On failure, the arena still needs unmapping and `legacy` needs legacy_close(). */
enum larder_status legacy_open(struct legacy *legacy, const struct request *request, int fd,
                               bool with_keys, struct arena *arena);
void legacy_close(struct legacy *legacy);

/* Have processes of 0.1.0 changed it since it was copied? */
bool legacy_changed(const struct legacy *legacy);

/* Each of these replaces facts about the private arena with those of the old file. */
void legacy_describe(const struct legacy *legacy, struct larder_info *info);
void legacy_describe_link(const struct legacy *legacy, struct larder_link *link);
void legacy_stats(const struct legacy *legacy, struct larder_stats *stats);

#endif
